"""Sending learn, accept, undo and silence to a machine's board, or saying why that cannot be done."""

from judder.errors import JudderError
from judder.network.remote import why_not
from judder.service import wording
from judder.service.records import Entry, Kind, Machine
from judder.service.watch import Watch

DONE = {
    "learn": "Learning started: The board learns for {}, and then watches with the new model.",
    "accept": "Accepted as normal: The board is learning this state, which takes up to two minutes.",
    "undo": "Undone: The board is back on the model from before.",
    "silence": "Silenced: The buzzer is quiet until the alert clears or gets worse.",
}


def obstacle(machine: Machine, action: str) -> str:
    """Why its board can take no action now, and what to do about that; empty if it can be tried."""
    if Kind.OUTAGE in machine.open or not machine.health:
        return "The board is offline, so it can take no action. Check its power, and its cable or Wi-Fi."
    if not machine.wired and (reason := why_not(machine.health, action)):
        return f"This board cannot be told anything from here: {reason}."
    return ""


def carry_out(watch: Watch, machine: Machine, action: str, alert: Entry | None, seconds: int, confirmed: bool) -> str:
    """Gives what was done. `alert` is the one on whose page the button was, and `seconds` is how long to learn for.

    Raises ConfirmationError if the board would obey once `confirmed`, or else JudderError.
    """
    if reason := obstacle(machine, action):
        raise JudderError(reason)
    # A page that was left open must not teach the board a later fault.
    if action in ("accept", "silence") and (not alert or alert is not machine.open.get(Kind.ALERT)):
        raise JudderError("that alert is over, so nothing was done")
    learn_for = seconds if action == "learn" else None
    if cable := watch.cables.get(machine.source):
        cable.act(action, confirmed=confirmed, seconds=learn_for)
    elif watch.network:
        watch.network.act(machine.name, action, confirmed=confirmed, seconds=learn_for)
    return DONE[action].format(wording.duration(seconds))
