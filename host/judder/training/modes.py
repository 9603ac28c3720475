"""Finding a machine's operating modes, and the knocks and transitions among its windows, with no labels.

All work on log powers, where the noise of a quiet mode is as large as that of a loud one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from judder.pipeline import constants
from judder.pipeline.deviations import Labels
from judder.training.sampling import spread_evenly
from judder.training.ward import ward_labels
from judder_export.arrays import Floats


def find_knocks(streams: Sequence[Floats]) -> NDArray[np.bool_]:
    """Which windows, of all streams end to end, stand far out from those around them."""
    jumps = np.concatenate([_jumps(stream) for stream in streams])
    usual = max(float(np.median(jumps)), constants.LEAST_SPREAD**2)
    return np.asarray(jumps > max(constants.KNOCK_JUMP * usual, np.quantile(jumps, 1 - constants.KNOCK_SHARE_MAX)))


def _jumps(stream: Floats) -> Floats:
    """How far each window is from the median of those around it."""
    side = constants.KNOCK_WINDOWS
    padded = np.pad(stream.astype(np.float32), ((side, side), (0, 0)), mode="reflect")
    # A bubble sort of whole arrays, as far as the median. NumPy's sort is slow on so many rows of five.
    around = [padded[shift : shift + len(stream)] for shift in range(2 * side + 1)]
    for end in range(2 * side, side - 1, -1):
        for i in range(end):
            around[i : i + 2] = np.minimum(around[i], around[i + 1]), np.maximum(around[i], around[i + 1])
    return np.asarray(((stream - around[side]) ** 2).mean(axis=1))


def find_transitions(streams: Sequence[Floats], window_seconds: float) -> NDArray[np.bool_]:
    """Which windows, of all streams' loudness end to end, are in or beside a start, a stop or a change of speed."""
    span = max(2, round(constants.TRANSITION_SECONDS / window_seconds))
    noise = np.median(np.abs(np.diff(np.concatenate(streams))))
    step = max(constants.LOUDNESS_STEP, 3 * noise)
    found = []
    for loudness in streams:
        medians = np.median(sliding_window_view(np.pad(loudness, span, mode="edge"), span), axis=1)
        moving = np.pad(np.abs(medians[span + 1 :] - medians[: -span - 1]) > step, 1)
        found.append(moving[:-2] | moving[1:-1] | moving[2:])
    transitions = np.concatenate(found)
    needed = max(constants.WINDOWS_MIN, constants.STEADY_SHARE_MIN * len(transitions))
    return np.asarray(transitions & (np.count_nonzero(~transitions) >= needed))


def find_modes(X: Floats, count: int | None) -> Labels:
    """Each window's mode, numbered from the quietest. `count` is the most to use; without it, BIC decides."""
    if count == 1:
        return np.zeros(len(X), np.intp)
    sample = X[spread_evenly(len(X), constants.CLUSTERED_MAX)]
    clusterings = ward_labels(sample, count or constants.MODES_SOUGHT)
    candidates = [_refined(sample, labels) for labels in (clusterings[-1:] if count else clusterings)]
    centres = min(candidates, key=lambda candidate: _cost(sample, candidate))
    return _nearest(X, centres[np.argsort(centres.mean(axis=1))])


def find_outliers(X: Floats, labels: Labels) -> NDArray[np.bool_]:
    """Windows far from their mode, in runs too brief to be a state of the machine: longer knocks, mostly."""
    centres = np.array([np.median(X[labels == mode], axis=0) for mode in range(labels.max() + 1)])
    distances = ((X - centres[labels]) ** 2).mean(axis=1)
    usual = np.array([np.median(distances[labels == mode]) for mode in range(len(centres))])
    far = distances > constants.OUTLIER_DISTANCE * np.maximum(usual[labels], constants.LEAST_SPREAD**2)
    run = np.cumsum(~far)
    outliers = far & (np.bincount(run, far)[run] < constants.MODE_WINDOWS_MIN)
    return np.asarray(outliers & (np.bincount(labels, ~outliers) >= constants.MODE_WINDOWS_MIN)[labels])


def _refined(X: Floats, labels: Labels) -> Floats:
    """Centres after a few rounds of k-means, less those with too few windows to be a mode."""
    for _ in range(3):
        sizes = np.bincount(labels)
        kept = np.flatnonzero(sizes >= min(constants.MODE_WINDOWS_MIN, sizes.max()))
        centres: Floats = (labels == kept[:, None]) @ X / sizes[kept, None]
        labels = _nearest(X, centres)
    while len(centres) > 1:
        sizes = np.bincount(labels, minlength=len(centres))
        if sizes.min() >= constants.MODE_WINDOWS_MIN:
            break
        centres = np.delete(centres, sizes.argmin(), axis=0)
        labels = _nearest(X, centres)
    return centres


def _nearest(X: Floats, centres: Floats) -> Labels:
    return np.asarray(((centres**2).sum(axis=1) - X @ (2 * centres.T)).argmin(axis=1))


def _cost(X: Floats, centres: Floats) -> float:
    """BIC with twice the usual penalty, since neighbouring windows are not independent."""
    labels = _nearest(X, centres)
    variances = ((X - centres[labels]) ** 2).mean(axis=0) + constants.LEAST_SPREAD**2
    naming = -2 * np.log(np.bincount(labels)[labels] / len(X)).sum()  # without it, halving one cloud always pays
    return float(len(X) * np.log(variances).sum() + naming + 2 * centres.size * np.log(len(X)))
