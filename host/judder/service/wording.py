"""The sentences that the page, the notifications and `judder history` share."""

import re
from datetime import datetime

from judder.service.records import Entry, Incident, Kind, Machine

HEADLINES = {
    "changed": "Changed",
    "warning": "Warning",
    "danger": "Danger",
    "stopped": "Stopped unexpectedly",
    "moved": "Sensor moved",
    Kind.SENSOR_FAULT: "Sensor fault",
    Kind.NO_MODEL: "Not watched",
    Kind.OUTAGE: "Offline",
    Kind.START: "Started",
    Kind.STOP: "Stopped",
    Kind.NOTICE: "Notice",
}
RECOVERIES = {
    Kind.ALERT: "the alert is over",
    Kind.SENSOR_FAULT: "the sensor works again",
    Kind.NO_MODEL: "watched again",
    Kind.OUTAGE: "back online",
}
ADVICE = {
    "changed": "It vibrates differently, but nothing has grown much. A new speed or load does that.",
    "warning": "It vibrates clearly more than when it was healthy. Have it looked at soon.",
    "danger": "It vibrates far more than when it was healthy. Check it now.",
    "stopped": "It never stood still while it was learned. If it is meant to, choose That was normal.",
    "moved": "Fix the sensor back as it was. If it was remounted on purpose, choose That was normal.",
}
_MANNERS = {" on average": ", on average over the last while", " in bursts": ", in bursts"}


def concern(level: str, cause: str) -> str:
    """What an alert is, in a word: its level, unless the machine has stopped or the sensor has moved."""
    return "stopped" if "stopped" in cause else "moved" if "moved" in cause else level


def headline(entry: Entry) -> str:
    if entry.kind == Kind.ACTION:
        return entry.text.partition(": ")[0]
    if entry.kind in (Kind.ALERT, Kind.LEVEL):
        return HEADLINES[concern(entry.level, entry.text)]
    return HEADLINES[entry.kind] if entry.machine else "Not recorded"


def explanation(entry: Entry) -> str:
    if entry.kind == Kind.ACTION:
        return entry.text.partition(": ")[2]
    return in_words(entry.text) if entry.kind in (Kind.ALERT, Kind.LEVEL) else sentence(entry.text)


def in_words(cause: str) -> str:
    """A board's cause, such as "y 21-25 Hz up 9 dB", as a sentence. Firmware 0.1.0 says high or low, with no size."""
    if match := re.fullmatch(r"(?:([xyz]) )?(.+?) (up|down|high|low)(?: (\d{1,3}) dB)?(.*)", cause):
        axis, what, direction, decibels, manner = match.groups("")
        subject = f"{_subject(what)} along {axis}" if axis else _subject(what)
        change = "stronger" if direction in ("up", "high") else "weaker"
        if decibels:
            ratio = 10 ** (int(decibels) / 20)
            times = f"{ratio:.1f}" if ratio < 10 else f"{ratio:,.0f}"
            change = f"{times} times ({decibels} dB) {change}"
        verb = "are" if what.startswith("impacts") else "is"
        return f"{subject} {verb} {change} than when healthy{_MANNERS.get(manner, manner)}."
    if cause.startswith("velocity "):
        return f"The vibration has passed its limit, at {cause.removeprefix('velocity ')}."
    known = {"machine stopped": "The machine has stopped.", "sensor moved": "The sensor has turned or fallen off."}
    return known.get(cause) or sentence(cause)


def _subject(what: str) -> str:
    if match := re.fullmatch(r"impacts (\d+) a second", what):
        return f"Impacts that repeat {match[1]} times a second"
    known = {"impacts": "Impacts", "MAD": "The vibration", "overall": "The vibration"}
    return known.get(what, f"The vibration at {what}")


def sentence(text: str) -> str:
    if not text:
        return ""
    first = text[0] if text.startswith("judder") else text[0].upper()
    return f"{first}{text[1:].rstrip('.')}."


def duration(seconds: float) -> str:
    """Rounder than a report's, and up to days."""
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def clock(at: float) -> str:
    """In this computer's time zone."""
    moment = datetime.fromtimestamp(at)
    year = "" if moment.year == datetime.now().year else f" {moment.year}"
    return f"{moment:%a} {moment.day} {moment:%b}{year}, {moment:%H:%M}"


def problem_message(machine: Machine, entry: Entry, incident: Incident) -> tuple[str, str, str]:
    """A title, a body and a tone."""
    if entry.kind == Kind.STOP:
        return f"{machine.title}: finished", f"It stopped on {clock(entry.at)}.", "info"
    parts = [explanation(entry)]
    if entry.velocity is not None and not entry.text.startswith(("velocity", "machine stopped")):
        parts.append(f"Its velocity is {entry.velocity:.1f} mm/s.")
    parts.append(f"It began on {clock(incident.began)}{_repeats(incident)}.")
    tone = "failure" if concern(entry.level, entry.text) == "danger" else "warning"
    return f"{machine.title}: {headline(entry).lower()}", " ".join(parts), tone


def recovery_message(machine: Machine, entry: Entry, incident: Incident) -> tuple[str, str, str]:
    """A title, a body and a tone. Switching a machine off ends its alert, but does not make it normal."""
    ended = entry.ended or entry.at
    title = f"{machine.title}: {RECOVERIES[Kind(entry.kind)]}"
    body = f"It ended on {clock(ended)}, after {duration(ended - incident.began)}{_repeats(incident)}."
    if entry.kind != Kind.ALERT:
        return title, body, "success"
    if machine.state == "stopped":
        return title, f"{body} The machine is stopped, so nothing is known of its health.", "info"
    return f"{machine.title}: back to normal", body, "success"


def _repeats(incident: Incident) -> str:
    return f", and has come {incident.times:,} times" if incident.times > 1 else ""
