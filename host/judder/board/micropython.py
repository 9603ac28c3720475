"""Putting the MicroPython firmware on a board that already runs MicroPython, with mpremote."""

import ast
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from judder.board.flashing import BOARDS, Installer
from judder.board.shrinking import shrunk
from judder.errors import JudderError
from judder.project import MICROPYTHON

OLDEST = (1, 25)
USUAL_PINS = {"esp32dev": (21, 22, 25, 2), "featheresp32": (23, 22, 25, 13)}  # SDA, SCL, the buzzer and the LED
OTHER_CHIPS_PINS = (8, 9, 4, 5)
MPREMOTE_TIMEOUT = 180  # seconds for one call of mpremote
INSTALL_MICROPYTHON = "install MicroPython from micropython.org/download, or leave out --runtime"

# These run on the board. Files arrive in a folder of their own, so a copy that is cut short harms nothing.
STAGING = "judder.staging"
REMOVE = """
import os, sys
def remove(path):
    try:
        is_folder = os.stat(path)[0] & 0x4000
    except OSError:
        return
    for name in os.listdir(path) if is_folder else ():
        remove(path + "/" + name)
    (os.rmdir if is_folder else os.remove)(path)
"""
SURVEY = f"""{REMOVE}
import esp32
remove({STAGING!r})
names = os.listdir()
main = open("main.py", "rb").read(1000) if "main.py" in names else b""
print("judder", (sys.implementation.version[:2], sys.implementation._machine, main, [n for n in names if "main" in n]))
"""
INSTALL = f"""{REMOVE}
if "lib" not in os.listdir():
    os.mkdir("lib")
remove("lib/judder")
os.rename("{STAGING}/judder", "lib/judder")
if "judder.flashed" in os.listdir({STAGING!r}):
    os.rename("{STAGING}/judder.flashed", "judder.flashed")
    remove("judder.pushed")
os.rmdir({STAGING!r})
"""


class Survey(NamedTuple):
    version: tuple[int, int]
    machine: str  # such as "Generic ESP32C3 module with ESP32C3"
    main: bytes  # the start of main.py
    mains: list[str]  # files with "main" in their names


def prepare(
    image: bytes | None, port: str, board: str | None, pins: Mapping[str, int], tell: Callable[[str], None]
) -> tuple[list[str], Installer]:
    """Copy the library and any model image, and then as `flashing.prepare`. The installer writes main.py and restarts.

    A main.py that judder did not write is kept under another name.
    """
    survey = _survey(port)
    try:
        boards = _boards(port, survey, board, pins)
        tell(f"Copying to {port}.")
        _copy(port, image)
    except JudderError:
        with suppress(JudderError):
            _mpremote(port, "reset")  # mpremote has stopped the board's program
        raise
    if survey.main and re.sub(rb"Wiring\((\w+=-?\d+(, )?)*\)", b"Wiring()", survey.main) != _main({}).encode():
        kept = next(name for n in range(1, 1000) if (name := f"main.before-judder-{n}.py") not in survey.mains)
        _mpremote(port, "exec", f"import os; os.rename('main.py', {kept!r})")
        tell(f"The board's own main.py is now {kept}.")

    def install(name: str) -> None:
        text = _main(_pins_on(name, pins))
        _mpremote(port, "exec", f"with open('main.py', 'w') as file: file.write({text!r})", "+", "reset")

    return boards, install


def _boards(port: str, survey: Survey, board: str | None, pins: Mapping[str, int]) -> list[str]:
    """Those that this may be, the likeliest first. Raises an error if judder cannot be put on it."""
    if survey.version < OLDEST:
        has, needs = ("{}.{}".format(*version) for version in (survey.version, OLDEST))
        raise JudderError(f"{port}: the board has MicroPython {has}, and judder needs {needs}; {INSTALL_MICROPYTHON}")
    chip = _series(survey.machine)
    if board is not None and chip in BOARDS.values() and BOARDS[board] != chip:
        raise JudderError(f"{port}: the chip is an {chip}, which {board} is not for; leave out --board")

    first = board or ("esp32dev" if chip == "esp32" else chip if chip in BOARDS else "board")
    if _clash(_pins_on(first, pins)):
        taken = ", ".join(f"--{name} {pin}" for name, pin in _pins_on(first, pins).items())
        raise JudderError(f"two of {taken} are on one pin; give each its own")
    may_be_feather = not board and chip == "esp32" and not _clash(_pins_on("featheresp32", pins))
    return [first, "featheresp32"] if may_be_feather else [first]


def _series(machine: str) -> str:
    """In esptool's spelling: esp32 for an ESP32-PICO-D4, and esp32c3 for an ESP32-C3FH4."""
    found = re.match(r"ESP32-?([SCHP][1-9])?", machine.rpartition(" with ")[2])
    return found[0].lower().replace("-", "") if found else ""


def _pins_on(board: str, given: Mapping[str, int]) -> dict[str, int]:
    return {**dict(zip(("sda", "scl", "buzzer", "led"), USUAL_PINS.get(board, OTHER_CHIPS_PINS), strict=True)), **given}


def _clash(pins: Mapping[str, int]) -> bool:
    used = [pin for pin in pins.values() if pin >= 0]
    return len(set(used)) < len(used)


def _main(pins: Mapping[str, int]) -> str:
    arguments = ", ".join(f"{name}={pin}" for name, pin in pins.items())
    return (MICROPYTHON / "main.py").read_text(encoding="utf-8").replace("Wiring()", f"Wiring({arguments})")


def _survey(port: str) -> Survey:
    answer = re.search(r"judder (\(.*\))", _mpremote(port, "exec", SURVEY))
    if not answer:
        raise JudderError(f"{port}: the board does not say what it runs; {INSTALL_MICROPYTHON}")
    return Survey(*ast.literal_eval(answer[1]))


def _copy(port: str, image: bytes | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, STAGING, "judder")
        library.mkdir(parents=True)
        for name, source in shrunk(MICROPYTHON / "judder").items():
            (library / name).write_bytes(source)
        if image is not None:
            library.with_name("judder.flashed").write_bytes(image)
        # The C firmware, if it was here before, has left its passwords in what is now the filesystem's free space.
        erase = "run", str(MICROPYTHON / "judder" / "erasing.py"), "+", "exec", "erase_old_settings()"
        _mpremote(port, *erase, "+", "cp", "-r", str(library.parent), f":{STAGING}", "+", "exec", INSTALL)


def _mpremote(port: str, *arguments: str) -> str:
    """`resume` leaves out mpremote's soft reset, which would run the board's boot.py again for each call."""
    command = [sys.executable, "-X", "utf8", "-m", "mpremote", "connect", f"port:{port}", "resume", *arguments]
    try:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", timeout=MPREMOTE_TIMEOUT, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise JudderError(f"{port}: mpremote has stalled; press the board's reset button, and try again") from error
    if not done.returncode:
        return done.stdout
    cause = ["no message", *(done.stdout + done.stderr).strip().splitlines()][-1].strip().rstrip(".")
    if "raw repl" in cause:
        raise JudderError(f"{port}: MicroPython does not answer; {INSTALL_MICROPYTHON}")
    if "no module named 'esp32'" in cause:
        raise JudderError(f"{port}: the board is no ESP32; judder runs on the ESP32, ESP32-S3 and ESP32-C3")
    raise JudderError(f"{port}: mpremote failed: {cause}; check the cable and the board's free space, and try again")
