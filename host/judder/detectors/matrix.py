"""Checking a matrix of features once, at the edge."""

from typing import Any

import numpy as np

from judder.errors import JudderError
from judder_export.arrays import Floats


def column_names(X: Any) -> list[Any] | None:
    """A data frame's; None for an array."""
    return list(X.columns) if hasattr(X, "columns") else None


def checked_matrix(X: Any, fitted_names: list[Any] | None = None) -> Floats:
    """A data frame's columns are taken by name, if a frame was fitted."""
    if fitted_names and (names := column_names(X)) and names != fitted_names:
        if missing := [name for name in fitted_names if name not in names]:
            raise JudderError(f"X has no column {missing[0]!r}, which was learned: add it")
        X = X[fitted_names]
    try:
        matrix = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise JudderError(f"X is not a table of numbers ({error}): give numeric columns only") from error
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise JudderError(f"X has the shape {matrix.shape}: give (rows, columns)")
    if not np.isfinite(matrix).all():
        raise JudderError("X holds NaN or infinity: drop or fill those rows")
    return matrix
