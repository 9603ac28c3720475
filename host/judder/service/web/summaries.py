"""A machine's condition at a glance."""

from typing import NamedTuple

from judder.pipeline.verdicts import is_unknown
from judder.service import wording
from judder.service.records import PROBLEMS, Entry, Kind, Machine

TONES = {  # each condition's class in service.css, the most urgent first
    "danger": "danger",
    "warning": "warning",
    "stopped": "warning",
    "moved": "warning",
    "changed": "changed",
    Kind.SENSOR_FAULT: "fault",
    Kind.OUTAGE: "fault",
    Kind.NO_MODEL: "fault",
    "learning": "idle",
    "waiting": "idle",
    "ok": "ok",
}
BADGES = {"ok": "OK", "learning": "Learning", "waiting": "Waiting"}
STATES = {"running": "Running", "stopped": "Stopped", "changing": "Changing speed"}


class Summary(NamedTuple):
    machine: Machine
    condition: str
    problems: list[Entry]  # those that last, the most urgent first
    state: str  # one of STATES' words, if it is known
    score: float | None
    rise: float | None
    velocity: float | None

    @property
    def badge(self) -> str:
        return BADGES.get(self.condition) or wording.HEADLINES[self.condition]

    @property
    def tone(self) -> str:
        return "idle" if self.condition == "ok" and self.state == "Stopped" else TONES[self.condition]

    def explanation(self, problem: Entry) -> str:
        """As it is now. An alert's own entry has the cause with which it reached its highest level."""
        verdict = self.machine.verdict
        if problem.kind == Kind.ALERT and verdict and verdict.alert:
            return wording.in_words(verdict.cause)
        return wording.explanation(problem)

    @property
    def urgency(self) -> int:
        return list(TONES).index(self.condition)


def summary(machine: Machine) -> Summary:
    """Hold the watch's lock to call it."""
    problems = [machine.open[kind] for kind in PROBLEMS if kind in machine.open]
    verdict = machine.verdict
    if problems:
        condition = machine.level if problems[0].kind == Kind.ALERT else problems[0].kind
    elif machine.health and machine.health.state == "learning":
        condition = "learning"
    else:
        condition = "ok" if verdict else "waiting"
    if not verdict:
        return Summary(machine, condition, problems, "", None, None, None)
    score, rise, velocity = (None if is_unknown(x) else x for x in (verdict.score, verdict.rise, verdict.velocity))
    return Summary(machine, condition, problems, STATES.get(verdict.machine, ""), score, rise, velocity)


def tone_of(entry: Entry) -> str:
    if entry.kind in (Kind.ALERT, Kind.LEVEL):
        return TONES[wording.concern(entry.level, entry.text)]
    return TONES.get(entry.kind, "idle") if entry.machine else "idle"
