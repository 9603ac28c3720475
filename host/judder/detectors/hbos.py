"""HBOS, the histogram-based outlier score of Goldstein and Dengel."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from judder.detectors.estimator import Estimator
from judder.detectors.hbos_bins import Floats, Histogram, bin_count, fit_histograms, unseen_score
from judder.detectors.hbos_columns import Categories, Column, is_empty, split_columns
from judder.detectors.hbos_curves import Curve, curve_through, evaluate_curve
from judder.detectors.hbos_threads import each_column
from judder.errors import JudderError


@dataclass(frozen=True)
class _Frequencies:
    scores: dict[str, float]
    unseen: float

    @classmethod
    def of(cls, column: Categories) -> Self:
        counts = np.bincount(column.codes + 1, minlength=len(column.labels) + 1)[1:].tolist()
        most = max(counts)
        scores = {label: math.log(most / count) for label, count in zip(column.labels, counts, strict=True)}
        # A new label is the more surprising the fewer labels occurred only once (the Good-Turing estimate).
        return cls(scores, unseen_score(most) + math.log((sum(counts) + 1) / (counts.count(1) + 1)))

    def score(self, column: Categories) -> Floats:
        return np.array([*(self.scores.get(label, self.unseen) for label in column.labels), 0.0])[column.codes]


def _sorted(values: Floats, in_place: bool) -> Floats:
    values = values if in_place else values.copy()
    values.sort()
    return values


@dataclass(eq=False)
class HBOS(Estimator):
    """Scores a row by how rare each of its values is: the sum over columns of -ln(height), the tallest bin being 1.

    X is an array, a list of rows, or a pandas or polars frame. Numbers fall into bins, and anything else is a category.
    A missing cell adds nothing.

    Args:
        bins: Bins for each numeric column, from 2. By default, about the square root of the number of rows.
        equal_width: False by default, which gives bins of equal count. True gives bins of equal width.
        smooth: False by default. True joins each numeric column's bins into a continuous curve, which `curves` returns.
    """

    bins: int | None = None
    equal_width: bool = False
    smooth: bool = False

    def __post_init__(self) -> None:
        if self.bins is not None and (not isinstance(self.bins, int | np.integer) or self.bins < 2):
            raise JudderError(f"HBOS cannot use {self.bins!r} bins; give a whole number, 2 or more")

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the histogram of each column of `X`. `y` is ignored."""
        names, columns = split_columns(X)
        if not columns or not len(columns[0]):
            raise JudderError("HBOS cannot be fitted on an empty table; give at least one row and one column")
        copied = isinstance(X, np.ndarray) and X.dtype.kind in "fiub"  # by split_columns, so it may be sorted in place
        numeric = {i: c for i, c in enumerate(columns) if not isinstance(c, Categories) and not is_empty(c)}
        arrays = list(numeric.values())
        ordered = each_column(lambda i: _sorted(arrays[i], in_place=copied), len(arrays), len(columns[0]))
        histograms = fit_histograms(dict(zip(numeric, ordered, strict=True)), self.bins, self.equal_width)
        self.columns_ = [self._fitted(column, histograms.get(i)) for i, column in enumerate(columns)]
        self._names = names
        return self

    def decision_function(self, X: Any) -> Floats:
        """A score for each row: 0 is the commonest, and higher is rarer."""
        columns = self._score_columns(X)
        total = next(columns)
        for scores in columns:
            total += scores
        return total

    def contributions(self, X: Any) -> Floats:
        """Each column's part in each row's score (rows x columns, in the order fitted)."""
        return np.array(list(self._score_columns(X))).T

    def curves(self) -> list[Curve]:
        """Each column's (knots, values), at most `bins` + 4 of them, for `evaluate_curves`."""
        flat, columns = (np.array([0.0, 1.0]), np.zeros(2)), getattr(self, "columns_", [])
        curves = [fitted or flat for fitted in columns if fitted is None or isinstance(fitted, tuple)]
        if not curves or len(curves) < len(columns):
            raise JudderError("this HBOS has no curves; fit HBOS(smooth=True) on numeric columns")
        return curves

    def _fitted(self, column: Column, histogram: Histogram | None) -> Histogram | Curve | _Frequencies | None:
        """None for an empty column."""
        if isinstance(column, Categories):
            return None if is_empty(column) else _Frequencies.of(column)
        if histogram and self.smooth:
            return curve_through(histogram, bin_count(len(column), self.bins) + 4)
        return histogram

    def _score_columns(self, X: Any) -> Iterator[Floats]:
        columns = self._columns_as_fitted(X)
        return each_column(lambda i: self._score_column(i, columns[i]), len(columns), len(columns[0]))

    def _score_column(self, i: int, column: Column) -> Floats:
        fitted = self.columns_[i]
        if fitted is None or is_empty(column):  # empty cells have no type to disagree with
            return np.zeros(len(column))
        if isinstance(fitted, _Frequencies) and isinstance(column, Categories):
            return fitted.score(column)
        if not isinstance(fitted, _Frequencies) and not isinstance(column, Categories):
            return evaluate_curve(*fitted, column) if isinstance(fitted, tuple) else fitted.score(column)
        name = repr(self._names[i]) if self._names else i + 1
        now, then = ("text", "numbers") if isinstance(column, Categories) else ("numbers", "text")
        raise JudderError(f"column {name} holds {now}, but HBOS was fitted on {then} there; convert it")

    def _columns_as_fitted(self, X: Any) -> list[Column]:
        if not hasattr(self, "columns_"):
            raise JudderError("this HBOS has not been fitted; call fit first")
        names, columns = split_columns(X, len(self.columns_))
        if names and self._names and names != self._names:
            if missing := [name for name in self._names if name not in names]:
                raise JudderError(f"HBOS was fitted with a column {missing[0]!r}, which is missing here; add it")
            return [columns[names.index(name)] for name in self._names]
        if len(columns) != len(self.columns_):
            raise JudderError(f"HBOS was fitted on {len(self.columns_)} columns, not {len(columns)}; give the same")
        return columns
