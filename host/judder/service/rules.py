"""Which entries are worth a message, and when. Flapping makes one message, since its entries are one incident."""

from collections.abc import Callable

from judder.service import wording
from judder.service.records import PROBLEMS, Entry, Incident, Kind, Machine
from judder.service.store import Store

AT_ONCE = {"warning", "danger", "stopped", "moved"}
IMPLIED_BY = {"changed": AT_ONCE, "warning": {"danger"}}  # no news, once one of those has been told

Send = Callable[[str, str, str], None]  # is given a title, a body and a tone


class Rules:
    """`delay` is the seconds that a lesser problem must last to be told, and a recovery too.

    With `finished`, a machine's ordinary stop is told as well. `url` is the page's address, for links.
    """

    def __init__(self, store: Store, send: Send, delay: float, finished: bool, url: str) -> None:
        self._store, self._send, self._delay, self._url = store, send, delay, url
        self._kinds = {*PROBLEMS, Kind.STOP} if finished else set(PROBLEMS)
        self._incidents: dict[tuple[Machine, str], tuple[Incident, Entry]] = {}

    def restore(self, machines: dict[int, Machine]) -> None:
        for incident in self._store.load(Incident):
            [entry] = self._store.load(Entry, "id = ?", incident.entry)
            machine = machines[entry.machine or 0]
            self._incidents[machine, entry.kind] = incident, entry if entry.ended else machine.open[entry.kind]

    def observe(self, machine: Machine, entry: Entry, at: float) -> None:
        """Call it when an entry begins, gets worse or ends, with the time at which that happened."""
        if entry.kind not in self._kinds:
            return
        key = machine, entry.kind
        if key in self._incidents and self._incidents[key][1] is not entry:
            self._review(machine, *self._incidents[key], at)  # the last incident may have been over by then
        if key not in self._incidents:
            self._incidents[key] = self._store.add(Incident, entry.id, entry.at), entry
        incident, last = self._incidents[key]
        if last is not entry:
            incident.entry, incident.times = entry.id, incident.times + 1
            incident.lasted += (last.ended or at) - last.at
            self._incidents[key] = incident, entry
            self._store.save(incident)
        self._review(machine, incident, entry, at)

    def review(self, now: float) -> None:
        """Call it at least once a second."""
        for (machine, _), (incident, entry) in list(self._incidents.items()):
            self._review(machine, incident, entry, now)

    def _review(self, machine: Machine, incident: Incident, entry: Entry, now: float) -> None:
        concern = wording.concern(entry.level, entry.text) if entry.kind == Kind.ALERT else entry.kind
        is_news = not {concern, *IMPLIED_BY.get(concern, ())}.intersection(incident.told)
        has_lasted = incident.lasted + (entry.ended or now) - entry.at >= self._delay
        if is_news and (concern in AT_ONCE or has_lasted) and not _is_explained(machine, entry):
            incident.told.append(concern)
            self._store.save(incident)
            self._tell(entry, *wording.problem_message(machine, entry, incident))
        if entry.ended and (now - entry.ended >= self._delay or entry.kind == Kind.STOP):
            del self._incidents[machine, entry.kind]
            self._store.delete(incident)
            if incident.told and entry.kind != Kind.STOP and not machine.hidden:
                self._tell(entry, *wording.recovery_message(machine, entry, incident))

    def _tell(self, entry: Entry, title: str, body: str, tone: str) -> None:
        self._send(title, f"{body}\n{self._url}/entries/{entry.id}" if self._url else body, tone)


def _is_explained(machine: Machine, entry: Entry) -> bool:
    """A stop that has raised an alert is told as that, and nobody needs to hear of a machine that they have removed."""
    alert = machine.open.get(Kind.ALERT)
    return machine.hidden or (entry.kind == Kind.STOP and alert is not None and "stopped" in alert.text)
