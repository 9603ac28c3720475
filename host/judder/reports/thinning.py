"""Fewer points for a browser to draw, and the same picture."""

import numpy as np
from numpy.typing import NDArray

from judder_export.arrays import Floats

Rows = NDArray[np.intp]

LINE_POINTS = 2400
MARKERS_MAX = 3000
GRIDS = ((20_000, 200), (4000, 100), (1000, 50), (200, 25))  # the coarsest cell is about the size of a marker
SPANS_MAX = 500


def envelope(values: Floats, most: int = LINE_POINTS) -> Rows:
    """Both ends, and the lowest and the highest row of each stretch, so that a line through them keeps every peak."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-len(values) // (most // 2))
    stretches = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    known = np.isfinite(stretches)
    starts = np.arange(len(stretches)) * size
    lowest = starts + np.where(known, stretches, np.inf).argmin(axis=1)
    highest = starts + np.where(known, stretches, -np.inf).argmax(axis=1)
    return np.unique(np.r_[0, lowest, highest, len(values) - 1])


def distinct_markers(x: Floats, y: Floats, weight: Floats) -> Rows:
    """All the points, or if they are too many the weightiest in each cell of a grid. A lone point always stays."""
    kept = np.argsort(-weight, kind="stable")
    for across, up in GRIDS:
        if len(kept) <= MARKERS_MAX:
            break
        cells = _cells(x, across)[kept] * up + _cells(y, up)[kept]
        kept = kept[np.sort(np.unique(cells, return_index=True)[1])]
    return np.sort(kept)


def _cells(values: Floats, count: int) -> Rows:
    return np.asarray(np.minimum((values - values.min()) / (np.ptp(values) or 1) * count, count - 1), np.intp)


def merged_spans(starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
    """The spans in order, with those that overlap joined, and the closest ones too if there are too many."""
    order = np.argsort(starts)
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    gaps = starts[1:] - ends[:-1]
    apart = gaps > (max(0, np.sort(gaps)[-SPANS_MAX]) if len(gaps) >= SPANS_MAX else 0)
    return starts[np.r_[True, apart]], ends[np.r_[apart, True]]
