"""The histogram of one numeric column, and the score that it gives a value."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LARGEST = 1e150  # values are clipped here, so that neither a width nor an infinite reading overflows
_LINEAR_UP_TO = 100.0  # outside the bins the score grows in line with distance to about here, then as its logarithm
_WORTH_A_GRID = 2000  # values
_CELLS_PER_BIN = 128
_BLOCK = 1 << 15  # values; so many stay in the cache from one step to the next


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
        outer = len(self.lows) // 200  # these few bins may span most of the range; the grid does without them
        low, high = self.lows[outer], self.highs[-1 - outer]
        if len(values) < _WORTH_A_GRID or high - low < 1 / LARGEST:
            return self._search(values)

        # A binary search is slow, so a fine grid answers for every cell that lies wholly within one bin.
        size = min(len(values), _CELLS_PER_BIN * len(self.lows))
        cells = _cell_finder(low, self.lows[len(self.lows) // 2], high, size)
        borders = cells(np.clip(np.column_stack([self.lows, self.highs]).ravel(), low, high))
        lengths = np.diff(borders, append=borders[-1] + 1)
        grid = np.repeat(np.column_stack([self.scores, np.full(len(self.lows), np.nan)]), lengths)
        grid[borders] = np.nan  # these include the first and last cell, where NaN and all beyond the grid land
        scores = np.empty(len(values))
        with np.errstate(over="ignore"):
            for start in range(0, len(values), _BLOCK):
                block = slice(start, start + _BLOCK)
                grid.take(cells(values[block]), mode="clip", out=scores[block])
        unsettled = np.flatnonzero(np.isnan(scores))
        scores[unsettled] = self._search(values[unsettled])
        return scores

    def _search(self, values: Floats) -> Floats:
        values = values.clip(-LARGEST, LARGEST)
        below = self.lows[1:].searchsorted(values, "right")
        scores = self.scores[below]
        (outside,) = ((values < self.lows[0]) | (values > self.highs[below])).nonzero()
        if len(outside):
            strays, below = values[outside], below[outside]
            above = np.where(strays < self.lows[0], 0, np.minimum(below + 1, len(self.lows) - 1))
            scores[outside] = np.minimum(self._from_bin(below, strays), self._from_bin(above, strays))
        scores[np.isnan(values)] = 0
        return scores

    def _from_bin(self, bins: NDArray[np.intp], values: Floats) -> Floats:
        distance = np.maximum(self.lows[bins] - values, values - self.highs[bins])
        return self.scores[bins] + self.step + growth(distance, self.tails[bins])


def _cell_finder(low: float, middle: float, high: float, size: int) -> Callable[[Floats], NDArray[np.int64]]:
    """Numbers about `size` cells in ascending order, from 0 at `low`. A column with a long upper tail gets them finest
    at its lower end: the bits of a positive float rise as its logarithm does.
    """
    span, half = high - low, middle - low
    lift = min(max(half * (half / (span - 2 * half)), span * 1e-12), span) if 2 * half < span else span
    origin = low - lift
    first, last = (np.array([low, high]) - origin).view(np.int64).tolist()
    shift = ((last - first) // size).bit_length()

    def cells(values: Floats) -> NDArray[np.int64]:
        bits = (values - origin).view(np.int64)
        bits >>= shift
        bits -= first >> shift
        return bits

    return cells


def growth(distance: Floats, tail: Floats | float) -> Floats:
    """What lying `distance` outside the usual range adds to a score."""
    return _LINEAR_UP_TO * np.log1p(distance / np.maximum(tail, 1 / LARGEST) / _LINEAR_UP_TO)


def fit_histogram(ordered: Floats, bins: int | None, equal_width: bool) -> Histogram:
    """The histogram of the finite ones among sorted values, in about sqrt(N) bins unless told."""
    ordered = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    if len(ordered) == 0:
        return _constant(0, 1)
    if max(-ordered[0], ordered[-1]) > LARGEST:
        ordered = np.clip(ordered, -LARGEST, LARGEST)
    if ordered[-1] - ordered[0] < 1 / LARGEST:
        return _constant(ordered[0], len(ordered))
    count = bin_count(len(ordered), bins)
    return _equal_width(ordered, count) if equal_width else _equal_count(ordered, count)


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


def _equal_count(ordered: Floats, bins: int) -> Histogram:
    size = len(ordered) / bins
    cuts = _cuts(ordered, bins)
    counts = np.diff(cuts).astype(np.float64)
    edges = np.concatenate([ordered[:1], (ordered[cuts[1:-1] - 1] + ordered[cuts[1:-1]]) / 2, ordered[-1:]])
    # Between adjacent floats the midpoint may round down onto the bin below.
    edges[1:-1] = np.maximum(edges[1:-1], np.nextafter(ordered[cuts[1:-1] - 1], np.inf))
    widths = _widths(ordered, cuts, edges)
    # A twelfth of the column's typical extent is a quarter of a standard deviation, however far apart its modes lie.
    tails = np.maximum(widths, len(ordered) * _weighted_median(widths / counts, counts) / 12)
    beside = np.concatenate([[np.inf], tails, [np.inf]])
    reach = math.log(size) + 2  # in tails: past this, an exponential tail holds a small fraction of one value
    stretched = widths > reach * np.minimum(beside[:-2], beside[2:])
    tails = np.minimum(tails, np.minimum(beside[:-2], beside[2:]))

    lows, highs, heights = edges[:-1], edges[1:], counts / widths
    if stretched.any():
        parts = [np.column_stack([lows, highs, heights, tails])[~stretched]]
        for i in np.flatnonzero(stretched):
            sides = [(beside[i + 1 + by], widths[i + by]) if 0 <= i + by < len(widths) else None for by in (-1, 1)]
            parts += _trim(ordered[cuts[i] : cuts[i + 1]], edges[i], edges[i + 1], sides, reach, size)
        table = np.vstack(parts)
        lows, highs, heights, tails = np.ascontiguousarray(table[np.lexsort((table[:, 1], table[:, 0]))].T)
    return Histogram(lows, highs, np.log(heights.max()) - np.log(heights), tails)


def _cuts(ordered: Floats, bins: int) -> NDArray[np.intp]:
    """Where each bin starts, then the end. Equal values stay together, and a bin's worth of them stand alone."""
    rows = len(ordered)
    wanted = np.round(np.arange(bins + 1) * rows / bins).astype(np.intp)
    values = ordered[np.minimum(wanted, rows - 1)]
    first, after = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    if (after - first == 1).all():
        return wanted
    heavy = after - first >= rows / bins
    nearest = np.where(wanted - first < after - wanted, first, after)
    return np.unique(np.concatenate([nearest, first[heavy], after[heavy]]))


