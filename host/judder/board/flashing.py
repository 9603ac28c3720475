"""Putting the C firmware on a board, with esptool."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from judder.board.building import build
from judder.board.link import REPLY_TIMEOUT, Link
from judder.errors import JudderError

# The environments of platformio.ini, by chip.
BOARDS = {"esp32dev": "esp32", "featheresp32": "esp32", "esp32s3": "esp32s3", "esp32c3": "esp32c3"}
UPLOAD_BAUD = 460800

Installer = Callable[[str], None]  # puts the firmware on, with the pins of the board that it is given


def prepare(
    model_header: str | None,
    port: str,
    board: str | None,
    pins: Mapping[str, int],
    tell: Callable[[str], None],
    output: Callable[[str], None],
) -> tuple[list[str], Installer]:
    """The boards that this may be, the likeliest first, and what builds and uploads for one. See `judder.flash`."""
    chip = _detect_chip(port)
    boards = [name for name, its_chip in BOARDS.items() if its_chip == chip and board in (None, name)]
    if not boards:
        remedy = "leave out --board" if chip in BOARDS.values() else "judder runs on the ESP32, ESP32-S3 and ESP32-C3"
        raise JudderError(f"{port}: the chip is an {chip}, which {board or 'no build'} is not for; {remedy}")

    def install(name: str) -> None:
        tell(f"Building for {name}; the first time, PlatformIO downloads its compiler.")
        images = build(name, model_header, pins, output)
        _forget_micropython_s_network(port, tell)
        tell(f"Uploading to {port}.")
        _upload(port, chip, images)

    return boards, install


def _detect_chip(port: str) -> str:
    """In esptool's spelling, such as esp32s3."""
    found = re.search(r"Connected to (ESP[\w-]+)", _esptool(port, "--no-stub", "read-mac"))
    if not found:
        raise JudderError(f"{port}: esptool does not name the chip; run `pip install -U 'esptool<6'`")
    return found[1].lower().replace("-", "")


def _forget_micropython_s_network(port: str, tell: Callable[[str], None]) -> None:
    """An upload leaves MicroPython's files in the flash, where the C firmware can neither use nor erase them."""
    with suppress(JudderError), Link(port) as link:  # a board that does not run judder gives no answer
        link.health()
        link.send("status")
        status = link.wait_for(lambda line: line.word == "status", REPLY_TIMEOUT)
        if status and status.fields.get("runtime") == "micropython" and "wifi" in link.request("network").fields:
            link.request("network-forget")
            tell("MicroPython's network settings and passwords are erased; run `judder configure` again afterwards.")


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
