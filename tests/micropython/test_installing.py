"""`judder flash`, mip and Ctrl-C, with the real mpremote, against the unix port's own REPL on a pty."""

import gzip
import os
import subprocess
import sys
import threading
import tty
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from judder import flash
from judder.board import micropython as flashing
from judder.board.link import Link
from judder.project import MICROPYTHON
from support import micropython
from support.board import model_id
from support.cli import judder, refusal
from support.machines import trained

MACHINE = """
import ffi, random
class Pin:
    OUT = OPEN_DRAIN = PULL_UP = 0
    def __init__(self, id, mode=0, value=0): self.id = id
    def init(self, mode, pull, value): pass
    def value(self, level=1): return 1
class I2C:  # an MSA301, if SDA is GPIO 23
    def __init__(self, id, scl, sda, freq, timeout): self.wired = sda.id == 23
    def writeto(self, address, data):
        if not self.wired: raise OSError(19)
    def readfrom_mem(self, address, register, size): return b"\\x13"
    def readfrom_mem_into(self, address, register, into): into[0] = random.getrandbits(8)
class WDT:
    def __init__(self, timeout):
        with open("../watchdog", "w") as file: file.write(str(timeout))
    def feed(self): pass
def reset_cause(): return 1
def unique_id(): return b"judder"
def reset(): ffi.open(None).func("v", "_exit", "i")(0)
"""
# A flash chip that holds littlefs, beside the folder that stands for the board's files.
FLASHBDEV = """
class Partition:
    def readblocks(self, block, into, offset=0):
        with open("../flash", "rb") as file:
            file.seek(4096 * block + offset)
            file.readinto(into)
    def writeblocks(self, block, data, offset=0):
        with open("../flash", "r+b") as file:
            file.seek(4096 * block + offset)
            file.write(data)
    def ioctl(self, operation, block):
        if operation == 6: self.writeblocks(block, b"\\xff" * 4096)
        return {4: 8, 5: 4096}.get(operation, 0)
bdev = Partition()
"""