def _widths(ordered: Floats, cuts: NDArray[np.intp], edges: Floats) -> Floats:
    widths = np.diff(edges)
    if len(widths) > 1:  # the outer bins reach as far past their values as they do on their inner side
        widths[0] += edges[1] - ordered[cuts[1] - 1]
        widths[-1] += ordered[cuts[-2]] - edges[-2]
    # A bin of one repeated value has no width of its own; the luck of a close neighbour must not make it tower.
    tied = ordered[cuts[:-1]] == ordered[cuts[1:] - 1]
    if tied.any():
        steps = np.diff(ordered[(cuts[:-1] + cuts[1:] - 1) // 2], prepend=-np.inf, append=np.inf)
        widths[tied] = np.maximum(widths, np.minimum(steps[:-1], steps[1:]) / 4)[tied]
    return np.maximum(widths, 1 / LARGEST)


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] / 2)]])


def _trim(
    values: Floats, low: float, high: float, sides: list[tuple[float, float] | None], reach: float, size: float
) -> list[Floats]:
    """What is left of a bin that spans an empty stretch: the values within reach of either neighbour.

    Otherwise one wild reading, or the gap between two modes, would make a whole bin of ordinary values look rare.
    `sides` holds the (tail, width) of the bins below and above. Each part is (low, high, height, tail).
    """
    parts = []
    claims = [(side, edge) for side, edge in zip(sides, (low, high), strict=True) if side]
    for (tail, neighbour_width), edge in sorted(claims):
        near = np.abs(values - edge) <= reach * tail
        kept, values = values[near], values[~near]
        if len(kept):
            far = kept[-1] if edge == low else kept[0]
            distinct = len(np.unique(kept))
            width = abs(far - edge) * distinct / (distinct - 0.5)
            width = max(width, neighbour_width * min(len(kept) / size, 1))  # a few values cannot outdo a full bin
            parts.append(np.array([min(edge, far), max(edge, far), len(kept) / width, tail]))
    return parts
