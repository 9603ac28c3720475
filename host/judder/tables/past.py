"""Scoring each reading against the ones before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from judder.detectors.hbos_bins import LARGEST, Floats, growth
from judder.tables.events import Baseline, are_events
from judder.tables.robust import Mask, block_maxima, quantiles, robust_sigma, running_median, sampled
from judder.tables.series import Rows, runs

_CLEAR = 8.0  # a score that ordinary changes do not come to
_BLOCKS = 16  # equal parts of a series, for telling what happens throughout it from what happens once


class Trace:
    """One column's readings in time order, none missing, and how they change over each time scale."""

    def __init__(self, values: Floats, segment: Rows) -> None:
        self.values = values
        self.starts = np.diff(segment, prepend=-1) != 0  # the first reading, and each one after a pause
        self.medians = running_median(values)  # of 5 readings
        self.levels = running_median(self.medians, spacing=5)  # of 25
        # A lasting jump shows in these at the reading that makes it, and a spike does not.
        self.steps = np.diff(self.medians, prepend=self.medians[0]) * ~self.starts
        # Each reading less the median of the 5 before; then the last 5 less the 25 before; 25 and 125; and so on.
        # Beside each is the number of earlier readings that it draws on.
        self.changes = [(5, values - _delayed(self.medians, 3))]
        stride, recent = 1, _delayed(self.medians, 2)
        while len(recent) >= 200:
            before = _delayed(running_median(recent[4::5]), 2)
            change = recent - _delayed(before.repeat(5), 9, len(recent))
            self.changes.append((35 * stride, _delayed(change.repeat(stride), stride - 1, len(values))))
            stride, recent = 5 * stride, before


@dataclass(frozen=True)
class Limit:
    """The usual size of a change. Beyond it the score rises by 1 for each `tail`, as it does outside a histogram."""

    size: float
    tail: float

    @classmethod
    def fit(cls, changes: Floats, least: float, resolution: float) -> Self:
        """From the 99th percentile, leaving out the eighth of the series in which it changes most."""
        blocks = np.array_split(np.abs(changes), _BLOCKS)
        sizes = np.concatenate(sorted(blocks, key=np.ndarray.max)[: _BLOCKS * 7 // 8])
        most, nearly_all = quantiles(sizes, 0.9, 0.99)
        size = max(nearly_all, least, resolution)
        least_tail = size * max(0.08, 2.5 / np.sqrt(len(sizes)))  # a limit from few changes may be too narrow
        return cls(size, max((nearly_all - most) / np.log(10), least_tail, resolution / 3))

    def score(self, changes: Floats) -> Floats:
        """With the sign of the change."""
        scores = np.zeros(len(changes))
        beyond = np.flatnonzero(np.abs(changes) > self.size)
        scores[beyond] = np.copysign(growth(np.abs(changes[beyond]) - self.size, self.tail), changes[beyond])
        return scores


@dataclass(frozen=True)
class Past:
    """How a column usually moves."""

    baseline: Baseline | None
    limits: list[Limit]  # for as many of `Trace.changes` as had enough undisturbed readings to fit on
    jump: float  # after a lasting step larger than this, the slower changes start afresh

    @classmethod
    def fit(cls, trace: Trace, columns: int) -> tuple[Self, Mask]:
        """Also gives the readings that belong to an excursion from the baseline, and were left out."""
        moves = np.abs(np.diff(trace.values))
        moves = sampled(moves[moves > 1 / LARGEST])
        resolution = float(np.sort(moves)[(len(moves) - 1) // 4]) if len(moves) else np.inf  # a coarse sensor's step
        baseline = Baseline.fit(trace.values, trace.levels, resolution, columns)
        away = baseline.excursions(trace.levels) if baseline else np.zeros(len(trace.values), bool)

        # A machine that switches on and off in most parts of the table is only doing its job. There are five parts or
        # more, so that the two jumps of a single event are never in most of them.
        parts = min(max(len(away) // 50 + 2, 5), _BLOCKS)
        (routine,) = quantiles(block_maxima(np.abs(trace.steps), parts), 0.5)
        (_, fastest), *slower = trace.changes
        limits = [Limit.fit(fastest[~away], routine, resolution)]
        jump = max(6 * robust_sigma(fastest), 2.5 * resolution)
        undisturbed = _since(trace.starts | away | (np.abs(trace.steps) > jump))
        for span, changes in slower:
            usable = changes[undisturbed >= span]
            if len(usable) < 6 * span:
                break
            limits.append(Limit.fit(usable, 0, resolution))
        return cls(baseline, limits, jump), away

    def score(self, trace: Trace) -> tuple[Floats, Floats]:
        """How far each reading's level is from the usual one, and how unusual its change is, with the change's sign."""
        jumps = np.abs(trace.steps) > self.jump
        level = self._offsets(trace, jumps)
        restarts = trace.starts | _ends(level > 0)  # coming back from an event is not another one
        if baseline := self.baseline:
            away = baseline.excursions(trace.levels)
            restarts |= _ends(away)
            # The reading has to share the level, or those just beside an event would count too.
            own, shared = ((values[away] - baseline.centre) / baseline.sigma for values in (trace.values, trace.levels))
            sigmas = np.clip(own * np.sign(shared), 0, np.abs(shared))
            level[away] = np.maximum(level[away], growth(np.minimum(sigmas, 1e100) ** 2 / 2, 1))  # as a normal density

        # A reading with too little past is compared with the 5 that follow it.
        (span, fastest), *slower = trace.changes
        early, fastest = np.flatnonzero(_since(restarts) < span), fastest.copy()
        fastest[early] = trace.medians[np.minimum(early + 3, len(level) - 1)] - trace.values[early]
        change, undisturbed = self.limits[0].score(fastest), _since(restarts | jumps)
        for limit, (span, changes) in zip(self.limits[1:], slower, strict=False):
            scores = limit.score(changes) * (undisturbed >= span)
            change = np.where(np.abs(scores) > np.abs(change), scores, change)
        return level, change

    def _offsets(self, trace: Trace, jumps: Mask) -> Floats:
        """Wherever the readings jump, stay there and then jump back, the score of the jump."""
        starts, stops = runs(jumps)
        sizes = trace.medians[np.minimum(stops + 1, len(jumps) - 1)] - trace.medians[starts - 1]
        scores = np.abs(self.limits[0].score(sizes))
        clear = scores > _CLEAR
        starts, sizes, scores = starts[clear], sizes[clear], scores[clear]
        level = np.zeros(len(jumps))
        for i in np.flatnonzero(np.abs(sizes[:-1] + sizes[1:]) < np.abs(sizes[:-1]) / 3):
            if not level[starts[i] - 1]:  # or this jump is itself the way back
                level[starts[i] : starts[i + 1]] = max(scores[i], scores[i + 1])
        return level if are_events(level > 0) else np.zeros(len(jumps))


def _ends(events: Mask) -> Mask:
    """The first reading after each event."""
    return np.concatenate([[False], events[:-1] & ~events[1:]])


def _since(marks: Mask) -> Rows:
    """How many readings ago the last mark was."""
    positions = np.arange(len(marks))
    return positions - np.maximum.accumulate(positions * marks)


def _delayed(values: Floats, by: int, length: int | None = None) -> Floats:
    return np.concatenate([np.full(by, values[0]), values])[: length or len(values)]
