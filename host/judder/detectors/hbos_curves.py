"""A histogram's scores as a continuous curve, which single precision can follow where it could not follow a step."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from judder.detectors.hbos_bins import LARGEST, Floats, Histogram

Curve = tuple[Floats, Floats]  # strictly ascending knots, and the score at each

_RESOLUTION = 1e-5  # knots lie at least this far apart, relative to their size, so that they differ in single precision


def evaluate_curve(knots: Floats, values: Floats, x: Floats) -> Floats:
    """Linear interpolation between the knots, with the two end segments extrapolated. NaN scores 0."""
    x = np.clip(x, -LARGEST, LARGEST)
    segment = np.clip(np.searchsorted(knots, x, "right") - 1, 0, len(knots) - 2)
    slopes = np.diff(values) / np.diff(knots)
    return np.where(np.isnan(x), 0.0, values[segment] + slopes[segment] * (x - knots[segment]))


def evaluate_curves(curves: Sequence[Curve], X: ArrayLike) -> Floats:
    """Each column's contribution to each row's score (rows x columns), given a curve for each column."""
    columns = np.atleast_2d(np.asarray(X, dtype=np.float64)).T
    return np.column_stack([evaluate_curve(*curve, x) for curve, x in zip(curves, columns, strict=True)])


def curve_through(histogram: Histogram, most_knots: int) -> Curve:
    """A curve through the middle of each bin, that rises across each empty stretch and beyond both ends."""
    middles = (histogram.lows + histogram.highs) / 2
    scores = histogram.scores
    points = [(middles[0], scores[0])]
    for i, j in pairwise(range(len(middles))):
        if histogram.highs[i] < histogram.lows[j]:
            left, right = histogram.tails[i], histogram.tails[j]
            peak = (scores[i] * left + scores[j] * right + middles[j] - middles[i]) / (left + right)
            if peak > max(scores[i], scores[j]):
                points.append((middles[i] + (peak - scores[i]) * left, peak))
        points.append((middles[j], scores[j]))
    knots, values = _simplify(*_spaced(points), most_knots - 2)
    before = max(histogram.tails[0], 2 * _RESOLUTION * abs(knots[0]))
    after = max(histogram.tails[-1], 2 * _RESOLUTION * abs(knots[-1]))
    rise = 1 + histogram.step
    return (
        np.concatenate([[knots[0] - before], knots, [knots[-1] + after]]),
        np.concatenate([[values[0] + rise], values, [values[-1] + rise]]),
    )


def _spaced(points: list[tuple[float, float]]) -> Curve:
    kept = points[:1]
    for knot, value in points[1:]:
        if knot - kept[-1][0] > _RESOLUTION * abs(knot):
            kept.append((knot, value))
        else:
            kept[-1] = (kept[-1][0], min(kept[-1][1], value))
    knots, values = np.array(kept).T
    return knots, values


def _simplify(knots: Floats, values: Floats, most: int) -> Curve:
    """Drop the inner knots that the curve misses least, until `most` are left."""
    while len(knots) > most:
        along = (knots[1:-1] - knots[:-2]) / (knots[2:] - knots[:-2])
        least = 1 + np.argmin(np.abs(values[:-2] + along * (values[2:] - values[:-2]) - values[1:-1]))
        knots, values = np.delete(knots, least), np.delete(values, least)
    return knots, values
