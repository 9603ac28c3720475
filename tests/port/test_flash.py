"""`judder flash` with the real PlatformIO and esptool, a mock bootloader on loopback, and the fakes for a platform."""

import gzip
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

import judder as api
from judder import flash, virtual
from judder.board import flashing, protocol
from judder.board.building import build
from judder.board.pushing import model_id
from judder.errors import ConfirmationError, JudderError
from support.cable import Cable, wait_until
from support.cli import judder, refusal
from support.fake_esp import partitions, seed_platformio
from support.machines import fan, recording, trained
from support.mcu import ROOT

mock_bootloader = pytest.importorskip("esp32_mock_bootloader.api").mock_bootloader
SLIP_FRAME = b"\xc0"
RELEASED_PARTITION = 0x3D0000  # where release 0.1.0 kept a board's model and settings


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return {**seed_platformio(cache / "judder" / "pio"), "XDG_CACHE_HOME": str(cache)}


class Chip:
    """A port on loopback. esptool reaches the mock bootloader; anyone else after that, the newest program."""

    def __init__(self, chip, environment, sda):
        self.bootloader = mock_bootloader(chip=chip)
        self.builds = Path(environment["XDG_CACHE_HOME"], "judder", "platformio", "build")
        self.sda, self.blank = sda, True
        self.server = socket.create_server(("127.0.0.1", 0))
        self.port = f"socket://127.0.0.1:{self.server.getsockname()[1]}"

    def __enter__(self):
        self.bootloader.__enter__()
        threading.Thread(target=self.serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.close()
        self.bootloader.stop()

    @property
    def firmware(self):
        return max(self.builds.glob("*/firmware.bin"), key=lambda path: path.stat().st_mtime)

    def serve(self):
        with suppress(OSError):
            while True:
                with self.server.accept()[0] as client:
                    if (first := client.recv(1, socket.MSG_PEEK)) == SLIP_FRAME:
                        self.blank = False
                        with socket.create_connection(("127.0.0.1", self.bootloader.port())) as bootloader:
                            threading.Thread(target=relay, args=[bootloader, client], daemon=True).start()
                            relay(client, bootloader)
                    elif first and not self.blank:
                        subprocess.run(self.firmware, stdin=client, stdout=client, env={"FAKE_SDA": str(self.sda)})

    def esptool(self, *arguments):
        command = [
            sys.executable,
            "-m",
            "esptool",
            "--port",
            f"socket://127.0.0.1:{self.bootloader.port()}",
            *arguments,
        ]
        return subprocess.run(command, capture_output=True).returncode == 0

    def holds(self, offsets, *more):
        files = [word for name, at in offsets.items() for word in (hex(at), self.firmware.with_name(f"{name}.bin"))]
        return self.esptool("verify-flash", *files, *more)


def relay(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def test_with_no_options_a_feather_is_found_and_keeps_what_a_release_stored(environment, tmp_path):
    (tmp_path / "stored").write_bytes(gzip.decompress((ROOT / "tests/released/1/c-flash.bin.gz").read_bytes()))
    stored = hex(RELEASED_PARTITION), tmp_path / "stored"
    assert partitions()["judder"][0] == RELEASED_PARTITION
    with Chip("esp32", environment, sda=23) as chip:
        assert chip.esptool("write-flash", *stored)
        said = judder("flash", env={**environment, "JUDDER_PORT": chip.port}).stderr
        assert "The featheresp32 runs judder and has found its MSA301. Next: judder learn" in said
        assert chip.holds({"bootloader": 0x1000, "partitions": 0x8000, "firmware": 0x10000}, *stored)


def test_a_model_and_pins_are_compiled_in(environment, tmp_path):
    trained().save(tmp_path / "fan.judder")
    with Chip("esp32s3", environment, sda=17) as chip:
        said = judder("flash", tmp_path / "fan.judder", "--port", chip.port, "--sda", 17, env=environment).stderr
        assert f"The esp32s3 runs judder, with its MSA301 and model {model_id(trained().image())}" in said
        assert chip.holds({"bootloader": 0, "partitions": 0x8000, "firmware": 0x10000})
    assert not list((ROOT / "firmware" / "src").glob("judder_*"))


def test_a_wrong_board_or_pin_gets_one_line(environment):
    with Chip("esp32c3", environment, sda=8) as chip:
        assert "esp32c3, which esp32dev is not for" in refusal("flash", "--port", chip.port, "--board", "esp32dev")
        said = judder("flash", "--port", chip.port, "--sda", 40, env=environment, status=2).stderr
        assert "a pin does not exist on this chip" in said.splitlines()[-1]


@pytest.fixture
def headers(monkeypatch):
    """The model's header for each build that is asked for. Nothing is built or uploaded."""
    asked = []

    def prepare(header, *_):
        asked.append(header)
        return ["esp32dev"], lambda name: None

    monkeypatch.setattr(flashing, "prepare", prepare)
    return asked


def test_a_built_in_model_is_built_in_again_and_a_learned_one_is_saved(headers, tmp_path):
    trained().save(file := tmp_path / "fan.judder")
    with virtual.serve(trained(), [recording(fan(8192, seed=1))], speed=100) as board:
        flash(port=board.port)
        assert (
            headers[0].partition("judder_trained_image")[2] == trained().header().partition("judder_trained_image")[2]
        )
        api.learn_on_board(board.port, seconds=40)
        wait_until(lambda: api.status(board.port).model_origin == "learned")
        flash(port=board.port)
        assert headers[1] is None, "a stored model stays in force by itself"
        learned = flash(file, board.port).health.model
    assert api.load(tmp_path / "fan-replaced.judder").id == learned


@pytest.mark.parametrize(
    ("runtime", "origin", "reason"), [("micropython", "stored", "would erase"), ("c", "built-in", "give its file")]
)
def test_it_asks_before_it_erases_what_it_cannot_keep(headers, runtime, origin, reason, tmp_path):
    fields = {
        "state": "monitoring",
        "sensor": "MSA301",
        "health": "ok",
        "rate": 200,
        "lost": 0,
        "clipped": 0,
        "alert": 0,
    }
    answers = {
        b"status": protocol.build("status", protocol=1, runtime=runtime, origin=origin, model="de63ddd1", **fields),
        b"pull": protocol.build("error", command="pull", code="unknown"),
    }
    with closing(Cable(tmp_path / "tty")) as cable:
        cable.to_board = lambda line: cable.say(answers.get(line.partition(b" ")[0], b"")) or line
        with pytest.raises(ConfirmationError, match=reason):
            flash(port=str(cable.port))
        assert not headers
        flash(port=str(cable.port), confirm=True)
    assert headers == [None]


def test_platformio_builds_the_virtual_board(environment, tmp_path):
    command = [sys.executable, "-m", "platformio", "run", "-e", "native"]
    options = {
        "cwd": ROOT,
        "env": environment | {"PLATFORMIO_WORKSPACE_DIR": str(tmp_path), "PLATFORMIO_BUILD_FLAGS": "-O0"},
    }
    built = subprocess.run(command, capture_output=True, text=True, **options)
    assert built.returncode == 0, built.stdout + built.stderr
    output = subprocess.run(tmp_path / "build" / "native" / "program", input=b"run 1\n", capture_output=True).stdout
    assert output.startswith(b"boot protocol=1")


@pytest.fixture
def platform_script(tmp_path, monkeypatch):
    """Builds with a platform.py, which PlatformIO runs first, as it does pioarduino's. Gives the build's error."""
    for name, value in seed_platformio(tmp_path / "judder" / "pio").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def run(text):
        (tmp_path / "judder" / "pio" / "platforms" / "espressif32" / "platform.py").write_text(text)
        with pytest.raises(JudderError) as failure:
            build("esp32dev", None, {}, lambda _: None)
        return str(failure.value)

    return run


def test_the_user_s_own_platformio_is_left_alone(platform_script, tmp_path, monkeypatch):
    """pioarduino deletes `penv` in the core folder if another Python made it."""
    theirs = tmp_path / "home" / ".platformio"
    shutil.copytree(tmp_path / "judder" / "pio", theirs)
    (theirs / "penv").mkdir()
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(theirs))
    monkeypatch.setenv("PLATFORMIO_PLATFORMS_DIR", str(tmp_path / "judder" / "pio" / "platforms"))
    monkeypatch.setenv("PLATFORMIO_PACKAGES_DIR", str(theirs / "packages"))
    said = platform_script("""
import shutil
from platformio.project.config import ProjectConfig
config = ProjectConfig.get_instance()
shutil.rmtree(config.get("platformio", "core_dir") + "/penv", ignore_errors=True)
print("packages go to", config.get("platformio", "packages_dir"))
raise SystemExit(1)
""")
    assert (theirs / "penv").exists()
    assert f"packages go to {tmp_path / 'judder'}" in said


def test_the_internet_is_blamed_only_when_it_is_the_cause(platform_script):
    said = platform_script("print('ERROR: the lzma module is unavailable')\nraise SystemExit(1)")
    assert "lzma" in said
    assert "needs the internet" not in said
    assert "needs the internet" in platform_script("from platformio import http\nraise http.InternetConnectionError")


def test_a_missing_git_is_named_before_the_board_is_touched(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(JudderError, match="needs git"):
        flash(port="loop://")
