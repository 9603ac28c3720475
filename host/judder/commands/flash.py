"""`judder.flash`."""

import shutil
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from judder.board import flashing, micropython
from judder.board.events import Health
from judder.board.link import Link
from judder.board.ports import close_port, find_port, open_port
from judder.commands import Confirm, Tell, ignore, require_confirmation
from judder.commands.pull import keep_if_only_copy, model_of
from judder.errors import JudderError
from judder.model import Model, load

TOOLS = {"c": ("PlatformIO", "esptool"), "micropython": ("mpremote",)}  # by runtime
SPI_PINS = {"sck": 0, "mosi": 0, "miso": 0, "cs": -1}
LOWEST_PINS = {"sda": 0, "scl": 0, **SPI_PINS, "buzzer": -1, "led": -1}
HIGHEST_PIN = 48
REAPPEAR_TIMEOUT = 5.0  # seconds; a chip's own USB port may vanish while it resets


class Flashed(NamedTuple):
    port: str
    board: str
    health: Health | None  # None if the new firmware has not answered

    @property
    def lacks_sensor(self) -> bool:
        return self.health is not None and self.health.sensor == "none"


def flash(
    model: str | Path | Model | None = None,
    port: str | None = None,
    *,
    board: str | None = None,
    runtime: str = "c",
    confirm: Confirm = False,
    tell: Tell = ignore,
    output: Tell = ignore,
    **pins: int,
) -> Flashed:
    """Put the firmware on a board, and return what it says once it has restarted.

    Args:
        model: A model to build in, or the path of one. By default the board keeps the model that it has. One that
            the board learned or added to is first saved, as by `judder.push`.
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        board: "esp32dev", "featheresp32", "esp32s3" or "esp32c3". By default it is found from the chip.
        runtime: "c" (the default), or "micropython" for a board that already runs MicroPython.
        confirm: True to put the C firmware in place of judder's MicroPython, or of a built-in model that cannot be
            kept; or a function that is given the reason and decides. By default those raise ConfirmationError.
        tell: Called with a sentence before each step.
        output: Called with each line that the C build prints.
        pins: GPIO numbers from 0 to 48 for any of `sda`, `scl`, `sck`, `mosi`, `miso`, `cs`, `buzzer` and `led`. The
            last three may be -1, for none. By default, the board's usual pins.
    """
    _check(board, runtime, pins)
    image = None if model is None else load(model).image()
    port = port or find_port()
    if runtime == "c":
        with Link(port) as link:
            built_in = _model_to_build_in(link, model, confirm, tell)
        boards, install = flashing.prepare(built_in.header() if built_in else None, port, board, pins, tell, output)
    else:
        close_port(open_port(port))  # for its message, which names the remedy where mpremote's does not
        boards, install = micropython.prepare(image, port, board, pins, tell)

    def attempt(name: str) -> Flashed:
        install(name)
        return Flashed(port, name, _health_after_reset(port))

    flashed = attempt(boards[0])
    # One chip is on boards that differ in their pins. Only finding the sensor tells them apart.
    if len(boards) > 1 and not pins.keys() & {"sda", "scl", *SPI_PINS} and flashed.lacks_sensor:
        tell(f"No sensor on the pins of {boards[0]}; trying those of {boards[1]}.")
        if (flashed := attempt(boards[1])).lacks_sensor:
            flashed = attempt(boards[0])
    return flashed


def _model_to_build_in(link: Link, given: str | Path | Model | None, confirm: Confirm, tell: Tell) -> Model | None:
    """The given one, or else the one in the board's present firmware. It saves, or asks about, what would be lost."""
    model = None if given is None else load(given)
    try:
        health = link.health()
    except JudderError:  # it does not run judder, or not a version that can be asked
        return model
    if link.status.get("runtime") == "micropython":
        reason = "the C firmware would erase the board's MicroPython, with its files, model and settings"
        require_confirmation(f"{link.port}: {reason}, which --runtime micropython keeps", confirm)
    elif given and model:
        keep_if_only_copy(link, health, model, given, tell)
    elif link.status.get("origin") == "built-in" and not (model := model_of(link)):
        reason = (
            f"model {health.model} is built into the board's firmware, and is lost unless you give its file as MODEL"
        )
        require_confirmation(f"{link.port}: {reason}", confirm)
    return model


def _check(board: str | None, runtime: str, pins: dict[str, int]) -> None:
    for option, value, known in (("--board", board, flashing.BOARDS), ("--runtime", runtime, TOOLS)):
        if value is not None and value not in known:
            raise JudderError(f"{option} {value} is not known; give one of {', '.join(known)}")
    for name, pin in pins.items():
        if name not in LOWEST_PINS:
            raise JudderError(f"there is no pin called {name}; give {', '.join(LOWEST_PINS)}")
        if name in SPI_PINS and runtime != "c":
            raise JudderError(f"--{name}: only the C firmware has SPI; leave out --runtime, or wire the sensor to I2C")
        if pin not in range(LOWEST_PINS[name], HIGHEST_PIN + 1):
            raise JudderError(f"--{name} {pin} is out of range; give {LOWEST_PINS[name]} to {HIGHEST_PIN}")
    if not all(find_spec(tool.lower()) for tool in TOOLS[runtime]):
        raise JudderError(f"flashing needs {' and '.join(TOOLS[runtime])}; run `pip install 'judder[flash]'`")
    if runtime == "c" and not shutil.which("git"):  # the platform checks this too, but only after its download
        raise JudderError("building the firmware needs git; install it, or give --runtime micropython")


def _health_after_reset(port: str) -> Health | None:
    deadline = time.monotonic() + REAPPEAR_TIMEOUT
    while time.monotonic() < deadline:
        try:
            with Link(port) as link:
                return link.health()
        except JudderError:
            time.sleep(0.2)
    return None
