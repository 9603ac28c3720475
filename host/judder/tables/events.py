"""Faults that last or repeat. They would fill bins of their own and look common, so they are kept out of the fit."""

import math
from dataclasses import dataclass

import numpy as np

from judder.detectors.hbos_bins import Floats
from judder.tables.robust import Mask, block_maxima, quantiles, robust_sigma
from judder.tables.series import Rows, runs

FEWEST_READINGS = 50  # with fewer, a column has no usual level or movement to speak of

# In robust standard deviations. They are off whole numbers, so that rounding decides nothing.
_NEAR, _FAR = 3.01, 6.01
_SMALL_SHARE = 0.06  # of the rows
_EVENTS_MAX = 4  # what happens more often, in more than a small share of the rows, is how the process works
_FEW_COLUMNS = 4  # with more, an excursion has to go further
_CYCLE_READINGS = 500  # with fewer, chance makes too many series look like cycles


@dataclass(frozen=True)
class Baseline:
    """The level at which a series usually runs, and the robust standard deviation of that level."""

    centre: float
    sigma: float
    far: float  # the number of sigmas to which an excursion has to go

    @classmethod
    def fit(cls, readings: Floats, levels: Floats, resolution: float, columns: int) -> "Baseline | None":
        """`levels` are the readings' running medians. None if the series has no one level to return to.

        `resolution` is a coarse sensor's step, and `columns` is how many the table has to score.
        """
        # A level at which a tenth of the single readings lie is never far.
        least = max(quantiles(np.abs(readings - levels), 0.9)[0] / 5, resolution / 2)
        (centre,) = quantiles(levels, 0.5)
        sigma = robust_sigma(levels - centre)
        far = _FAR + _allowance(len(_crossings(readings, centre, sigma)), columns)
        candidates = [cls(centre, max(sigma, least), far)]
        # A cycle is widely spread but sharply bounded, so a range that it crosses again and again is the better guide.
        middle, width = _calmest_range(levels)
        crossings = _crossings(levels, middle, width / 4)
        if len(levels) >= _CYCLE_READINGS and len(crossings) >= 4:
            allowance = 0 if _are_periodic(crossings, columns) else _allowance(len(crossings), columns)
            candidates.append(cls(middle, max(width / 4.5, least), 1.25 * _FAR + allowance))
        candidates.sort(key=lambda baseline: baseline.sigma)
        return next((baseline for baseline in candidates if are_events(baseline.excursions(levels))), None)

    def excursions(self, levels: Floats) -> Mask:
        """Each stretch in which the level goes far from the baseline, from where it leaves to where it returns."""
        distances = np.abs(levels - self.centre) / self.sigma
        away = distances > _NEAR
        starts, stops = runs(away)
        away[away] = np.repeat(np.maximum.reduceat(distances, starts) > self.far, stops - starts)
        return away


def are_events(rows: Mask) -> bool:
    """Whether these stretches of a series are few and short enough to be faults, and not a second way of running."""
    starts, stops = runs(rows)
    count = 1 + np.count_nonzero(starts[1:] - stops[:-1] > len(rows) / 50)  # an event may have a few short breaks
    if count > _EVENTS_MAX or len(starts) > 5 * _EVENTS_MAX:
        return bool(rows.mean() <= _SMALL_SHARE)
    return bool(rows.mean() <= (0.35 if count == 1 else 0.2))


def _calmest_range(levels: Floats) -> tuple[float, float]:
    """The middle and the width of a series' range, without the third of its time that widens it most."""
    blocks = (np.arange(8, 25)[:, None] + np.arange(16)) % 24  # in each row, all but 8 in a row of the 24
    lows, highs = -block_maxima(-levels, 24)[blocks].max(axis=1), block_maxima(levels, 24)[blocks].max(axis=1)
    calmest = (highs - lows).argmin()
    return float(lows[calmest] + highs[calmest]) / 2, float(highs[calmest] - lows[calmest])


def _crossings(values: Floats, centre: float, margin: float) -> Rows:
    """Where a series has gone from `margin` above the centre to as far below it, or back."""
    clear = np.flatnonzero(np.abs(values - centre) > margin)
    return clear[1:][np.diff(values[clear] > centre)]


def _are_periodic(crossings: Rows, columns: int) -> bool:
    """Among many columns, a few crossings may be regular by chance, so it takes more of them."""
    if len(crossings) < 4 + int(math.log10(columns)):
        return False
    periods = crossings[2:] - crossings[:-2]
    return bool(np.median(np.abs(periods / np.median(periods) - 1)) < 0.05)


def _allowance(crossings: int, columns: int) -> float:
    """The further standard deviations that a series may go by chance.

    One that seldom crosses its centre, such as a random walk, has shown little of how far it can go. Among many such
    columns, one is bound to go further still. The constants cover simulated random walks and sluggish noise.
    """
    return 35 / max(crossings, 1) + 60 / (crossings + 10) * math.log(max(columns / _FEW_COLUMNS, 1))


def far_clusters(values: Floats) -> Mask:
    """A few values that a wide gap parts from all the others, such as a sensor's error code. NaN is never one."""
    present = np.sort(values[~np.isnan(values)])
    found, rows = np.zeros(len(values), bool), len(present)
    sizes = np.arange(int(max(_SMALL_SHARE * rows, min(rows / 4, 12))), 0, -1)  # of the clusters that are tried
    if not len(sizes):
        return found
    distinct = 1 + np.count_nonzero(np.diff(present))
    for side, ascending in ((1, present), (-1, -present[::-1])):
        gaps = ascending[-sizes] - ascending[-sizes - 1]
        others = distinct - np.cumsum(gaps[::-1] > 0)[::-1]  # distinct values under each gap
        extents = ascending[-sizes - 1] - ascending[rows // 4]
        # The fewer the other values, the wider the gaps that chance leaves. A histogram copes with under half a bin.
        apart = (others >= 5) & (gaps > extents * (0.5 + 15 / others)) & (sizes >= math.sqrt(rows) / 2)
        # In a short table, the end of a long tail may stand apart by chance. Its values are as far from each other.
        is_compact = gaps > ascending[-1 - sizes // 4] - ascending[-sizes]
        apart &= is_compact | (sizes <= _SMALL_SHARE * rows)
        # In a column that hardly varies, any exception is apart if it is rare enough.
        apart |= (others <= 2) & (extents == 0) & (gaps > 0) & (sizes <= rare_count(rows))
        if apart.any():
            found |= side * values >= ascending[-sizes[apart][0]]
    return found


def rare_count(rows: int) -> int:
    """In a column that hardly ever varies, so many exceptions are faults."""
    return max(rows // 1000, 1) if rows >= FEWEST_READINGS else 0
