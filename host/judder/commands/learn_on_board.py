"""`judder.learn_on_board`."""

from judder.about import checked_name
from judder.board.actions import LEARN_SECONDS_MAX, act, settled_health
from judder.board.events import Health
from judder.board.link import Link
from judder.commands import Confirm, Tell, confirming, ignore
from judder.commands.actions import remote_board
from judder.commands.pull import model_of
from judder.errors import JudderError
from judder.network.broker import Broker
from judder.states import describe_states


def learn_on_board(
    port: str | None = None,
    *,
    mqtt: str | Broker | None = None,
    node: str | None = None,
    seconds: float = 300,
    name: str | None = None,
    rate: float | None = None,
    confirm: Confirm = False,
    tell: Tell = ignore,
) -> Health:
    """Tell the board to learn by itself, and return its health at once. Its old model stays until it has finished.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        mqtt: A broker or its URL, to reach the board there instead. By default none.
        node: With `mqtt`, the name of the node. It goes with neither `name` nor `rate`.
        seconds: How long to learn, from 1 up to a year; 300 by default. While it learns, this changes the length.
        name: What the model is of, in up to 32 ASCII characters. By default that of the old model, or of the board.
        rate: Samples a second, from 1. By default that of the board's model, or else the sensor's usual one.
        confirm: True to go ahead though the board is in alert or the machine never runs, or a function that is given
            the reason and decides. By default an alert raises ConfirmationError, and the board waits for the machine.
        tell: Called with the states that are being dropped.
    """
    if not 1 <= seconds <= LEARN_SECONDS_MAX:
        raise JudderError(f"cannot use --seconds {seconds:g}: give 1 to {LEARN_SECONDS_MAX}, which is a year")
    if mqtt is not None and (name, rate) != (None, None):
        raise JudderError("a command over MQTT carries no setting; leave out --name and --rate, or use the cable")
    if remote := remote_board(port, mqtt, node):
        with remote:
            before = remote.health()
            health = confirming(lambda sure: remote.act("learn", confirmed=sure, seconds=round(seconds)), confirm)
        if before.model != "none" and before.state != "learning":
            tell(
                f"It will replace model {before.model_described}, which `judder undo` restores. "
                "Any of its states that does not occur again is dropped."
            )
        return health
    fields = {"seconds": round(seconds), "name": checked_name(name), "rate": rate}
    with Link(port) as link:
        old = None if settled_health(link).state == "learning" else model_of(link)
        confirming(lambda confirmed: act(link, "learn", confirmed=confirmed, **fields), confirm)
        if old:
            heading = f"It will replace model {old.described}, which `judder undo` restores. These states are dropped"
            tell("\n  ".join([f"{heading} unless they occur again:", *describe_states(old.arrays)]))
        return link.health()
