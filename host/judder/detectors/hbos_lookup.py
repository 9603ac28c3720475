"""Looking up many values in a histogram's bins, several times faster than a binary search can."""

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

_CELLS_PER_BIN = 128
_FEW_EDGES = 50  # comparing values with each of so many is faster than a search, whose branches are mispredicted
_BLOCK = 1 << 15  # values; so many stay in the cache from one step to the next


def last_at_or_below(values: _Floats, edges: _Floats) -> NDArray[np.intp]:
    """For each value, the position of the last of the ascending edges that is not above it, or 0 if all are."""
    if len(edges) > _FEW_EDGES:
        return edges[1:].searchsorted(values, "right")
    passed = edges[1:, None] <= values
    return np.asarray(np.add.reduce(passed.view(np.uint8), dtype=np.uint8), dtype=np.intp)


def look_up(values: _Floats, lows: _Floats, highs: _Floats, scores: _Floats) -> _Floats:
    """The score of each value's bin, from a fine grid. NaN where a value's cell is not wholly within one bin."""
    outer = len(lows) // 200  # these few bins may span most of the range, so the grid does without them
    low, high = lows[outer], highs[-1 - outer]
    # A cell is the leading bits of a value's distance from an origin under the bins. Those rise as a logarithm does,
    # so a column with a long upper tail gets its finest cells where its bins are narrowest.
    middle = (lows[len(lows) // 2] - low) / (high - low or 1)  # as a share of the range
    origin = low - (high - low) * max(2 * middle**2, 1e-12)
    first, last = (np.array([low, high]) - origin).view(np.int64).tolist()
    shift = ((last - first) // min(len(values), _CELLS_PER_BIN * len(lows))).bit_length()

    def cells(values: _Floats) -> NDArray[np.int64]:
        bits: NDArray[np.int64] = (values - origin).view(np.int64)
        bits >>= shift
        bits -= first >> shift
        return bits

    edges, entries = np.empty(2 * len(lows)), np.full(2 * len(lows), np.nan)  # for each bin, and the gap after it
    edges[::2], edges[1::2], entries[::2] = lows, highs, scores
    borders = cells(edges.clip(low, high))
    grid = entries.repeat(np.append(borders[1:], borders[-1] + 1) - borders)
    grid[borders] = np.nan  # these include the first and last cell, where NaN and all beyond the grid land
    found = np.empty(len(values))
    with np.errstate(over="ignore"):
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            grid.take(cells(values[block]), mode="clip", out=found[block])
    return found
