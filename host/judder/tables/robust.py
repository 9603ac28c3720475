"""Statistics that a few wild readings cannot shift."""

import numpy as np
from numpy.typing import NDArray

from judder.detectors.hbos_bins import Floats

Mask = NDArray[np.bool_]

_SAMPLE = 50_000


def sampled(values: Floats) -> Floats:
    """Enough of the values for a quantile. The same ones are drawn each time, and follow no period."""
    if len(values) <= 2 * _SAMPLE:
        return values
    return values[(np.arange(_SAMPLE) * 0.6180339887498949 % 1 * len(values)).astype(np.intp)]


def quantiles(values: Floats, *shares: float) -> list[float]:
    """As np.quantile, whose fixed cost is a sixth of the time that a table of many short series takes."""
    ordered = np.sort(sampled(values))
    places = np.arange(len(ordered))
    return [float(value) for value in np.interp(np.multiply(shares, places[-1]), places, ordered)]


def robust_sigma(deviations: Floats) -> float:
    """The standard deviation about 0, by the median absolute deviation."""
    return 1.4826 * quantiles(np.abs(sampled(deviations)), 0.5)[0]


def block_maxima(values: Floats, blocks: int) -> Floats:
    """The highest value in each of so many equal parts of a series."""
    return np.asarray(np.maximum.reduceat(values, np.arange(blocks) * len(values) // blocks))


def running_median(values: Floats, spacing: int = 1) -> Floats:
    """The median of each value and two on either side. A sorting network is many times faster than a sort."""
    padded = np.pad(values, 2 * spacing, "reflect")
    a, b, c, d, e = (padded[i * spacing : i * spacing + len(values)] for i in range(5))
    low = np.maximum(np.minimum(a, b), np.minimum(c, d))
    high = np.minimum(np.maximum(a, b), np.maximum(c, d))
    median: Floats = np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), e))
    return median
