"""How far features lie from a mode, and what a fitted detector makes of that."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from judder.detectors.autoencoder import reconstruct
from judder.detectors.hbos_curves import evaluate_curves
from judder.detectors.mahalanobis import squared_distance
from judder.pipeline import constants
from judder_export.arrays import Detector, Floats, Gaussian, Network, mode_penalties

Labels = NDArray[np.intp]
TINY = 1e-300  # added to a divisor that may be zero


def detector_score(detector: Detector, deviations: Floats) -> Floats:
    if isinstance(detector, Gaussian):
        return squared_distance(detector.whitening, deviations)
    if isinstance(detector, Network):
        return np.asarray(((reconstruct(detector.layers, deviations) - deviations) ** 2).sum(axis=1))
    return np.asarray(evaluate_curves(detector.curves, deviations).sum(axis=1))


class Scored(NamedTuple):
    """For each window."""

    raw: Floats  # the detector's score
    modes: Labels  # the nearest
    deviations: Floats  # from that mode's baseline, in spreads
    drifted: Floats  # from 0 to 1: how much of that mode's drift the window shows


def score_against_modes(X: Floats, mean: Floats, spread: Floats, detector: Detector, drift: Floats) -> Scored:
    """`drift` is how far each mode has moved since it was learned, in spreads.

    A window is measured from the nearest point between the learned mode and the drifted one, so a machine that has
    cooled down again is healthy too. Modes that nearly tie share the score, so that it has no jump where the nearest
    one changes.
    """
    learned = (X[:, None] - mean) / spread  # (windows, modes, features)
    squares, along, lengths = np.vecdot(learned, learned), np.vecdot(learned, drift), np.vecdot(drift, drift)
    distances = np.maximum(squares - 2 * along + lengths, 0) + mode_penalties(spread)
    drifted = np.clip(along / (lengths + TINY), 0, 1)
    modes = distances.argmin(axis=1)

    least = distances.min(axis=1, keepdims=True)
    weights = np.maximum(1 - (distances - least) / (constants.NEAR_TIE * least + TINY), 0)
    window, mode = np.nonzero(weights)
    deviations = learned[window, mode] - drifted[window, mode, None] * drift[mode]
    weighted = weights[window, mode] * detector_score(detector, deviations)
    raw = np.bincount(window, weighted, len(X)) / weights.sum(axis=1)
    nearest = mode == modes[window]
    return Scored(raw, modes, deviations[nearest], drifted[window, mode][nearest])
