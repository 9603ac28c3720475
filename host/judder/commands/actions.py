"""`judder.accept`, `judder.undo`, `judder.silence`, `judder.status` and `judder.evidence`."""

from judder.board.actions import act, settled_health, wait_for_outcome
from judder.board.events import Evidence, Health
from judder.board.evidence import EvidenceLines
from judder.board.link import REPLY_TIMEOUT, Link, LinkLostError, RefusalError
from judder.commands import Confirm, Progress, confirming, ignore, require
from judder.errors import JudderError
from judder.network.broker import Broker
from judder.network.remote import RemoteBoard


def remote_board(port: str | None, mqtt: str | Broker | None, node: str | None) -> RemoteBoard | None:
    """None if the board is to be reached on its cable."""
    require("--mqtt", mqtt, node=node)
    if mqtt is None:
        return None
    if port is not None or node is None:
        raise JudderError("--mqtt needs --node NAME, and no --port; `judder monitor --mqtt URL` lists the nodes")
    return RemoteBoard(Broker.from_url(mqtt), node)


def accept(
    port: str | None = None,
    *,
    mqtt: str | Broker | None = None,
    node: str | None = None,
    confirm: Confirm = False,
    progress: Progress = ignore,
) -> Health:
    """Add the machine's present state to the board's model, which clears the alert. Returns the board's health.

    It takes about half a minute, or two minutes for an alert about bursts.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        mqtt: A broker or its URL, to reach the board there instead. By default none.
        node: With `mqtt`, the name of the node.
        confirm: True to go ahead at a warning or danger, or with no alert; or a function that is given the reason and
            decides. By default those raise ConfirmationError.
        progress: Called with the share that is done, from 0 to 1.
    """
    if remote := remote_board(port, mqtt, node):
        with remote:
            confirming(lambda confirmed: remote.act("accept", confirmed=confirmed), confirm)
            return remote.wait_for_outcome(progress)
    with Link(port) as link:
        before = settled_health(link)
        confirming(lambda confirmed: act(link, "accept", confirmed=confirmed), confirm)
        health = wait_for_outcome(link, progress)
    if health.model == before.model:
        raise JudderError(f"{link.port}: nothing was accepted: {health.trouble or 'the board gave up'}")
    return health


def undo(port: str | None = None, *, mqtt: str | Broker | None = None, node: str | None = None) -> Health:
    """Give up a learn or accept under way, or else restore the model from before the last learn, accept or push.

    `judder.pull(previous=True)` still gives the model that was undone. Returns the board's health.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        mqtt: A broker or its URL, to reach the board there instead. By default none.
        node: With `mqtt`, the name of the node.
    """
    return _act("undo", port, mqtt, node)


def silence(port: str | None = None, *, mqtt: str | Broker | None = None, node: str | None = None) -> Health:
    """Quiet the buzzer until the alert clears or gets worse. Returns the board's health.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        mqtt: A broker or its URL, to reach the board there instead. By default none.
        node: With `mqtt`, the name of the node.
    """
    return _act("silence", port, mqtt, node)


def _act(action: str, port: str | None, mqtt: str | Broker | None, node: str | None) -> Health:
    if remote := remote_board(port, mqtt, node):
        with remote:
            return remote.act(action)
    with Link(port) as link:
        link.health()
        act(link, action)
        return link.health()


def status(port: str | None = None, *, mqtt: str | Broker | None = None, node: str | None = None) -> Health:
    """How a board is: its state, its sensor, its model, any alert, and how far any learning has come.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        mqtt: A broker or its URL, to reach the board there instead. By default none.
        node: With `mqtt`, the name of the node.
    """
    if remote := remote_board(port, mqtt, node):
        with remote:
            return remote.health()
    with Link(port) as link:
        health = link.health()
        verdict = link.wait_for(lambda line: line.word == "window", REPLY_TIMEOUT) if health.alert else None
        return health._replace(cause=verdict.fields.get("cause", "")) if verdict else health


def evidence(port: str | None = None) -> Evidence | None:
    """The spectrum when the board's last alert began, beside the healthy one; None if it has had no alert.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
    """
    with Link(port) as link:
        link.health()
        try:
            act(link, "evidence")
        except RefusalError as refusal:
            if refusal.code == "nothing":
                return None
            raise
        lines = EvidenceLines(link.port)
        while line := link.wait_for(lambda line: line.word in ("evidence", "spectrum"), REPLY_TIMEOUT):
            if found := lines.add(line):
                return found
        raise LinkLostError(f"{link.port}: the board has stopped answering")
