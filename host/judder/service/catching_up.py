"""Asking the boards on cables for what they reported while nobody listened: past alerts, and an alert's spectrum."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from judder.board.link import RefusalError
from judder.board.sources import SerialSource
from judder.errors import JudderError
from judder.service.journal import Journal
from judder.service.records import Entry, Kind, Machine

CLOCK_ERROR = 0.001  # the share by which a board's clock may be slow
EVIDENCE_WAIT = 1.0  # seconds from an alert's start, within which a board sends its spectrum unasked


class PastAlert(NamedTuple):
    reset: float  # when the board started, in Unix seconds
    first: float  # seconds from then to the alert's first window
    last: float
    cause: str
    level: str
    rise: float | None
    velocity: float | None


class CatchingUp:
    def __init__(self, journal: Journal, cables: Mapping[str, SerialSource], lock: threading.RLock) -> None:
        self._journal, self._cables, self._lock = journal, cables, lock
        self._caught_up: set[Machine] = set()  # since they were last off their cables
        self._evidence_asked: dict[Machine, Entry] = {}  # for which alert, last

    def questions(self, now: float) -> Iterator[Callable[[], None]]:
        """Hold the lock to call it. Each question waits for a board's answer, so give it a thread."""
        wired = [machine for machine in self._journal.machines.values() if machine.wired and machine.verdict]
        self._caught_up.intersection_update(wired)
        for machine in wired:
            cable, alert = self._cables[machine.source], machine.open.get(Kind.ALERT)
            if machine not in self._caught_up and not self._journal.store.trouble:
                self._caught_up.add(machine)
                yield partial(self._ask_for_past, machine, cable)
            is_overdue = alert and not alert.evidence and now - alert.at > EVIDENCE_WAIT
            if alert and is_overdue and self._evidence_asked.get(machine) is not alert:
                self._evidence_asked[machine] = alert
                yield partial(_ask_for_evidence, cable)

    def _ask_for_past(self, machine: Machine, cable: SerialSource) -> None:
        """If the cable or the disk fails, the board is asked again."""
        alerts = _past_alerts(cable)
        with self._lock:
            if alerts is not None and self._journal.store.flush(time.time()):
                for alert in alerts:
                    self._list_if_missed(machine, alert)
            else:
                self._caught_up.discard(machine)

    def _list_if_missed(self, machine: Machine, alert: PastAlert) -> None:
        """The store must have been flushed. What the board saw before it was first watched is left out."""
        store, at, ended = self._journal.store, alert.reset + alert.first, alert.reset + alert.last
        since_reset = alert.reset - CLOCK_ERROR * (time.time() - alert.reset) - 1
        # An entry is found by the board's clock, or else by ours: one entry may span two alerts and the gap between.
        listed = store.load(
            Entry,
            "machine = ? AND kind = ? AND (uptime BETWEEN ? AND ? AND at >= ? OR at <= ? AND coalesce(ended, at) >= ?)",
            *(machine.id, Kind.ALERT, alert.first, alert.last, since_reset, ended, at),
        )
        if not listed and ended > machine.first_seen:
            facts = alert.cause, alert.level, alert.rise, alert.velocity
            entry = store.add(Entry, machine.id, Kind.ALERT, at, ended, *facts, uptime=alert.first)
            self._journal.add_ended(machine, entry)


def _past_alerts(cable: SerialSource) -> list[PastAlert] | None:
    """The oldest first, or None if the board did not answer."""
    alerts: dict[float, PastAlert] = {}  # by their start, since one that ends meanwhile has another sent twice
    for back in count():
        try:
            fields = cable.act("past", back=back).fields
        except RefusalError:  # it remembers no more, or its firmware remembers none
            break
        except JudderError:
            return None
        first, last, reset = float(fields["first"]), float(fields["last"]), time.time() - int(fields["uptime"])
        rise, velocity = (round(float(fields[key]), 2) if key in fields else None for key in ("rise", "velocity"))
        alerts[first] = PastAlert(reset, first, last, fields["cause"], fields["level"], rise, velocity)
    return [alerts[first] for first in sorted(alerts)]


def _ask_for_evidence(cable: SerialSource) -> None:
    with suppress(JudderError):  # not every firmware keeps it
        cable.act("evidence")
