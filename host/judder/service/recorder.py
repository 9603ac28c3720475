"""From the boards' events to entries and trends."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from judder.board.alerts import severity
from judder.board.events import AlertMessage, Event, Evidence, Gone, Health, Notice, Offline, Relayed
from judder.board.fleet import FAILED_RESETS
from judder.pipeline.verdicts import Verdict
from judder.service.journal import Journal, differs
from judder.service.records import Entry, Kind, Machine

MACHINES_MAX = 5000
BOOTS_KEPT = 16
MISSING_AFTER = 45.0  # seconds from the start, within which every known machine should have reported
OVERRULED_AFTER = 5.0  # seconds for which a node's verdicts may be ahead of its alert messages
LATE_AFTER = 10.0  # seconds, beyond which an alert's verdict no longer shows the present
REPEAT_NOTICE_AFTER = 3600.0
TOLD_OTHERWISE = re.compile(r"ALERT|\w+ made model ")  # notices of what the verdicts or the status will show
LONGEST_PAUSE = 3600.0  # seconds between two verdicts that still count as running


@dataclass(slots=True)
class _Recent:
    """What a machine has sent in this run."""

    verdict_at: float | None = None
    differing: tuple[float, Verdict] | None = None  # the first of the verdicts that no alert message accounts for
    late: Verdict | None = None  # one that came with an old alert message, and does not show the present
    evidence: Evidence | None = None  # of an alert that has no entry yet
    notices: dict[str, float] = field(default_factory=dict)


class Recorder:
    """`ports` are the sources that are cables. Any other source is a node of that name."""

    def __init__(self, journal: Journal, ports: Collection[str], now: float) -> None:
        self.waiting: dict[str, str] = {}  # why each port has no board, if it has none
        self._journal, self._store, self._ports, self._started = journal, journal.store, ports, now
        self._named = {machine.name: machine for machine in journal.machines.values()}
        self._last_on: dict[str, Machine] = {}  # by port
        self._recent = defaultdict[Machine, _Recent](_Recent)
        if (alive := self._store.installation.alive) and alive < now:
            self._store.add(Entry, None, Kind.OUTAGE, alive, now, "judder serve was not running", acknowledged=True)

    def take(self, event: Event, now: float) -> None:
        find = self._machine_on_port if event.source in self._ports else self._machine_of_node
        if not (machine := find(event, now)):
            return
        if isinstance(event, Verdict):
            self._take_verdict(machine, event, now)
        elif isinstance(event, Health):
            self._take_health(machine, event, now)
        elif isinstance(event, Offline):
            self._go_offline(machine, event.reason, now)
        elif isinstance(event, Evidence):
            self._recent[machine].evidence = event
            self._keep_evidence(machine)
        elif isinstance(event, Gone):
            self._journal.hide(machine, now)
        elif isinstance(event, Notice) and event.alert:
            self._take_alert(machine, event.alert, now)
        elif isinstance(event, Notice) and not TOLD_OTHERWISE.match(event.text):
            self._take_notice(machine, event.text, now)

    def review(self, now: float) -> None:
        if now - self._started > MISSING_AFTER:
            for machine in self._journal.machines.values():
                if machine not in self._recent:
                    self._go_offline(machine, "it has not reported since the start", self._started)

    def _machine_of_node(self, event: Event, now: float) -> Machine | None:
        machine = self._named.get(event.source)
        if not machine and not isinstance(event, Gone):
            machine = self._admit(event.source, event, now)
        return None if machine and machine.wired else machine  # the cable tells the same

    def _machine_on_port(self, event: Event, now: float) -> Machine | None:
        """Ports change places at a restart, so a port has no machine until a status has named its board."""
        port = event.source
        machine = self._last_on.get(port)
        if machine and not (machine.wired and machine.source == port):
            machine = None
        if isinstance(event, Offline):
            self.waiting[port] = event.reason
        elif isinstance(event, Health):
            self.waiting.pop(port, None)
            name = event.name or event.board
            if machine and machine.name != name:
                self._go_offline(machine, "another board has taken its port", now)
            if machine := self._named.get(name) or self._admit(name, event, now):
                self._last_on[port], machine.source, machine.wired = machine, port, True
        return machine

    def _admit(self, name: str, event: Event, now: float) -> Machine | None:
        if len(self._named) >= MACHINES_MAX:
            return None
        if isinstance(event, Health) and (machine := self._named.pop(event.board, None)):
            machine.name = name  # it went by its id until now, and keeps its history
        else:
            machine = self._store.add(Machine, name, event.source, now, now)
        self._named[name] = self._journal.machines[machine.id] = machine
        return machine

    def _hear(self, machine: Machine, source: str, now: float) -> _Recent:
        machine.seen, machine.source, machine.hidden = now, source, False
        if Kind.OUTAGE in machine.open:
            self._journal.end(machine, Kind.OUTAGE, now)
        return self._recent[machine]

    def _go_offline(self, machine: Machine, reason: str, now: float) -> None:
        self._recent[machine] = _Recent(notices=self._recent[machine].notices)
        machine.wired, machine.verdict = False, None
        if not machine.hidden:
            self._journal.begin(machine, Kind.OUTAGE, now, reason)

    def _take_verdict(self, machine: Machine, verdict: Verdict, now: float) -> None:
        recent = self._hear(machine, verdict.source, now)
        if verdict is recent.late:
            return
        pause = now - (recent.verdict_at or now)
        machine.verdict, recent.verdict_at = verdict, now
        running = pause if verdict.machine == "running" and 0 < pause < LONGEST_PAUSE else 0
        self._store.sums(machine, now).add(verdict, severity(verdict), running)
        if verdict.machine != machine.state and verdict.machine in ("running", "stopped"):
            self._start_or_stop(machine, verdict.machine, now)
        if not differs(machine, verdict):
            recent.differing = recent.evidence = None
            return
        # A node's alert messages come in order and are never lost, so they decide. Its verdicts overrule them only
        # where none comes: when a level eases, after a reset, or for an alert from before the service first listened.
        recent.differing = recent.differing or (now, verdict)
        since, first = recent.differing
        if not isinstance(verdict, Relayed) or now - since >= OVERRULED_AFTER:
            is_same_level = verdict.level and verdict.level == first.level
            self._journal.set_level(machine, first if is_same_level else verdict, since)
            self._keep_evidence(machine)
            recent.differing = None

    def _start_or_stop(self, machine: Machine, state: str, now: float) -> None:
        known, machine.state = machine.state, state
        self._store.save(machine)
        ended, begun = (Kind.STOP, Kind.START) if state == "running" else (Kind.START, Kind.STOP)
        self._journal.end(machine, ended, now)
        if known:
            self._journal.begin(machine, begun, now)

    def _take_alert(self, machine: Machine, message: AlertMessage, now: float) -> None:
        recent = self._hear(machine, message.verdict.source, now)
        is_stored = message.seq <= machine.seqs.get(message.boot, 0)  # a crash kept that from the broker
        if is_stored or now - message.at > LATE_AFTER:
            recent.late = message.verdict
        if is_stored:
            return
        machine.seqs = dict(list((machine.seqs | {message.boot: message.seq}).items())[-BOOTS_KEPT:])
        self._store.save(machine)
        recent.differing = recent.evidence = None
        if differs(machine, message.verdict):
            self._journal.set_level(machine, message.verdict, message.at)

    def _take_health(self, machine: Machine, health: Health, now: float) -> None:
        recent = self._hear(machine, health.source, now)
        last, machine.health = machine.health, health
        began_learning = health.state == "learning" and not (last and last.state == "learning")
        if began_learning or not health.watching:  # a new board gives no verdicts in its first minutes of learning
            machine.verdict = recent.verdict_at = None
            if not health.alert and health.state in ("no-model", "unsuited", "learning"):  # no verdict will clear it
                self._journal.clear_alert(machine, now)
        if health.health not in ("ok", "unknown"):
            self._journal.begin(machine, Kind.SENSOR_FAULT, now, health.reason or health.health)
        elif health.health == "ok":
            self._journal.end(machine, Kind.SENSOR_FAULT, now)
            if health.trouble:
                text = f"{health.trouble.partition(';')[0]}; choose Learn on the machine's page"
                self._journal.begin(machine, Kind.NO_MODEL, now, text)
            elif health.state != "starting":
                self._journal.end(machine, Kind.NO_MODEL, now)
        if health.reset in FAILED_RESETS and not (last and last.reset == health.reset):
            self._take_notice(machine, FAILED_RESETS[health.reset], now)
        if (machine.board, machine.model) != (health.board, health.model):
            if machine.model not in ("", health.model):
                self._journal.add(machine, Kind.NOTICE, now, f"the model is now {health.model_described}")
            machine.board, machine.model = health.board, health.model
            self._store.save(machine)

    def _keep_evidence(self, machine: Machine) -> None:
        recent = self._recent[machine]
        if (alert := machine.open.get(Kind.ALERT)) and (evidence := recent.evidence):
            recent.evidence = None
            if evidence.edges and not alert.evidence:
                alert.evidence = {name: getattr(evidence, name) for name in ("cause", "edges", "now", "healthy")}
                self._store.save(alert)

    def _take_notice(self, machine: Machine, text: str, now: float) -> None:
        """A bad cable can bring the same notice every second, with only its numbers changed."""
        said, kind = self._recent[machine].notices, re.sub(r"[\d,]", "", text)
        if now - said.get(kind, 0) >= REPEAT_NOTICE_AFTER:
            said[kind] = now
            self._journal.add(machine, Kind.NOTICE, now, text)
