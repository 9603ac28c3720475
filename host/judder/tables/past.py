"""Scoring each reading against the ones before it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from judder.detectors.hbos_bins import Floats, growth
from judder.tables.events import Mask, block_peaks, excursions, few_enough, is_random_walk, thinned
from judder.tables.series import Rows, runs

FEWEST_READINGS = 50
_CLEARLY = 8.0  # a score that ordinary readings do not reach


@dataclass(frozen=True)
class Band:
    """The usual range of something. Outside it the score rises by 1 for each `tail`, as outside a histogram."""

    low: float
    high: float
    tail: float

    def score(self, values: Floats) -> Floats:
        scores = np.zeros(len(values))
        outside = np.flatnonzero((values < self.low) | (values > self.high))
        scores[outside] = growth(np.maximum(self.low - values[outside], values[outside] - self.high), self.tail)
        return scores


class Trace:
    """One column's readings in time order, none missing, and their running medians."""

    def __init__(self, values: Floats, stretch: Rows) -> None:
        self.values = values
        self.fresh = np.diff(stretch, prepend=-1) != 0
        self.median = _running_median(values)

    @cached_property
    def level(self) -> Floats:
        """The median of the 25 readings around each, which keeps the edges of an event where they are."""
        mirrored = np.concatenate([self.median[4:], self.median[:-13:-1]])
        level = _running_median(mirrored, spacing=5)[20:]
        return np.concatenate([np.full(12, level[0]), level])

    @cached_property
    def steps(self) -> Floats:
        """The running median's moves, in which a lasting jump shows (two readings late) and a spike does not."""
        return np.where(_since(self.fresh) >= 5, np.diff(self.median, prepend=0), 0)

    @cached_property
    def surprise(self) -> Floats:
        """Each reading less the median of the five before it."""
        return np.where(_since(self.fresh) >= 5, self.values - _delayed(self.median, 1), 0)

    @cached_property
    def drifts(self) -> list[tuple[int, Floats]]:
        """The median of the last 5 readings less that of the 25 before, then of 25 and 125, and so on.

        Each is (stride, values): a value for every `stride` readings, known at the last of them.
        """
        drifts = []
        stride, recent = 1, self.median
        while len(recent) >= 40:
            before = _running_median(recent[4::5])
            drifts.append((stride, recent - _held(before, 5, len(recent), delay=5)))
            stride, recent = stride * 5, before
        return drifts


