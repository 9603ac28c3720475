"""Fitting the modes' means and spreads, and a detector on the deviations from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from judder.detectors.autoencoder import Autoencoder, fit_networks
from judder.detectors.hbos import HBOS
from judder.detectors.mahalanobis import whitening_of
from judder.pipeline import constants
from judder.pipeline.evidence import Flags
from judder.training.healthy import Healthy
from judder.training.sampling import spread_evenly
from judder_export.arrays import Curves, Detector, Floats, Gaussian, Network


@dataclass(frozen=True)
class Fit:
    mean: Floats
    spread: Floats
    detector: Detector
    loss: Floats | None = None  # an autoencoder's, at each step


@dataclass(frozen=True)
class _Deviations:
    mean: Floats
    spread: Floats
    rows: Floats  # (windows, features), in spreads
    unseen: Floats  # the covariance of healthy variation that the rows do not show


def fit_subsets(healthy: Healthy, subsets: Sequence[Flags], detector: str, seed: int) -> list[Fit]:
    """A fit on each subset of the windows. Every subset holds some of each mode."""
    enough = np.zeros(len(healthy.modes), bool)
    for mode in range(len(healthy.spectra)):
        rows = np.flatnonzero(healthy.modes == mode)
        enough[rows[spread_evenly(len(rows), constants.FITTED_MAX)]] = True
    return FITTERS[detector]([_deviations(healthy, subset & enough) for subset in subsets], seed)


def _deviations(healthy: Healthy, subset: Flags) -> _Deviations:
    X, labels = healthy.measured.features[subset], healthy.modes[subset]
    least_spread, harmless = healthy.variation
    members = np.eye(len(least_spread))[labels].T  # (modes, windows): a product with it sums each mode's rows
    sizes = members.sum(axis=1, keepdims=True)
    mean = members @ X / sizes
    residuals = X - mean[labels]
    # Variances are pooled in units of the least spread, since a louder mode's MAD varies by more g.
    totals = members @ residuals**2 / least_spread**2
    pooled = totals.sum(axis=0) / len(X)
    variance = (totals + constants.PRIOR_WINDOWS * pooled) / (sizes - 1 + constants.PRIOR_WINDOWS)
    spread = least_spread * np.sqrt(variance + 1)
    seen = (totals / (variance + 1)).sum(axis=0) / len(X)  # each feature's variance, in spreads
    drift = (harmless / spread[:, None]).reshape(-1, X.shape[1])
    unseen = np.diag(np.maximum(1 - seen, 0)) + drift.T @ drift / len(sizes)
    return _Deviations(mean, spread, residuals / spread[labels], unseen)


def _gaussians(parts: Sequence[_Deviations], seed: int) -> list[Fit]:
    """The modes share their correlations, so that a mode of a few windows still gets sound ones."""
    fits = []
    for part in parts:
        windows, features = part.rows.shape
        seen = part.rows.T @ part.rows / windows
        shrinkage = max(constants.LEAST_SHRINKAGE, features / (features + windows))
        covariance = (1 - shrinkage) * seen + shrinkage * np.diag(np.diag(seen)) + part.unseen
        fits.append(Fit(part.mean, part.spread, Gaussian(covariance, whitening_of(covariance))))
    return fits


def _networks(parts: Sequence[_Deviations], seed: int) -> list[Fit]:
    examples = np.concatenate([_examples(part, seed) for part in parts])
    subsets = [slice(start, start + constants.EXAMPLES) for start in range(0, len(examples), constants.EXAMPLES)]
    networks = fit_networks(Autoencoder(noise=constants.AUTOENCODER_NOISE, seed=seed), examples, subsets)
    return [
        Fit(part.mean, part.spread, Network(network.layers), network.loss.astype(np.float64))
        for part, network in zip(parts, networks, strict=True)
    ]


def _histograms(parts: Sequence[_Deviations], seed: int) -> list[Fit]:
    fitted = [HBOS(bins=constants.HBOS_BINS, smooth=True).fit(_examples(part, seed)) for part in parts]
    return [Fit(part.mean, part.spread, Curves(hbos.curves())) for part, hbos in zip(parts, fitted, strict=True)]


def _examples(part: _Deviations, seed: int) -> Floats:
    """The rows, repeated as needed, with the unseen variation added at random."""
    rows = np.resize(
        part.rows[spread_evenly(len(part.rows), constants.EXAMPLES)], (constants.EXAMPLES, part.rows.shape[1])
    )
    factor = np.linalg.cholesky(part.unseen + 1e-6 * np.eye(len(part.unseen)))
    return np.asarray(rows + np.random.default_rng(seed).standard_normal(rows.shape) @ factor.T)


FITTERS: dict[str, Callable[[Sequence[_Deviations], int], list[Fit]]] = {
    Gaussian.name: _gaussians,
    Network.name: _networks,
    Curves.name: _histograms,
}
