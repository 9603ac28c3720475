"""What a monitor knows of one node, and the events that its reports bring."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from judder.board.alerts import alert_notice, outcome_notice
from judder.board.events import AlertMessage, Event, Evidence, Health, Notice, Offline, Relayed
from judder.board.protocol import typed
from judder.network.reports import Report, evidence_in, health_in
from judder.pipeline.verdicts import Verdict

if TYPE_CHECKING:
    from judder.network.raw_scoring import RawScorer

SILENT_AFTER = 30.0  # seconds; a status comes every 5
OVERDUE_AFTER = 3.0  # seconds by which a status may overtake the alerts that it counts
LATE_AFTER = 10  # seconds on its way, from which an alert says how old it is
BOOTS_KEPT = 4

Fields = dict[str, Any]


@dataclass(slots=True)
class AlertSequence:
    """The alerts of one boot."""

    seq: int | None  # of the last one shown; None if the node was at work before the monitor
    alert: bool = False  # whether that one left an alert in force
    dropped: int = 0
    index: int = -1  # of the last verdict shown
    evidence: int = -1  # the index of the last that was passed on
    pending: tuple[float, Fields] | None = None  # when a status counted more than `seq`, and that status


class Node:
    __slots__ = ("_boots", "_name_clash", "_newest", "_status", "first_seen", "last_seen", "name", "offline", "scorer")

    def __init__(self, name: str, now: float) -> None:
        self.name = name
        self.first_seen = self.last_seen = now
        self.offline = False
        self.scorer: RawScorer | None = None  # while its raw samples are scored here, in place of its own verdicts
        self._boots: dict[str, AlertSequence] = {}
        self._newest = AlertSequence(None)
        self._status: Health | None = None
        self._name_clash = False  # two boards have used this name

    def receive(self, report: Report, now: float) -> Iterator[Event]:
        if report.kind == "offline":
            yield from self._go_offline("it has left the broker; check its power and Wi-Fi")
        elif report.kind == "evidence":
            yield from self._evidence(report.fields)
        elif report.kind != "online" and not (report.retained and self.offline):
            self.last_seen, self.offline = now, False
            fields = report.fields
            if (sequence := self._boots.get(fields["boot"])) is None:
                yield from self._begin_boot(fields["boot"])
                sequence = self._newest
            if report.kind == "verdict":
                if fields["index"] != sequence.index and not self.scorer:  # else its alert has brought it already
                    sequence.index = fields["index"]
                    yield Relayed(*typed(Verdict, fields, source=self.name))
            elif report.kind == "alert":
                yield from self._alert(fields, sequence)
            elif report.kind == "status":
                yield from self._receive_status(fields, sequence, now)
            elif report.kind == "answer":
                yield from self._answer(fields)
            elif self.scorer:
                yield from self._score(self.scorer, fields)

    def review(self, now: float, listening_since: float | None) -> Iterator[Event]:
        """Call it about once a second. `listening_since` is None while the broker is lost."""
        sequence = self._newest
        if sequence.pending and now - sequence.pending[0] > OVERDUE_AFTER:
            status, sequence.pending = sequence.pending[1], None
            if sequence.seq is None or status["seq"] > sequence.seq:
                yield from self._report_missing(status, status["seq"], sequence)
                sequence.seq, sequence.alert = status["seq"], status["alert"]
                if status["alert"]:
                    graded = status.get("level") and status.get("rise") is not None
                    level = f"level {status['level']}, " if graded else ""
                    yield Notice(self.name, f"ALERT: {status['cause']} ({level}raised earlier)")
        if now - max(self.last_seen, listening_since or 0) > SILENT_AFTER:
            silence = f"silent for {SILENT_AFTER:g} s; check its power and Wi-Fi"
            yield from self._go_offline(silence if listening_since else "the broker is lost")

    def _go_offline(self, reason: str) -> Iterator[Offline]:
        if not self.offline:
            self.offline = True
            yield Offline(self.name, reason)

    def _begin_boot(self, boot: str) -> Iterator[Notice]:
        if self._boots:
            yield Notice(self.name, "the board has restarted")
        self._newest = self._boots[boot] = AlertSequence(0 if self._boots else None)
        if len(self._boots) > BOOTS_KEPT:
            del self._boots[next(iter(self._boots))]

    def _alert(self, fields: Fields, sequence: AlertSequence) -> Iterator[Event]:
        if sequence.seq is not None and fields["seq"] <= sequence.seq:
            return
        yield from self._report_missing(fields, fields["seq"] - 1, sequence)
        escalated = sequence.alert and sequence.seq == fields["seq"] - 1
        sequence.seq, sequence.alert = fields["seq"], fields["alert"]
        verdict = Relayed(*typed(Verdict, fields, source=self.name))
        text = alert_notice(verdict, escalated)
        if self.scorer:
            text += ", by the board's own model"
        at = fields.get("at", time.time() - fields["age"])  # from Dating
        if (ago := time.time() - at) - fields["age"] >= LATE_AFTER:
            text += f", {ago:,.0f} s ago"
        elif fields["age"] >= LATE_AFTER:
            text += f", {fields['age']:,} s before it could be sent"
        yield Notice(self.name, text, AlertMessage(verdict, at, fields["boot"], fields["seq"]))
        if fields["index"] > sequence.index and not self.scorer:
            sequence.index = fields["index"]
            yield verdict

    def _evidence(self, fields: Fields) -> Iterator[Evidence]:
        """It is retained, so it comes again at each connection, and may be from before the board's last reset."""
        sequence = self._boots.get(fields["boot"])
        if sequence and fields["index"] > sequence.evidence and not self.scorer:
            sequence.evidence = fields["index"]
            yield evidence_in(self.name, fields)

    def _answer(self, fields: Fields) -> Iterator[Notice]:
        if fields["ended"]:
            yield Notice(self.name, outcome_notice(fields))
        elif fields["code"] == "ok":
            yield Notice(self.name, f"it was told over MQTT to {fields['action']}")

    def _report_missing(self, fields: Fields, through: int, sequence: AlertSequence) -> Iterator[Notice]:
        """Say what became of the alert messages up to `through` that were not shown."""
        missing = 0 if sequence.seq is None else through - sequence.seq
        dropped = fields["dropped"] - sequence.dropped
        if dropped > 0:
            sequence.dropped = fields["dropped"]
            yield Notice(self.name, f"its queue overflowed; alert messages dropped: {dropped:,}")
        if (missing := missing - max(dropped, 0)) > 0:
            yield Notice(self.name, f"alert messages lost by the broker: {missing:,}; turn on its persistence")

    def _receive_status(self, fields: Fields, sequence: AlertSequence, now: float) -> Iterator[Event]:
        if self._status and self._status.board != fields["board"] and not self._name_clash:
            self._name_clash = True
            yield Notice(self.name, "another board has this name; `judder configure --name` changes one")
        self._status = health_in(self.name, fields)
        if sequence.seq is None and not fields["seq"]:
            sequence.seq = 0
        if not sequence.pending and (sequence.seq is None or fields["seq"] > sequence.seq):
            sequence.pending = now, fields
        yield from self._health()

    def _health(self) -> Iterator[Health]:
        if self._status:
            yield self.scorer.amend(self._status) if self.scorer else self._status

    def _score(self, scorer: "RawScorer", fields: Fields) -> Iterator[Event]:
        before = scorer.mismatch
        verdicts = scorer.score(fields)
        if bool(scorer.mismatch) != bool(before):
            yield from self._health()
        yield from verdicts
