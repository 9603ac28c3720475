"""A scored recording as the pages see it: its clock, its gaps, its stops and its alerts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from judder.assessment import runs_of
from judder.naming import short_names
from judder.pipeline import constants
from judder.pipeline.causes import MACHINE_STOPPED, SENSOR_MOVED
from judder.pipeline.machine import CHANGING, STOPPED
from judder.pipeline.scoring import Scores
from judder.pipeline.verdicts import LEVELS
from judder.reports.thinning import Mask, Rows
from judder_export.arrays import Floats

DAY = 86_400  # seconds
GAP = 1.5  # windows from one to the next, beyond which samples are missing between them
RAISED_BY = {  # what raised an alert, by the first of these that its cause holds
    MACHINE_STOPPED: "a stop that was not learned",
    SENSOR_MOVED: "the direction of gravity",
    "velocity": "your limit on velocity",
    "in bursts": "loud events that keep coming",
    "impacts": "repeated impacts",
    "overall": "a sudden rise in loudness",
    "on average": "the recent windows together",
    "": "anomalous windows",
}


@dataclass(frozen=True)
class Stream:
    name: str
    scores: Scores
    window_seconds: float

    @property
    def seconds(self) -> float:
        """The time that was scored, which leaves out gaps."""
        return len(self.scores) * self.window_seconds

    @cached_property
    def dated(self) -> bool:
        return bool(np.isfinite(self.scores.date).all())

    @property
    def times(self) -> Floats:
        """Of each window's first sample, in seconds: since 1970 if the files have dates, or else from the start."""
        return self.scores.date if self.dated else self.scores.time

    @cached_property
    def follows(self) -> Mask:
        """Whether each window starts where the one before ends."""
        steps = np.diff(self.times, prepend=np.inf)
        return (steps > 0) & (steps < GAP * self.window_seconds)

    @cached_property
    def stopped(self) -> Mask:
        return np.asarray(self.scores.machine == STOPPED)

    @cached_property
    def changing(self) -> Mask:
        return np.asarray(self.scores.machine == CHANGING)

    @cached_property
    def steady(self) -> Mask:
        """Whether the machine ran at one speed in each window, and in those before it that the evidence averages."""
        unsteady = np.convolve(self.stopped | self.changing, np.ones(constants.AVERAGED))
        return np.asarray(unsteady[: len(self.scores)] == 0)

    def seconds_of(self, windows: Mask) -> float:
        return float(windows.sum() * self.window_seconds)

    @cached_property
    def levels(self) -> Rows:
        """Each window's, as a place in LEVELS."""
        return np.asarray(np.argmax([self.scores.level == level for level in LEVELS], axis=0))

    @cached_property
    def alerts(self) -> list["Alert"]:
        return [Alert(self, rows) for rows in runs_of(self.scores.alert)]

    @property
    def worst_alert(self) -> "Alert":
        return max(self.alerts, key=lambda alert: alert.rank)

    @property
    def level(self) -> str:
        """The worst."""
        return LEVELS[self.levels.max()]

    @cached_property
    def judged(self) -> Mask:
        """All windows but those of a stop that is no alert, in which no fault can show."""
        return np.asarray(self.scores.alert | ~self.stopped)

    @property
    def share_in_alert(self) -> float:
        """Of the windows that are `judged`."""
        return float(self.scores.alert.sum() / max(self.judged.sum(), 1))

    @cached_property
    def lasts_days(self) -> bool:
        return bool(self.scores.time.max() + self.window_seconds >= DAY)

    def clock(self, seconds: float) -> str:
        """One of `times` as the chart's axis shows it, to the nearest tenth of a second."""
        full_seconds, tenths = divmod(round(seconds * 10), 10)
        moment = datetime(1970, 1, 1) + timedelta(seconds=full_seconds)
        day = f"{moment:%Y-%m-%d} " if self.dated else f"day {moment.timetuple().tm_yday} "
        return f"{day if self.dated or self.lasts_days else ''}{moment:%H:%M:%S}.{tenths}"


@dataclass(frozen=True)
class Alert:
    stream: Stream
    rows: slice  # of the stream's windows

    @property
    def start(self) -> str:
        return self.stream.clock(self.stream.times[self.rows.start])

    @property
    def end(self) -> str:
        return self.stream.clock(self.stream.times[self.rows.stop - 1] + self.stream.window_seconds)

    @property
    def ended(self) -> bool:
        return bool(self.rows.stop < len(self.stream.scores))

    @property
    def ended_by_stop(self) -> bool:
        return self.ended and bool(self.stream.stopped[self.rows.stop])

    @property
    def cleared(self) -> bool:
        """Whether the machine ran again after it. A stop ends an alert, but mends nothing."""
        return not self.stream.stopped[self.rows.stop :].all()

    @property
    def seconds(self) -> float:
        """The time that was recorded while it was on, which leaves out gaps."""
        return float((self.rows.stop - self.rows.start) * self.stream.window_seconds)

    @cached_property
    def worst_row(self) -> int:
        """The window of the highest level and, among those, of the highest rise or else score."""
        scores, rows = self.stream.scores, self.rows
        keys = scores.score[rows], np.nan_to_num(scores.rise[rows]), self.stream.levels[rows]
        return int(rows.start + np.lexsort(keys)[-1])

    @property
    def rank(self) -> tuple[int, float, float]:
        """Higher for a worse alert."""
        return self.stream.levels[self.worst_row], np.nan_to_num(self.highest("rise")), self.highest("score")

    @property
    def level(self) -> str:
        """The worst."""
        return LEVELS[self.stream.levels[self.worst_row]]

    @property
    def level_reached(self) -> str:
        """When it first had its worst level."""
        return self.stream.clock(self.stream.times[self.rows][self.stream.levels[self.rows].argmax()])

    def highest(self, column: str) -> float:
        """Of a column of the scores; NaN if the model does not give it."""
        return float(getattr(self.stream.scores, column)[self.rows].max())

    @property
    def severity(self) -> str:
        """Such as "level warning, with a rise of 11 dB"."""
        rise = self.highest("rise")
        return f"level {self.level}, with a rise of {rise:.0f} dB" if rise >= 1 else f"level {self.level}"

    @property
    def first_cause(self) -> str:
        return str(self.stream.scores.cause[self.rows.start])

    @property
    def worst_cause(self) -> str:
        return str(self.stream.scores.cause[self.worst_row])

    @property
    def raised_by(self) -> str:
        return next(what for words, what in RAISED_BY.items() if words in self.first_cause)


def worst_first(streams: Sequence[Stream], faulty: bool = False) -> list[Stream]:
    """By level, and then by the time in alert. Of streams that are known to be `faulty`, the least in alert."""
    if faulty:
        return sorted(streams, key=lambda one: (one.share_in_alert, one.scores.score.max()))
    return sorted(streams, key=lambda one: (one.levels.max(), one.share_in_alert, one.scores.score.max()), reverse=True)


def figure(value: float, decimals: int = 1) -> str:
    """A table's cell for a rise or a velocity, which some models do not give."""
    return "" if np.isnan(value) else f"{value:,.{decimals}f}"


def streams_of(scored: Sequence[tuple[str, Scores]], window_seconds: float) -> list[Stream]:
    """Each path's scores, under a name that is short and tells it from the others."""
    names = short_names([path for path, _ in scored])
    return [Stream(name, scores, window_seconds) for name, (_, scores) in zip(names, scored, strict=True)]
