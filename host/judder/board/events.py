"""The events that a board gives rise to, over a cable or over MQTT. Each event names its board in `source`."""

from typing import NamedTuple

from judder.about import described
from judder.pipeline.verdicts import Verdict


class Health(NamedTuple):
    """A board's condition, in the words of docs/protocol.md's status line."""

    source: str
    state: str
    sensor: str
    health: str
    rate: float  # Hz, as measured
    lost: int
    clipped: int
    model: str
    alert: bool
    reason: str = ""
    board: str = ""  # its id
    name: str = ""  # from `judder configure`
    reset: str = "unknown"  # why the board last started
    machine: str = ""  # these two as in the newest Verdict, while the board is watching
    level: str = ""
    progress: int = 0  # percent, in the states "learning" and "accepting"
    silenced: bool = False
    model_name: str = ""
    model_date: int = 0  # Unix seconds; 0 if unknown
    model_origin: str = ""  # trained, learned or accepted
    remote: str = ""  # over MQTT: "on" or "off", or empty for a node that can take no commands there
    cause: str = ""  # of an alert, over MQTT and from `judder.status`

    @property
    def watching(self) -> bool:
        """Whether the board is giving verdicts."""
        return self.state in ("monitoring", "learning", "accepting")

    @property
    def model_described(self) -> str:
        return described(self.model, self.model_name, self.model_date, self.model_origin)

    @property
    def trouble(self) -> str:
        """Why the board cannot watch its machine, and the remedy; empty if it can."""
        if self.health not in ("ok", "unknown"):
            return f"sensor fault: {self.reason or self.health}"
        if self.state == "unsuited":
            return f"unsuited model: {self.reason}"
        return (self.reason or "no model") if self.state == "no-model" else ""


class Relayed(Verdict):
    """A verdict from a source that tells of alerts itself, since it may hear of them late or more than once."""

    __slots__ = ()


class Offline(NamedTuple):
    """Nothing is known of the board until its next Health or Verdict."""

    source: str
    reason: str


class Gone(NamedTuple):
    """The board is no longer watched."""

    source: str


class AlertMessage(NamedTuple):
    """A node's word that an alert was raised, escalated or cleared. It may have waited for days on its way."""

    verdict: Verdict  # it follows the Notice as an event of its own, unless it has come already
    at: float  # when it happened, in Unix seconds
    boot: str  # with `seq`, its identity
    seq: int


class Notice(NamedTuple):
    """Something that a person should be told once."""

    source: str
    text: str
    alert: AlertMessage | None = None


class Levels(NamedTuple):
    """One axis's vibration, in dB of 1 g²."""

    overall: float  # its MAD
    bands: list[float]  # none for a model of the MAD alone


class Evidence(NamedTuple):
    """The spectrum when an alert began, beside the healthy one. It follows the alert's first Verdict."""

    source: str
    window: int  # the index of that verdict's window, which with `time` tells one alert from another
    time: float  # as in that verdict
    level: str
    cause: str
    edges: list[float]  # Hz: band b lies between edges[b] and edges[b + 1]
    now: dict[str, Levels]  # by axis
    healthy: dict[str, Levels]


Event = Verdict | Health | Offline | Gone | Notice | Evidence
