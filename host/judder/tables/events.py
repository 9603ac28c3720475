"""Finding what to keep out of the fit. An event long enough to fill bins of its own would otherwise look common."""

import math

import numpy as np
from numpy.typing import NDArray

from judder.detectors.hbos_bins import Floats
from judder.tables.series import runs

Mask = NDArray[np.bool_]

_NEAR, _FAR = 3.01, 6.01  # in robust standard deviations; off whole numbers, so that rounding decides nothing
_MOST_EVENTS = 4  # what happens more often is how the process works
_SMALL_SHARE, _LONGEST = 0.06, 0.35  # of the rows
_FEWEST_ROWS = 50
_GULF = 1.51  # in ranges of the other values
_SAMPLE = 50_000


def few_enough(events: int, share: float) -> bool:
    """Whether so many departures, covering this share of the rows, are events and not a second way of running."""
    return share <= _SMALL_SHARE or (events <= _MOST_EVENTS and share <= 0.2) or (events == 1 and share <= _LONGEST)


def thinned(values: Floats) -> Floats:
    """Enough of the values for a quantile. The same ones are drawn each time, and follow no period."""
    if len(values) <= 2 * _SAMPLE:
        return values
    return values[(np.arange(_SAMPLE) * 0.6180339887498949 % 1 * len(values)).astype(np.intp)]


def excursions(values: Floats, resolution: float) -> Mask:
    """The few stretches in which a series goes far from where it spends the rest of its time."""
    found = _far_from_median(values, resolution)
    for side in (values, -values) if len(values) >= 10 * _FEWEST_ROWS else ():
        found |= _one_departure(side, resolution)
    return found if found.mean() <= _LONGEST else np.zeros_like(found)


def is_random_walk(values: Floats) -> bool:
    """Whether a series wanders, and goes no further than its own steps would take it. Then no place is its home."""
    longest = max(len(values) // 20, 9)
    lags = (1, math.isqrt(longest), longest)
    paces = [1.4826 * np.median(np.abs(thinned(values[lag:] - values[:-lag]))) / math.sqrt(lag) for lag in lags]
    return bool(max(paces) < 2 * min(paces) and np.ptp(values) < 3.5 * paces[0] * math.sqrt(len(values)))


def _far_from_median(values: Floats, resolution: float) -> Mask:
    found = np.zeros(len(values), dtype=bool)
    distance = np.abs(_standardised(values, resolution / 2))
    if distance.max() > _FAR:
        starts, stops = runs(distance > _NEAR)
        far = np.maximum.reduceat(distance, starts) > _FAR
        starts, stops = starts[far], stops[far]
        events = 1 + int(np.count_nonzero(starts[1:] - stops[:-1] > len(values) / 50))
        if events <= _MOST_EVENTS and len(starts) <= 5 * _MOST_EVENTS:
            for start, stop in zip(starts, stops, strict=True):
                found[max(start - 2, 0) : stop + 2] = True
            found &= few_enough(events, float(found.mean()))
    return found


def _one_departure(values: Floats, resolution: float) -> Mask:
    """Where one third of a series rises above the other two by more than their whole range.

    A daily cycle has a wide spread but a sharp limit, so this sees what the distance from the median misses.
    """
    peaks = block_peaks(values, 24)
    rests = [np.delete(np.arange(24), slice(start, start + 8)) for start in range(17)]
    rest = min(rests, key=lambda blocks: peaks[blocks].max())
    ceiling, floor = peaks[rest].max(), -block_peaks(-values, 24)[rest].max()
    if peaks.max() - ceiling > 1.25 * max(ceiling - floor, 2 * resolution):
        # Only a range that is crossed again and again is a limit; a series that wanders has none.
        others = values[np.isin(np.arange(len(values)) * 24 // len(values), rest)]
        off_centre = others - (ceiling + floor) / 2
        above = off_centre[np.abs(off_centre) > (ceiling - floor) / 4] > 0
        if np.count_nonzero(np.diff(above)) >= 3:
            return np.asarray(values > ceiling)
    return np.zeros(len(values), dtype=bool)


def block_peaks(values: Floats, blocks: int) -> Floats:
    return np.asarray(np.maximum.reduceat(values, np.arange(blocks) * len(values) // blocks))


def islands(values: Floats, columns: int) -> Mask:
    """Small clusters far from everything else, such as a sensor's error code. NaN is never one.

    The more `columns` a short table has, the wider the gulfs that chance leaves in one of them.
    """
    found = np.zeros(len(values), dtype=bool)
    present = values[~np.isnan(values)]
    if len(present) < _FEWEST_ROWS:
        ranges = _GULF * columns**0.75
        return np.asarray((values >= _past_a_gulf(present, ranges)) | (-values >= _past_a_gulf(-present, ranges)))
    centre = np.median(thinned(present))
    if np.count_nonzero(present != centre) <= rare_count(len(present)):
        return np.asarray((values != centre) & ~np.isnan(values))
    standard = _standardised(values, 0)
    for side in (standard, -standard):
        far = np.sort(side[side > _NEAR])
        below = np.concatenate([[_NEAR], far])[:-1]
        apart = np.flatnonzero(far - below > np.maximum(1.5, 0.3 * below))
        count = len(far) - apart[0] if len(apart) else 0
        # HBOS copes by itself with less than half a bin.
        if max(np.sqrt(len(present)) / 2, 6) < count <= _SMALL_SHARE * len(present):
            found |= side >= far[apart[0]]
    return found


def _past_a_gulf(values: Floats, ranges: float) -> float:
    """The least of the few values that lie above the others by so many times their range; else infinity.

    A short column has too few bins to show these: the last one would simply stretch to hold them.
    """
    ordered = np.sort(values)
    for rest in range(max(math.ceil(0.75 * len(ordered)), 8), len(ordered)):
        gulf, span = ordered[rest] - ordered[rest - 1], ordered[rest - 1] - ordered[0]
        if gulf > ranges * span and len(np.unique(ordered[:rest])) >= 5:
            return float(ordered[rest])
    return math.inf


def rare_count(rows: int) -> int:
    """In a column that hardly ever varies, so many exceptions are events."""
    return max(rows // 1000, 1) if rows >= _FEWEST_ROWS else 0


def _standardised(values: Floats, least_spread: float) -> Floats:
    sample = thinned(values)
    sample = sample[np.isfinite(sample)]
    centre = np.median(sample) if len(sample) else 0
    spread = max(1.4826 * float(np.median(np.abs(sample - centre))), least_spread) if len(sample) else 0
    return (values - centre) / spread if spread else np.zeros(len(values))
