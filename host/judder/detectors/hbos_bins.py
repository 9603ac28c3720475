"""The histogram of one numeric column, and the score that it gives a value."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from judder.detectors.hbos_lookup import last_at_or_below, look_up

Floats = NDArray[np.float64]

LARGEST = 1e150  # values are clipped here, so that neither a width nor an infinite reading overflows
_LINEAR_UP_TO = 100.0  # outside the bins the score grows in line with distance to about here, then as its logarithm
_WORTH_A_GRID = 2000  # values


@dataclass(frozen=True)
class Histogram:
    """Ascending bins. Most touch their neighbours; outside them the score rises by 1 for each `tail` of distance."""

    lows: Floats
    highs: Floats
    scores: Floats
    tails: Floats
    step: float = 0.0  # added for any value outside the bins

    def score(self, values: Floats) -> Floats:
        """-ln(height) for each value, and 0 for NaN."""
        if len(values) < _WORTH_A_GRID:
            return self._search(values)
        scores = look_up(values, self.lows, self.highs, self.scores)
        unsettled = np.flatnonzero(np.isnan(scores))
        scores[unsettled] = self._search(values[unsettled])
        return scores

    def _search(self, values: Floats) -> Floats:
        below = last_at_or_below(values, self.lows)
        scores = self.scores.take(below)
        (outside,) = (~((values >= self.lows[0]) & (values <= self.highs.take(below)))).nonzero()
        if len(outside):
            scores[outside] = self._score_outside(values[outside], below[outside])
        return scores

    def _score_outside(self, values: Floats, below: NDArray[np.intp]) -> Floats:
        """The lower of the scores that the bins on either side give."""
        values = np.minimum(np.maximum(values, -LARGEST), LARGEST)
        bins = np.minimum((below, below + (values > self.lows[0])), len(self.lows) - 1)
        distance = np.maximum(self.lows[bins] - values, values - self.highs[bins])
        scores = self.scores[bins] + self.step * (distance > 0) + growth(distance, self.tails[bins])
        return np.asarray(np.fmax(np.minimum(scores[0], scores[1]), 0))  # NaN becomes 0


def growth(distance: Floats, tail: Floats | float) -> Floats:
    """What lying `distance` outside the usual range adds to a score."""
    return _LINEAR_UP_TO * np.log1p(distance / np.maximum(tail, 1 / LARGEST) / _LINEAR_UP_TO)


def fit_histograms(columns: dict[int, Floats], bins: int | None, equal_width: bool) -> dict[int, Histogram]:
    """The histogram of the finite values in each sorted column, in about sqrt(N) bins unless told."""
    histograms = {}
    # Columns with the same cuts are fitted together, since in a short table each NumPy call costs more than its work.
    by_cuts: dict[bytes, dict[int, Floats]] = {}
    for key, ordered in columns.items():
        if not -LARGEST <= ordered[0] <= ordered[-1] <= LARGEST:
            ordered = ordered[np.isfinite(ordered)].clip(-LARGEST, LARGEST)
        if len(ordered) == 0:
            histograms[key] = _constant(0, 1)
        elif ordered[-1] - ordered[0] < 1 / LARGEST:
            histograms[key] = _constant(ordered[0], len(ordered))
        elif equal_width:
            histograms[key] = _equal_width(ordered, bin_count(len(ordered), bins))
        else:
            by_cuts.setdefault(_cuts(ordered, bin_count(len(ordered), bins)).tobytes(), {})[key] = ordered
    for cuts, alike in by_cuts.items():
        histograms.update(zip(alike, _equal_count([*alike.values()], np.frombuffer(cuts, np.intp), bins), strict=True))
    return histograms


def bin_count(rows: int, bins: int | None) -> int:
    return min(bins or max(round(math.sqrt(rows)), 2), rows)


def unseen_score(commonest: float) -> float:
    """The score of what never occurred, counted as half an occurrence."""
    return math.log(2 * commonest)


def _constant(value: float, rows: int) -> Histogram:
    # With no spread to measure distance by, a hundredth of the value stands in.
    edge = np.array([value])
    return Histogram(
        edge,
        edge,
        np.zeros(1),
        np.array([max(abs(value) / 100, 1 / LARGEST) if value else 0.01]),
        step=unseen_score(rows),
    )


def _equal_width(ordered: Floats, bins: int) -> Histogram:
    width = (ordered[-1] - ordered[0]) / bins
    edges = np.linspace(ordered[0], ordered[-1], bins + 1)
    edges[1:-1] -= width * 1e-7  # a value on an edge stays on its side through the rounding of a change of units
    counts = np.diff(np.searchsorted(ordered, edges[:-1]), append=len(ordered))
    scores = np.log(counts.max() / np.maximum(counts, 0.5))
    return Histogram(edges[:-1], edges[1:], scores, np.full(bins, width))


def _equal_count(columns: list[Floats], cuts: NDArray[np.intp], bins: int | None) -> list[Histogram]:
    """The arrays here are bins x columns."""
    rows, starts, ends = len(columns[0]), cuts[:-1], cuts[1:] - 1
    places = np.array([starts, (starts + ends) // 2, ends])
    firsts, medians, lasts = np.stack([ordered.take(places) for ordered in columns], axis=-1)
    # Bins meet halfway between their values. Between adjacent floats that may round down onto the bin below.
    meetings = np.maximum((lasts[:-1] + firsts[1:]) / 2, np.nextafter(lasts[:-1], np.inf))
    edges = np.concatenate([firsts[:1], meetings, lasts[-1:]])
    lows, highs = edges[:-1].copy(), edges[1:]
    widths = highs - lows
    # The outer bins count as extending as far past their values as they do on their inner side.
    widths[0] += highs[0] - lasts[0]
    widths[-1] += firsts[-1] - lows[-1]
    # A bin of one repeated value has no width of its own; the luck of a close neighbour must not make it tower.
    spacing = np.maximum((medians[1:] - medians[:-1]) / 4, 1 / LARGEST)
    widths = np.maximum(widths, _least_of_both_sides(spacing))

    # The floor is about a quarter of a standard deviation, however far apart the column's modes lie.
    tails = np.maximum(widths, np.sort(widths, axis=0)[(len(widths) - 1) // 2] * len(widths) / 12)
    tails = _least_of_both_sides(np.minimum(tails[:-1], tails[1:]))
    # A bin stops at its last value within this radius, past which an exponential tail holds less than one value.
    # Otherwise a wild reading, or the gap between two modes, would make a bin of ordinary values look rare.
    radius = (math.log(rows / bin_count(rows, bins)) + 1) * tails
    least, most = medians - radius, medians + radius
    too_low, too_high = lows < least, highs > most
    for row, column in zip(*too_low.nonzero(), strict=True):
        lows[row, column] = columns[column][columns[column].searchsorted(least[row, column])]
    for row, column in zip(*too_high.nonzero(), strict=True):
        highs[row, column] = columns[column][columns[column].searchsorted(most[row, column], "right") - 1]
    widths = np.where(too_low | too_high, np.maximum(highs - lows, tails), widths)
    heights = (cuts[1:] - cuts[:-1])[:, None] / widths
    scores = np.log(heights.max(axis=0)) - np.log(heights)
    return [Histogram(*arrays) for arrays in np.array([lows, highs, scores, tails]).transpose(2, 0, 1).copy()]


def _least_of_both_sides(between: Floats) -> Floats:
    """For each bin, the lesser of the values that it shares with its neighbours. An outer bin has only one."""
    padded = np.concatenate([between[:1], between, between[-1:]])
    return np.asarray(np.minimum(padded[:-1], padded[1:]))


@lru_cache(8)  # a table's columns are equally long
def _even_cuts(rows: int, bins: int) -> NDArray[np.intp]:
    return np.round(np.arange(bins + 1) * rows / bins).astype(np.intp)


def _cuts(ordered: Floats, bins: int) -> NDArray[np.intp]:
    """Where each bin starts, then the end. Equal values stay together, and a bin's worth of them stand alone."""
    rows = len(ordered)
    wanted = _even_cuts(rows, bins)
    values = ordered.take(wanted, mode="clip")
    first, after = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    if not np.count_nonzero(after - first > 1):
        return wanted
    alone = after - first >= rows / bins
    nearest = np.where(wanted - first < after - wanted, first, after)
    return np.unique(np.concatenate([nearest, first[alone], after[alone]]))
