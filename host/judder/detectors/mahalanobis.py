"""The squared Mahalanobis distance from healthy rows."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from judder.detectors.estimator import MatrixEstimator
from judder_export.arrays import Floats

BLOCK_ROWS = 4096  # that are centred at a time, so that they stay in the cache
THINNEST = 1e-4  # the least variance in any direction, as a share of the columns' own
CONSTANT_SPREAD = 0.01  # of a constant column's value, or of the other columns' spread if that is more


class Mahalanobis(MatrixEstimator):
    """Scores a row by its squared distance from the mean, in units of the covariance.

    On well-behaved data this is the textbook distance. Where the data has no width (a constant column, one that
    steps rarely, collinear columns), it is given a small one. Distances stay finite, and a change there stands out.
    It has no parameters. `fit` sets `mean_` and `covariance_`.
    """

    covariance_: Floats

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from healthy `X`: an array or data frame of finite numbers, with 2 rows or more. `y` is ignored."""
        X = self._rows_to_fit(X)
        self.mean_ = X[0] + sum(np.ones(len(block)) @ block for block in _blocks(X, X[0])) / len(X)
        covariance = np.sum([block.T @ block for block in _blocks(X, self.mean_)], axis=0) / len(X)
        np.fill_diagonal(covariance, _variances(X, np.diag(covariance)))
        spreads = np.outer(np.sqrt(np.diag(covariance)), np.sqrt(np.diag(covariance)))
        widths, directions = np.linalg.eigh(covariance / spreads)
        self.covariance_ = (directions * np.maximum(widths, THINNEST)) @ directions.T * spreads
        self._whitening = whitening_of(self.covariance_)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """A score for each row of `X`, which has the columns that were fitted. Higher is more anomalous."""
        blocks = _blocks(self._rows_to_score(X), self.mean_)
        return np.concatenate([squared_distance(self._whitening, block) for block in blocks])


def _blocks(X: Floats, centre: Floats) -> Iterator[Floats]:
    """X less `centre`, in parts."""
    return (X[first : first + BLOCK_ROWS] - centre for first in range(0, len(X) or 1, BLOCK_ROWS))


def whitening_of(covariance: Floats) -> Floats:
    return np.asarray(np.tril(np.linalg.inv(np.linalg.cholesky(covariance))), dtype=np.float64)


def squared_distance(whitening: Floats, centred: Floats) -> Floats:
    white = centred @ whitening.T
    return np.asarray(np.einsum("ij,ij->i", white, white))


def _variances(X: Floats, measured: Floats) -> Floats:
    """A column that mostly holds one value is given a spread of at least half its step."""
    size = np.abs(X[0])
    constant = measured <= (1e-12 * size) ** 2
    others = np.sqrt(np.median(measured[~constant])) if not constant.all() else float(not size.any())
    variances = np.where(constant, (CONSTANT_SPREAD * np.maximum(size, others or size.max())) ** 2, measured)
    sample = X[:: max(1, len(X) // 1000)]
    for column in np.flatnonzero(~constant & ((sample == np.median(sample, axis=0)).mean(axis=0) > 0.5)):
        step = np.diff(np.unique(X[:, column])).min()
        variances[column] = max(variances[column], (step / 2) ** 2)
    return variances