class Device:
    """Runs main.py and then the REPL, as a board does, and again after each reset. `files` is its filesystem."""

    def __init__(self, folder):
        self.folder, self.files, self.plugged = folder, folder / "files", True
        self.files.mkdir()
        (folder / "machine.py").write_text(MACHINE)
        (folder / "esp32.py").touch()
        (folder / "flashbdev.py").write_text(FLASHBDEV)
        (folder / "flash").write_bytes(bytes(8 * 4096))
        self.board_end, self.port_end = os.openpty()
        tty.setraw(self.port_end)
        self.port, self.lock = os.ttyname(self.port_end), threading.Lock()
        self.start()
        self.thread = threading.Thread(target=self.restart_after_resets)
        self.thread.start()

    def start(self):
        arguments = ["-i", "main.py"] if (self.files / "main.py").exists() else []
        environment = {"MICROPYPATH": f"{self.folder}:{self.files}/lib:.frozen", "HOME": str(self.folder)}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.board_end)
        self.process = subprocess.Popen([micropython.latest(), *arguments], cwd=self.files, env=environment, **streams)

    def restart_after_resets(self):
        while self.plugged:
            self.process.wait()
            with self.lock:
                if self.plugged:
                    self.start()

    def mpremote(self, *arguments):
        command = [sys.executable, "-m", "mpremote", "connect", self.port, "resume", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout

    def close(self):
        with self.lock:
            self.plugged = False
            self.process.kill()
        self.thread.join()
        self.process.wait()
        os.close(self.board_end)
        os.close(self.port_end)


@pytest.fixture
def device(tmp_path):
    pytest.importorskip("mpremote")
    micropython.latest()
    device = Device(tmp_path)
    yield device
    device.close()


def status(device):
    with Link(device.port) as link:
        link.health()
        link.send("status")
        return link.wait_for(lambda line: line.word == "status", 30).fields


def test_flash_keeps_the_user_s_program_starts_the_firmware_and_leaves_mpremote_a_way_in(device, tmp_path):
    (device.files / "main.py").write_text("print('mine')")
    (device.files / "judder.pushed").write_text("an older model")
    trained().save(model := tmp_path / "fan.judder")
    command = ("flash", "--runtime", "micropython", "--port", device.port)
    assert "main.before-judder-1.py" in judder(*command, model, "--sda", 23, "--scl", 22).stderr
    wanted = {"runtime": "micropython", "sensor": "MSA301", "model": model_id(trained().image()), "origin": "built-in"}
    assert status(device).items() >= wanted.items()
    assert {f"judder/{name}": text for name, text in installed(device.files).items()} == micropython.as_flashed()
    assert (device.folder / "watchdog").read_text() == "30000"

    trained(features="mad").save(model)
    judder("push", model, "--port", device.port)
    assert "judder.pushed" in device.mpremote("ls")
    assert int((device.folder / "watchdog").read_text()) > 3_600_000

    (device.files / "lib" / "judder" / "stale.py").touch()
    assert "no sensor answers" in judder(*command).stderr
    assert status(device)["model"] == model_id(trained(features="mad").image())
    assert sorted(path.name for path in device.files.iterdir()) == [
        "judder.flashed",
        "judder.pushed",
        "lib",
        "main.before-judder-1.py",
        "main.py",
    ]
    assert (device.files / "main.before-judder-1.py").read_text() == "print('mine')"
    assert not (device.files / "lib" / "judder" / "stale.py").exists()


# From the boards of MicroPython's ESP32 port, with the usual SDA of each. 8 and 9 are the first ESP32's flash.
CHIPS = dict.fromkeys(("ESP32", "ESP32-PICO-D4", "ESP32-PICO-V3-02", "ESP32-D2WD", "ESP32-UNICORE"), 21)
CHIPS |= dict.fromkeys(("ESP32S3", "ESP32-S3", "ESP32-S3-FN8", "ESP32C3", "ESP32-C3FH4", "ESP32-S2FN4R2", "ESP32C6"), 8)


def test_the_usual_pins_go_by_the_chip_s_series_on_the_board_and_on_the_laptop():
    machines = {f"Generic ESP32 module with {chip}": sda for chip, sda in CHIPS.items()}
    script = f"""
import machine
class Sys:
    class implementation: pass
source = open("judder/wiring.py").read().replace("import sys", "")
for Sys.implementation._machine in {list(machines)}:
    exec(source, names := {{"sys": Sys}})
    print(names["Wiring"]()._sda.id)
"""
    files = {"stand_in.py": MACHINE.encode()}
    script = 'import sys, stand_in\nsys.modules["machine"] = stand_in' + script
    assert list(map(int, micropython.run("unix", script, files).stdout.split())) == list(machines.values())
    assert [flashing._series(machine) == "esp32" for machine in machines] == [sda == 21 for sda in machines.values()]


def test_flash_erases_the_passwords_that_the_c_firmware_left_and_one_that_is_refused_leaves_the_board_running(device):
    released = gzip.decompress((Path(__file__).parents[1] / "released" / "1" / "c-flash.bin.gz").read_bytes())
    settings, chip = released[released.index(b"JDNW") :][:4096], device.folder / "flash"
    chip.write_bytes(bytes(5 * 4096) + settings + bytes(2 * 4096))
    device.mpremote("exec", "import vfs, flashbdev; vfs.VfsLfs2.mkfs(flashbdev.bdev)")
    assert "made-up pässword".encode() in chip.read_bytes()
    flash(port=device.port, runtime="micropython", sda=23, scl=22)
    assert b"made-up" not in chip.read_bytes()
    assert "on one pin" in refusal("flash", "--runtime", "micropython", "--port", device.port, "--sda", 4)
    assert status(device)["sensor"] == "MSA301"


def test_flash_finds_a_feather_by_its_sensor(device, monkeypatch):
    survey = flashing._survey
    monkeypatch.setattr(flashing, "_survey", lambda port: survey(port)._replace(machine="Atom with ESP32-PICO-D4"))
    flashed = flash(port=device.port, runtime="micropython")
    assert (flashed.board, flashed.health.sensor) == ("featheresp32", "MSA301")


def test_flash_leaves_the_board_alone_if_two_pins_clash_or_it_is_no_esp32(device):
    (device.folder / "esp32.py").unlink()
    assert "no ESP32" in refusal("flash", "--runtime", "micropython", "--port", device.port)
    (device.folder / "esp32.py").touch()
    assert "on one pin" in refusal("flash", "--runtime", "micropython", "--port", device.port, "--sda", 4)
    assert not list(device.files.iterdir())


def installed(files):
    return {path.name: path.read_bytes() for path in (files / "lib" / "judder").iterdir()}


def test_mpremote_s_mip_installs_it_from_a_path(device):
    device.mpremote("mip", "install", MICROPYTHON / "package.json")
    assert installed(device.files) == {path.name: path.read_bytes() for path in micropython.LIBRARY.glob("*.py")}
    assert "Board" in device.mpremote("exec", "from judder.board import Board; print(Board)")


def test_the_board_s_own_mip_installs_it_from_a_server(device):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=MICROPYTHON)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            device.mpremote("exec", f"import mip; mip.install('http://127.0.0.1:{server.server_port}/package.json')")
        finally:
            server.shutdown()
    assert installed(device.files) == {path.name: path.read_bytes() for path in micropython.LIBRARY.glob("*.py")}
