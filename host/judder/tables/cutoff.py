"""Choosing the score above which a row is an outlier."""

import math

import numpy as np

from judder.detectors.hbos_bins import Floats

_MARGIN = 2.0  # about one clean table in e^2 would have an outlier, were the tail of its scores exponential


def automatic_cutoff(healthy_scores: Floats, rows: int) -> float:
    """A score that none of `rows` healthy rows is likely to reach, found by extending the tail of the scores."""
    scores = np.sort(healthy_scores[~np.isnan(healthy_scores)])
    if len(scores) == 0:
        scores = np.zeros(1)
    # Where most rows score 0, as with a column that is mostly zeros, only the others tell of the tail.
    others = scores[scores > 0]
    if max(0.03 * len(scores), 10) < len(others) < len(scores) / 2:
        scores = others
    # Start from the bulk, which outliers cannot shift; then look closer at the tail of what that lets through.
    cutoff = _extended(scores, 0.5, 0.1, rows)
    for _ in range(3):
        scores = scores[: np.searchsorted(scores, cutoff, "right")]
        cutoff = _extended(scores, 0.1, max(0.01, min(5 / len(scores), 0.05)), rows)
    return cutoff


def _extended(ordered: Floats, inner: float, outer: float, rows: int) -> float:
    """`inner` and `outer` are shares of the rows, counted from the highest score."""
    near, far = (float(ordered[int((1 - share) * (len(ordered) - 1))]) for share in (inner, outer))
    tail = max((far - near) / math.log(inner / outer), 1)  # a score higher by 1 means e times rarer
    return far + tail * (math.log(max(rows, 100) * outer) + _MARGIN)
