"""What the history holds. Each class is a table, and each field that its constructor takes is a column."""

import json
import sqlite3
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, ClassVar, Self

from judder.board.events import Health
from judder.pipeline.verdicts import Verdict

JSON_COLUMNS = {"boots", "seqs", "evidence", "told", "delivered"}


class Kind(StrEnum):
    ALERT = "alert"
    LEVEL = "level"  # a change within an alert
    SENSOR_FAULT = "sensor fault"
    NO_MODEL = "no model"  # or one that does not suit the sensor
    OUTAGE = "outage"
    START = "start"
    STOP = "stop"
    ACTION = "action"  # what a person did
    NOTICE = "notice"


PROBLEMS = (Kind.ALERT, Kind.SENSOR_FAULT, Kind.OUTAGE, Kind.NO_MODEL)  # the most urgent first


@dataclass(eq=False)
class Record:
    table: ClassVar[str]
    id: int

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        values = dict(row)
        return cls(**values | {name: json.loads(values[name]) for name in JSON_COLUMNS & values.keys()})

    def to_row(self) -> dict[str, Any]:
        values = {column.name: getattr(self, column.name) for column in fields(self) if column.init}
        return values | {name: json.dumps(values[name]) for name in JSON_COLUMNS & values.keys()}


@dataclass(eq=False)
class Installation(Record):
    table = "service"
    session: str  # its name at the broker
    secret: str  # signs the page's cookies, together with the password
    alive: float | None = None  # when the service was last known to run


@dataclass(eq=False)
class Entry(Record):
    """Something that happened, or a condition from its beginning to its end."""

    table = "entries"
    machine: int | None  # None for the service itself
    kind: str
    at: float
    ended: float | None  # None while it lasts; equal to `at` for what takes no time
    text: str = ""  # an alert's cause at its worst, a fault's reason, or what was done
    level: str = ""  # an alert's highest
    rise: float | None = None  # dB
    velocity: float | None = None  # mm/s
    about: int | None = None  # the entry that an action or a change of level belongs to
    who: str = ""
    acknowledged: bool = False
    changes: int = 0  # of an alert's level
    evidence: dict[str, Any] | None = None  # an alert's spectra
    uptime: float | None = None  # of the board, in seconds, at a window of the alert


@dataclass(eq=False)
class Machine(Record):
    table = "machines"
    name: str  # the node's; for a board on a cable, its name from `judder configure`, or else its id
    source: str  # the port or the node that it last reported through
    first_seen: float
    seen: float
    label: str = ""  # what a person has called it on the page
    board: str = ""
    model: str = ""
    level: str = "ok"  # as it is now; or stopped or moved, during an alert with that cause
    state: str = ""  # running or stopped
    hidden: bool = False
    boots: dict[str, float] = field(default_factory=dict)  # when each of a node's last few boots began
    seqs: dict[str, int] = field(default_factory=dict)  # for each boot, the last alert message that is stored

    open: dict[str, Entry] = field(default_factory=dict, init=False)  # the entries that still last, by kind
    verdict: Verdict | None = field(default=None, init=False)  # the latest, unless the board has stopped watching
    health: Health | None = field(default=None, init=False)
    wired: bool = field(default=False, init=False)  # whether it is reporting over a cable now

    @property
    def title(self) -> str:
        """A board's id tells a person little, so one that has no name also goes by its model's."""
        model_name = self.health.model_name if self.health and self.name == self.board else ""
        return self.label or (f"{model_name} ({self.name})" if model_name not in ("", self.name) else self.name)


@dataclass(eq=False)
class Incident(Record):
    """A run of entries of one machine and kind, so close together that they are told as one."""

    table = "incidents"
    entry: int  # the latest
    began: float
    lasted: float = 0  # seconds, in the entries before the latest
    times: int = 1
    told: list[str] = field(default_factory=list)  # the concerns that a message has been sent for


@dataclass(eq=False)
class Message(Record):
    """A notification that has not reached every address yet."""

    table = "messages"
    title: str
    body: str
    tone: str  # Apprise's: info, success, warning or failure
    delivered: list[str] = field(default_factory=list)  # a hash of each address that has it
