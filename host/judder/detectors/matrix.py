"""Checking a matrix of features once, at the edge."""

import numpy as np
from numpy.typing import ArrayLike

from judder.errors import JudderError
from judder_export.arrays import Floats


def checked_matrix(X: ArrayLike) -> Floats:
    try:
        X = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise JudderError(f"X is not a table of numbers ({error}): give numeric columns only") from error
    if X.ndim != 2 or X.shape[1] == 0:
        raise JudderError(f"X has the shape {X.shape}: give (rows, columns)")
    if not np.isfinite(X).all():
        raise JudderError("X holds NaN or infinity: drop or fill those rows")
    return X
