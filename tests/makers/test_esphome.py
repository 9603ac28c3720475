"""The ESPHome component, in the real ESPHome."""

import shutil
import socket
import subprocess
import time

import pytest

from judder.project import CORE, FIRMWARE
from support.cable import wait_until
from support.esphome import COMPONENTS, LOCAL_SOURCE, Device, build_for_host, esphome, generate
from support.examples import all_examples
from support.machines import trained
from support.makers import FANS, fan_samples

SECRETS = f"wifi_ssid: home\nwifi_password: made-up key\nota_password: made-up\napi_key: {'Q' * 43}=\n"
ESP32 = "esphome:\n  name: pump\nesp32:\n  variant: esp32\n"
BUS = "i2c:\n  id: bus\n  sda: 21\n  scl: 22\n  frequency: 400kHz\n"
# Once Home Assistant is connected, each turn of ESPHome's loop lets half a second pass for the machine. The button
# holds the loop up for seven more.
HOST = """
esphome:
  name: fan
  includes: [<esp_idf.h>]
  on_loop:
    lambda: run_sampler_task(api::global_api_server->is_connected() * 500000);
host:
mdns:
  disabled: true
logger:
  level: WARN
api:
  port: PORT
  batch_delay: 0ms
i2c:
  device: /dev/null
  frequency: 400kHz
  scan: false
button:
  - platform: template
    name: Slow component
    on_press:
      lambda: run_sampler_task(7000000);
judder:
  address: 0x68
  learn_time: 3min
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return build_for_host(tmp_path_factory.mktemp("esphome"), LOCAL_SOURCE + HOST.replace("PORT", str(port))), port


def confirm(device, button):
    device.press(button)
    device.expect("Status", "refused: .*press again")
    time.sleep(1.1)  # or it would count as a double click
    device.press(button)


def learn_and_accept_a_fault(built, healthy, faulty):
    with Device(*built, healthy) as device:
        device.expect("Status", "no-model: press Learn")
        device.expect("Sensor health", "ok")
        assert device.states["Problem"] is None
        device.press("Learn")
        device.expect("Status", r"learning [4-9]\d%")
    with Device(*built, healthy) as device:
        device.expect("Status", "learning")
        device.expect("Status", "monitoring")
        assert ("Problem", True) not in device.watch(30)
        assert [device.states[name] for name in ("Problem", "Running", "Level", "Cause")] == [False, True, "ok", ""]
        assert device.states["Velocity"] > 0

        device.board.feel(faulty)
        device.expect("Problem", True)
        device.expect("Cause", r"\w")
        device.watch(30)
        assert device.states["Alarm"]
        device.press("Silence")
        device.expect("Alarm", False)
        assert device.states["Problem"]
        if device.states["Level"] == "changed":
            device.press("Accept")
        else:
            confirm(device, "Accept")
        device.expect("Problem", False)
        device.expect("Status", "monitoring")


def restart_and_undo(built, faulty):
    with Device(*built, faulty) as device:
        device.expect("Status", "monitoring")
        device.watch(60)
        assert ("Problem", True) not in device.history
        assert device.states["Problem"] is False
        device.press("Undo")
        device.expect("Problem", True)


def lose_samples_and_the_sensor(built, healthy):
    with Device(*built, healthy) as device:
        device.expect("Problem", False)
        device.watch(5)
        assert device.states["Lost samples"] == 0
        device.press("Slow component")
        assert wait_until(lambda: device.states["Lost samples"]) > 400
        device.board.control("fault overflow")
        device.expect("Sensor health", "overflow")
        device.board.control("clear overflow")
        device.board.control("fault unplugged")
        device.expect("Sensor health", "absent")
        device.expect("Problem", None)
        device.board.control("clear unplugged")
        device.expect("Problem", False)


def run_out_of_nvs(built, chip, healthy):
    with Device(*built, healthy) as device:
        device.expect("Status", "monitoring")
        (chip / "nvs-bytes").write_text("0")
        device.press("Learn")
        device.expect("Status", "learn failed: writing to flash failed")
        assert device.watch(10)
        assert device.states["Problem"] is False
    (chip / "nvs-bytes").write_text(str(0x5000))  # as in old partition tables
    with Device(*built, healthy) as device:
        device.expect("Sensor health", "ok")
        device.press("Learn")
        device.expect("Status", "refused: .* install once over USB")


def test_home_assistant_drives_it_through_power_cuts(built, tmp_path, monkeypatch, request):
    """One test, so that the device is built once however the tests are shared out."""
    for kind in FANS:
        (chip := tmp_path / kind).mkdir()
        (chip / "nvs-bytes").write_text(str(0x70000))
        monkeypatch.setenv("CHIP", str(chip))
        healthy, faulty = fan_samples(kind, request)
        learn_and_accept_a_fault(built, healthy, faulty)
        assert not (chip / "nvs" / "learning").exists()
        restart_and_undo(built, faulty)
        if kind == "synthetic":
            lose_samples_and_the_sensor(built, healthy)
            run_out_of_nvs(built, chip, healthy)


@pytest.mark.parametrize(("example", "chip"), [("washing-machine", "ESP32"), ("sump-pump", "ESP32C3")])
def test_the_examples_are_generated_with_the_core(example, chip, tmp_path):
    (tmp_path / "secrets.yaml").write_text(SECRETS)
    yaml = (COMPONENTS / "examples" / f"{example}.yaml").read_text().replace("path: ..", f"path: {COMPONENTS}")
    project = generate(tmp_path, yaml)
    assert f"-DUSE_ESP32_VARIANT_{chip}\n" in (project / "platformio.ini").read_text()
    copied = {path.name for path in (project / "src" / "judder").rglob("*.c")}
    assert copied == {path.name for path in CORE.rglob("*.c") if path.parent.name != "mqtt"}


def test_the_docs_yaml_works_from_a_copy_and_from_a_git_url_and_takes_a_model(tmp_path):
    shutil.copytree(FIRMWARE, (repository := tmp_path / "judder") / "firmware")
    for command in ("init", "add .", "-c user.name=Test -c user.email=test@example.org commit -m firmware"):
        subprocess.run(["git", *command.split()], cwd=repository, check=True, capture_output=True)
    first, options = (each.text for each in all_examples() if (each.page, each.language) == ("docs/esphome.md", "yaml"))
    assert esphome(tmp_path, ESP32 + first, "config").returncode == 0
    from_git = first.replace("type: local", f"type: git\n    url: {repository.as_uri()}").replace("judder/firm", "firm")
    trained().export(tmp_path)
    project = generate(tmp_path, ESP32 + from_git.partition("judder:")[0] + options)
    assert str(list(trained().image()))[1:-1] in (project / "src" / "main.cpp").read_text()


MULTIPLEXER = "tca9548a:\n  i2c_id: bus\n  channels: [{bus_id: branch, channel: 0}]\n"


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        (BUS + "judder:", "'address' is a required option"),
        (BUS.replace("400", "50") + "judder: {address: 0x68}", "Add `frequency: 400kHz`"),
        (BUS + MULTIPLEXER + "judder: {address: 0x68, i2c_id: branch}", "not behind a multiplexer"),
        (BUS + "judder: {address: 0x68, model: fan.judder}", "Run `judder export"),
        (BUS + "judder: {address: 0x68, model: cut.bin}", "cut.bin is damaged"),
    ],
    ids=["address", "frequency", "multiplexer", "model file", "damaged image"],
)
def test_a_mistake_gets_a_clear_message(yaml, cause, tmp_path):
    trained().save(tmp_path / "fan.judder")
    (tmp_path / "cut.bin").write_bytes(trained().image()[:-100])
    done = esphome(tmp_path, ESP32 + LOCAL_SOURCE + yaml, "config")
    assert done.returncode
    assert cause in done.stdout
    assert "Traceback" not in done.stdout
