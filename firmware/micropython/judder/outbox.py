"""The alerts, status and verdicts that wait for the broker."""

from judder.detector import LEVELS
from judder.verdict import CAUSE, LEVEL, MACHINE, SLOTS

_ALERTS = const(32)
_VERDICTS = const(8)
_INDEX = const(0)  # a verdict's slot


def _cleared(verdict: list) -> list:
    """Its window and score, with no judgement."""
    kept = SLOTS.index("anomalous")
    verdict = verdict[:kept] + [False] * (CAUSE - kept) + [""] * (MACHINE - CAUSE) + [None] * (len(SLOTS) - MACHINE)
    verdict[LEVEL] = "ok"
    return verdict


class Outbox:
    """`on_drop` is called when a full queue loses an alert."""

    def __init__(self, on_drop) -> None:
        self._on_drop = on_drop
        self._verdicts = [[0] * len(SLOTS) for _ in range(_VERDICTS)]
        self._given = self._seq = self.dropped = 0  # the counts of verdicts, of alerts and of lost alerts
        self._sending = 0  # the `seq` of the alert that is on its way
        self._machine, self.status_due = None, False
        self.empty()

    def empty(self) -> None:
        self.alerts, self._taken = [], self._given
        self._raised = None  # during an alert, the verdict at which its level last changed

    def add(self, newest: list) -> None:
        verdict = self._verdicts[self._given % _VERDICTS]
        for slot in range(len(verdict)):  # a slice would allocate
            verdict[slot] = newest[slot]
        self._given += 1
        self._taken = max(self._taken, self._given - _VERDICTS)
        if verdict[LEVEL] != (self._raised[LEVEL] if self._raised else "ok"):
            self._change_level(list(verdict))
        if verdict[MACHINE] != self._machine:
            self._machine, self.status_due = verdict[MACHINE], True

    def add_status(self, alert: bool) -> None:
        self.status_due = True
        if self._raised and not alert:  # the model has gone, and no window will say so
            self._change_level(_cleared(self._verdicts[(self._given - 1) % _VERDICTS]))

    def _change_level(self, verdict: list) -> None:
        """An alert that is raised, escalates or clears is queued. One that only eases shows in the status."""
        before, level = self._raised, LEVELS.index(verdict[LEVEL])
        self._raised, self.status_due = verdict if level else None, True
        if before and 0 < level < LEVELS.index(before[LEVEL]):
            return
        self._seq += 1
        self.alerts.append(verdict)
        if len(self.alerts) > _ALERTS:
            self.alerts.pop(0)
            self.dropped += 1
            self._on_drop()

    def send(self, messages, raw: bool) -> bool:
        """Begins to send a report, if any waits. `raw` is for the status.

        Alerts come first, after any older verdicts. So a status never tells of an alert that has not been sent.
        """
        alerts = self.alerts
        verdict = self._taken < self._given and self._verdicts[self._taken % _VERDICTS]
        if alerts and (not verdict or verdict[_INDEX] >= alerts[0][_INDEX]):
            self._sending = self._seq - len(alerts) + 1
            messages.alert(alerts[0], self._sending, self.dropped)
        elif self.status_due and not alerts:
            self.status_due = False
            messages.status(raw, self._raised, self._seq, self.dropped)
        elif verdict:
            self._taken += 1
            messages.verdict(verdict)
        else:
            return False
        return True

    def finish(self, delivered: bool) -> None:
        """Call it at the end of each of the client's jobs."""
        sent, self._sending = self._sending if delivered else 0, 0
        if sent > self._seq - len(self.alerts):
            self.alerts.pop(0)
        elif sent:
            self.dropped -= 1  # pushed out while on its way, but it did arrive
