"""`judder.push`."""

from pathlib import Path

from judder.board import pushing
from judder.board.events import Health
from judder.board.link import Link
from judder.commands import Confirm, Progress, Tell, ignore, require_confirmation
from judder.commands.pull import keep_if_only_copy
from judder.model import Model, load


def push(
    model: str | Path | Model,
    port: str | None = None,
    *,
    confirm: Confirm = False,
    tell: Tell = ignore,
    progress: Progress = ignore,
) -> Health:
    """Give a board a new model, with no rebuild, and return its health once it has it.

    A model that the board learned or added to is first saved beside `model`, or else in the working folder.

    Args:
        model: A model that a board can run, or the path of one.
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        confirm: True to replace the board's model by one that another board made, or a function that is given the
            reason and decides. By default that raises ConfirmationError. A function is also asked if the names differ.
        tell: Called with each sentence on the model that is replaced, and on the new one.
        progress: Called with the share that has been sent, from 0 to 1.
    """
    new = load(model)
    new_id, about = new.id, new.about
    with Link(port) as link:
        health = link.health()
        if about.board and about.board != health.board and health.model not in ("none", new_id):
            reason = f"model {new.described} is of the machine of board {about.board}, and this is {health.board}"
            require_confirmation(f"{link.port}: {reason}", confirm)
        elif callable(confirm) and not about.board and not _same_machine(about.name, health.model_name):
            reason = f"the board's model is of {health.model_name}, and this one is of {about.name}"
            require_confirmation(f"{link.port}: {reason}", confirm)
        keep_if_only_copy(link, health, new, model, tell)
        pushed = push_described(link, new, progress)
    if health.model not in ("none", new_id):
        tell(f"Replaced model {health.model_described}.")
    for advice in new.advice:
        tell(advice)
    return pushed


def _same_machine(name: str, other: str) -> bool:
    """Such as fan and fan-hbos: one name begins with the other."""
    return name.lower().startswith(other.lower()) or other.lower().startswith(name.lower())


def push_described(link: Link, model: Model, progress: Progress) -> Health:
    """The health has the model's name, date and origin even from a firmware that does not report them."""
    health, about = pushing.push(link, model.image(), progress), model.about
    return health._replace(model_name=about.name, model_date=about.date, model_origin=about.origin)
