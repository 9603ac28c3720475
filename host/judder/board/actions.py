"""Learn, accept, undo and silence, and reading back a board's model, over an open link."""

import base64
import time
from collections.abc import Callable

from judder.board.events import Health
from judder.board.link import Link, LinkLostError, RefusalError
from judder.board.protocol import Line
from judder.board.pushing import model_id
from judder.errors import ConfirmationError, JudderError

LEARN_SECONDS_MAX = 365 * 24 * 3600  # that a board can be asked to learn for
SETTLED_AFTER = 10  # seconds from a reset, by when a fault has raised its alert
# What does the same job on MicroPython, which lacks these commands.
INSTEAD = {
    "learn": "`judder learn` without --on-board works with it",
    "accept": "`judder learn --with OLD-RECORDING` adds the present state",
    "undo": "`judder push` puts an earlier model's file back",
    "silence": "its buzzer stops only when the alert clears",
    "evidence": "`judder record` and `judder score --report` show the spectrum",
    "past": "`judder monitor --log` keeps its alerts",
    "pull": "its model is in the file that was pushed or flashed",
}


def act(link: Link, action: str, *, confirmed: bool = False, **fields: object) -> Line:
    """Send a command, and give its `ok`. Raises ConfirmationError if the board would obey it once `confirmed`."""
    if action in ("learn", "accept"):
        fields |= {"time": int(time.time()), "confirm": int(confirmed)}
    try:
        return link.request(action, **fields)
    except RefusalError as refusal:
        if refusal.code == "confirm":
            raise ConfirmationError(f"{link.port}: {refusal.reason}") from None
        if refusal.code == "unknown":
            lacking = f"its firmware has no `{action}`; {INSTEAD[action]}, or `judder flash` gives it the C firmware"
            refusal.args = (f"{link.port}: {link.outdated or lacking}",)
        raise


def settled_health(link: Link) -> Health:
    """The health before a learn or an accept, for which firmware 0.1.0 is refused at once.

    Opening the port may have reset the board, which then needs some windows before it knows of an alert.
    """

    def settled(line: Line) -> bool:
        return line.word == "status" and (
            line.fields.get("alert") == "1" or int(line.fields["uptime"]) >= SETTLED_AFTER
        )

    health = link.health()
    if link.outdated:
        raise JudderError(f"{link.port}: {link.outdated}")
    if health.state != "monitoring" or health.alert:
        return health
    link.send("status")
    link.wait_for(settled, SETTLED_AFTER + 1)
    return link.health()


def wait_for_outcome(link: Link, progress: Callable[[float], None]) -> Health:
    """Follow an accept to its end, and give the board's health with the new model."""
    started = link.health()
    while started.state == "accepting":
        line = link.wait_for(lambda line: line.word in ("outcome", "status", "boot"), 1.0)
        if line and line.word == "outcome" and line.fields.get("code") != "ok":
            raise JudderError(f"{link.port}: nothing was accepted: {line.fields.get('reason')}")
        if line and line.word == "boot":
            raise LinkLostError(f"{link.port}: the board was reset; `judder status` shows which model it has")
        health = (line and link.health_in(line)) or link.health()
        if health.state != "accepting":
            return health
        progress(health.progress / 100)
    return started


def read_image(request: Callable[[int], Line], progress: Callable[[float], None] = lambda _: None) -> bytes:
    """A model image, from a function that sends `pull` with an offset."""
    first = request(0).fields
    image, size = base64.b64decode(first["data"]), int(first["size"])
    while len(image) < size:
        reply = request(len(image)).fields
        if reply["model"] != first["model"]:
            raise JudderError("the board's model changed while it was being read; try again")
        if int(reply["offset"]) == len(image):  # and not a late reply to a command that was sent twice
            image += base64.b64decode(reply["data"])
        progress(len(image) / size)
    if model_id(image) != first["model"]:
        raise JudderError("the board's model was damaged on its way; try again")
    return image


def pull_image(link: Link, previous: bool = False, progress: Callable[[float], None] = lambda _: None) -> bytes:
    return read_image(lambda offset: act(link, "pull", offset=offset, previous=int(previous)), progress)
