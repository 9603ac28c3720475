"""The ways in which a healthy machine's features may vary, though a short recording does not show them."""

from typing import NamedTuple

import numpy as np

from judder.pipeline import constants
from judder.pipeline.features import Quantisation
from judder.pipeline.mad import NORMAL_QUARTILE
from judder_export.arrays import Floats, Spectrum


class Variation(NamedTuple):
    least_spread: Floats  # (modes, features)
    harmless: Floats  # (modes, directions, features): one standard deviation of each harmless change


def variation_of_bands(spectra: Floats, spectrum: Spectrum) -> Variation:
    """`spectra` is the mean power of (modes, axes, bins)."""
    gains = _gains(spectra.shape[1]).repeat(len(spectrum.floors), axis=1)
    harmless = np.array([np.r_[gains, _edge_crossings(powers, spectrum)] for powers in spectra])
    return Variation(np.full((len(spectra), gains.shape[1]), constants.LEAST_SPREAD), harmless)


def variation_of_mads(mads: Floats, quantisation: Quantisation) -> Variation:
    """`mads` is the mean of (modes, axes), in g."""
    per_log = mads / 2  # g for each unit of ln power
    least_spread = np.hypot(constants.LEAST_SPREAD * per_log, quantisation.step / NORMAL_QUARTILE)
    return Variation(least_spread, _gains(mads.shape[1]) * per_log[:, None])


def _gains(axes: int) -> Floats:
    """How each axis's ln power moves when one axis grows louder, and when all do."""
    return np.asarray(constants.GAIN_SPREAD / np.sqrt(2) * np.r_[np.eye(axes), np.ones((1, axes))])


def _edge_crossings(powers: Floats, spectrum: Spectrum) -> Floats:
    """How the features move when what is beside the edge of two bands drifts across it, for each edge and each way.

    The edges are taken one by one because aliased tones move at their own speeds, and in either direction.
    """
    below = np.pad(powers.cumsum(axis=1), ((0, 0), (1, 0)))
    inner = np.eye(len(spectrum.edges))[1:-1] * np.maximum(constants.EDGE_SHIFT * spectrum.edges, 1)
    edges = spectrum.edges + np.r_[np.zeros((1, len(spectrum.edges))), inner, -inner]
    bands = np.stack([np.diff(np.interp(edges, np.arange(len(axis)), axis)) for axis in below], axis=1)
    moves = np.pad(np.log(bands[1:] / bands[0]), ((0, 0), (0, 0), (1, 0)))  # the MAD does not move
    return np.asarray(constants.EDGE_SPREAD / np.sqrt(2) * moves.reshape(len(moves), -1))
