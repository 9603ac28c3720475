"""Putting the C firmware on a board, with esptool."""

import importlib.util
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from judder.board.building import build
from judder.board.events import Health
from judder.board.link import Link
from judder.board.ports import find_port, open_port
from judder.errors import JudderError

# The environments of platformio.ini, by chip.
BOARDS = {"esp32dev": "esp32", "featheresp32": "esp32", "esp32s3": "esp32s3", "esp32c3": "esp32c3"}
UPLOAD_BAUD = 460800
REAPPEAR_PATIENCE = 5.0  # seconds; a chip's own USB port may vanish while it resets


class Flashed(NamedTuple):
    port: str
    board: str
    health: Health | None  # None if the new firmware has not answered

    @property
    def lacks_sensor(self) -> bool:
        return self.health is not None and self.health.sensor == "none"


def flash(
    model_header: str | None = None,
    *,
    port: str | None = None,
    board: str | None = None,
    pins: Mapping[str, int] | None = None,
    stage: Callable[[str], None] = lambda _: None,
    progress: Callable[[str], None] = lambda _: None,
) -> Flashed:
    """Build and upload the firmware, with `model.header()` compiled in if given. A pushed model stays on the board.

    `pins` has GPIO numbers for any of sda, scl, buzzer and led. `stage` gets a sentence before each step, and
    `progress` each line of the build.
    """
    if not all(map(importlib.util.find_spec, ("platformio", "esptool"))):
        raise JudderError("flashing needs PlatformIO and esptool; run `pip install 'judder[flash]'`")
    check_board(board)
    port, pins = port or find_port(), pins or {}
    open_port(port).close()  # a busy port should not wait until after the build to be noticed
    chip = _detect_chip(port)
    boards = [name for name, its_chip in BOARDS.items() if its_chip == chip and board in (None, name)]
    if not boards:
        remedy = "leave out --board" if chip in BOARDS.values() else "judder runs on the ESP32, ESP32-S3 and ESP32-C3"
        raise JudderError(f"{port}: the chip is an {chip}, which {board or 'no build'} is not for; {remedy}")

    def attempt(name: str) -> Flashed:
        stage(f"Building for {name}; the first time, PlatformIO downloads its compiler.")
        images = build(name, model_header, pins, progress)
        stage(f"Uploading to {port}.")
        _upload(port, chip, images)
        return Flashed(port, name, health_after_reset(port))

    flashed = attempt(boards[0])
    # One chip is on boards that differ in their I2C pins. Only finding the sensor tells them apart.
    if len(boards) > 1 and not pins.keys() & {"sda", "scl"} and flashed.lacks_sensor:
        stage(f"No sensor on the pins of {boards[0]}; trying those of {boards[1]}.")
        if (flashed := attempt(boards[1])).lacks_sensor:
            flashed = attempt(boards[0])
    return flashed


def check_board(board: str | None) -> None:
    if board is not None and board not in BOARDS:
        raise JudderError(f"--board {board} is not known; give one of {', '.join(BOARDS)}")


def health_after_reset(port: str) -> Health | None:
    deadline = time.monotonic() + REAPPEAR_PATIENCE
    while time.monotonic() < deadline:
        try:
            with Link(port) as link:
                return link.health()
        except JudderError:
            time.sleep(0.2)
    return None


def _detect_chip(port: str) -> str:
    """In esptool's spelling, such as esp32s3."""
    found = re.search(r"Connected to (ESP[\w-]+)", _esptool(port, "--no-stub", "read-mac"))
    if not found:
        raise JudderError(f"{port}: esptool does not name the chip; run `pip install -U 'judder[flash]'`")
    return found[1].lower().replace("-", "")


def _upload(port: str, chip: str, images: Mapping[str, bytes]) -> None:
    """One image at a time. PlatformIO's merged image would blank the settings that lie between them."""
    offsets = {"bootloader.bin": 0x1000 if chip == "esp32" else 0, "partitions.bin": 0x8000, "firmware.bin": 0x10000}
    with tempfile.TemporaryDirectory() as folder:
        arguments = []
        for name, offset in offsets.items():
            Path(folder, name).write_bytes(images[name])
            arguments += [hex(offset), str(Path(folder, name))]
        _esptool(port, "--chip", chip, "--baud", str(UPLOAD_BAUD), "write-flash", *arguments)


def _esptool(port: str, *arguments: str) -> str:
    command = [sys.executable, "-X", "utf8", "-m", "esptool", f"--port={port}", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        cause = " ".join(done.stderr.split("For troubleshooting")[0].split()).rpartition("occurred: ")[2].rstrip(".")
        raise JudderError(f"{port}: esptool failed: {cause}; hold the board's BOOT button, and try again")
    return done.stdout