@dataclass(frozen=True)
class Past:
    """How a column usually moves."""

    level: Band
    surprise: Band
    drifts: list[Band | None]
    jump: float  # a lasting step larger than this makes the past start afresh

    @classmethod
    def fit(cls, trace: Trace) -> tuple[Self, Mask]:
        """Also gives the readings that belong to a long event, and were left out."""
        moves = np.abs(np.diff(trace.values))
        resolution = float(moves[moves > 0].min()) if moves.any() else np.inf
        events = excursions(trace.level, resolution)
        level = _level_band(trace.level[~events], resolution)
        if events.any() and (
            is_random_walk(trace.values) or _often_there(trace.values[~events], trace.level[events], level)
        ):
            events[:] = False
            level = _level_band(trace.level, resolution)

        # A machine that switches on and off in most parts of the table is only doing its job.
        routine = float(np.median(block_peaks(np.abs(trace.steps), min(len(moves) // 50 + 2, 16))))
        surprise = _change_band(trace.surprise[~events], resolution, least=routine)
        jump = max(6 * 1.4826 * float(np.median(np.abs(thinned(trace.surprise)))), 2.5 * resolution)
        settled = _since(trace.fresh | events | (np.abs(trace.steps) > jump))
        drifts: list[Band | None] = []
        for stride, drift in trace.drifts:
            drift = drift[settled[stride - 1 :: stride] >= _span(stride)]
            drifts.append(_change_band(drift, resolution) if len(drift) >= 200 else None)
        return cls(level, surprise, drifts, jump), events

    def score(self, trace: Trace) -> tuple[Floats, Floats]:
        """How far each reading's level lies outside the usual one, and how unusual its change is (signed)."""
        level = self.level.score(trace.level)
        away = level > _CLEARLY / 2
        change = self.surprise.score(trace.surprise)
        # After a burst of a few readings, the ones before it are the better guide.
        odd = np.flatnonzero(change)
        change[odd] = np.minimum(
            change[odd], self.surprise.score(trace.values[odd] - trace.median[np.maximum(odd - 6, 0)])
        )
        change = np.copysign(change, trace.surprise)
        restarts = trace.fresh | (np.abs(trace.steps) > self.jump)
        # A level counts only against the readings that share it, not those just beside an event.
        level *= np.where(trace.level > self.level.high, trace.values > self.level.high, trace.values < self.level.low)
        restarts[1:] |= away[:-1] & ~away[1:]
        ends = runs(away)[1].tolist()
        for start, stop, score in self._offsets(trace):
            level[start:stop] = np.maximum(level[start:stop], score)
            ends.append(stop)
        # Coming back from an event is no news, once a reading is like the five that follow it.
        back = np.add.outer(np.array(ends, dtype=np.intp), np.arange(3)).ravel()
        back = back[back < len(change)]
        unsettled = self.surprise.score(trace.values[back] - trace.median[np.minimum(back + 5, len(change) - 1)])
        change[back] = np.clip(change[back], -unsettled, unsettled)
        settled = _since(restarts)
        for band, (stride, drift) in zip(self.drifts, trace.drifts, strict=False):
            if band and (scores := band.score(drift)).any():
                scores = _held(np.copysign(scores, drift), stride, len(change))
                higher = (np.abs(scores) > np.abs(change)) & (settled >= _span(stride) + stride)
                change[higher] = scores[higher]
        return level, change

    def _offsets(self, trace: Trace) -> list[tuple[int, int, float]]:
        """(start, stop, score) wherever the readings jump, stay there and then jump back."""
        starts = runs(np.abs(trace.steps) > self.jump)[0] - 2
        sizes = trace.median[np.minimum(starts + 6, len(trace.values) - 1)] - trace.median[starts - 1]
        scores = self.surprise.score(sizes)
        clear = scores > _CLEARLY
        starts, sizes, scores = starts[clear], sizes[clear], scores[clear]
        offsets: list[tuple[int, int, float]] = []
        for i in np.flatnonzero(np.abs(sizes[:-1] + sizes[1:]) < np.abs(sizes[:-1]) / 3):
            if not offsets or offsets[-1][1] != starts[i]:
                offsets.append((starts[i], starts[i + 1], max(scores[i], scores[i + 1])))
        share = sum(stop - start for start, stop, _ in offsets) / len(trace.values)
        return offsets if few_enough(len(offsets), share) else []


def _level_band(levels: Floats, resolution: float) -> Band:
    lowest, low, high, highest = np.quantile(thinned(levels), [0.001, 0.1, 0.9, 0.999])
    tail = max(low - lowest, highest - high) / np.log(100)
    return Band(levels.min(), levels.max(), max(tail, 0.035 * (highest - lowest), resolution / 3))


def _often_there(readings: Floats, event_levels: Floats, usual: Band) -> bool:
    """Whether single readings go where the events do all the time, so that a run of them is only chance."""
    distances = np.maximum(event_levels - usual.high, usual.low - event_levels)
    furthest = np.argmax(distances)
    return bool(np.mean(np.abs(readings - event_levels[furthest]) < distances[furthest] / 4) > 0.1)


def _change_band(changes: Floats, resolution: float, least: float = 0) -> Band:
    """The range of 99 in 100 changes, with a tail that is the longer the more often they go beyond it."""
    sizes = np.abs(changes[~excursions(changes, resolution)])
    most, nearly_all = np.quantile(thinned(sizes), [0.9, 0.99])
    limit = max(nearly_all, resolution, least)
    least_tail = limit * max(0.08, 2.5 / np.sqrt(len(sizes)))  # a limit from few changes may be too narrow
    return Band(-limit, limit, max((nearly_all - most) / np.log(10), least_tail, resolution / 3))


def _span(stride: int) -> int:
    """The readings behind a drift, at most."""
    return 35 * stride


def _since(marks: Mask) -> Rows:
    """How many readings ago the last mark was."""
    positions = np.arange(len(marks))
    return positions - np.maximum.accumulate(positions * marks)


def _delayed(values: Floats, by: int) -> Floats:
    return np.concatenate([np.full(by, values[0]), values])[: len(values)]


def _held(values: Floats, stride: int, length: int, delay: int = 0) -> Floats:
    """A value for each reading, from one that becomes known at the last of every `stride`."""
    return np.concatenate([np.full(stride - 1 + delay, values[0]), np.repeat(values, stride)])[:length]


def _running_median(values: Floats, spacing: int = 1) -> Floats:
    """The median of each value and the four before it. A sorting network is many times faster than a sort."""
    padded = np.concatenate([np.full(4 * spacing, values[0]), values])
    a, b, c, d, e = (padded[i * spacing : i * spacing + len(values)] for i in range(5))
    low = np.maximum(np.minimum(a, b), np.minimum(c, d))
    high = np.minimum(np.maximum(a, b), np.maximum(c, d))
    median: Floats = np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), e))
    return median
