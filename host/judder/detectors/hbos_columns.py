"""Arrays, lists and data frames as columns of numbers or of categories, without importing any frame library."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judder.detectors.hbos_bins import Floats
from judder.detectors.hbos_threads import each_column
from judder.errors import JudderError

_BLOCK_CELLS = 1 << 15  # a transpose in blocks stays in the cache
_PART_ROWS = 1 << 18  # for one thread


@dataclass(frozen=True)
class Categories:
    labels: list[str]
    codes: NDArray[np.intp]  # into labels; -1 is a missing cell

    def __len__(self) -> int:
        return len(self.codes)


Column = Floats | Categories


def split_columns(X: Any, fitted_width: int | None = None) -> tuple[list[str] | None, list[Column]]:
    """The names, if X has any, and the columns. A flat X is one column, or one row if several were fitted."""
    if isinstance(X, np.ndarray) and X.dtype.names:
        X = {name: X[name] for name in X.dtype.names}
    if isinstance(X, Mapping):
        named = [column for cells in X.values() for column in split_columns(cells)[1]]
        if len(named) != len(X) or len(set(map(len, named))) > 1:
            raise JudderError("the columns have different lengths; give a value, NaN or None for each row of each")
        return [str(name) for name in X], named
    if hasattr(X, "collect_schema"):  # polars, whose frames may be lazy
        X = X.lazy().collect()
    if hasattr(X, "iloc") and X.ndim == 2:
        return [str(name) for name in X.columns], [_from_series(X.iloc[:, i]) for i in range(X.shape[1])]
    if hasattr(X, "get_columns"):
        return list(X.columns), [_from_series(series) for series in X.get_columns()]
    one_row = (fitted_width or 1) > 1
    if (hasattr(X, "iloc") or hasattr(X, "drop_nulls")) and not one_row:
        return None, [_from_series(X)]
    array = _as_array(X)
    if array.ndim < 2:
        array = array.reshape(1, -1) if one_row else array.reshape(-1, 1)
    if array.ndim > 2:
        raise JudderError(f"HBOS takes rows by columns, not {array.ndim} dimensions; reshape the array")
    if array.dtype.kind not in "fiub":
        return None, [_from_cells(cells) for cells in array.T]
    columns = np.empty(array.shape[::-1])

    def copy(part: int) -> None:
        stop, step = min((part + 1) * _PART_ROWS, len(array)), max(_BLOCK_CELLS // max(len(columns), 1), 64)
        for start in range(part * _PART_ROWS, stop, step):
            block = slice(start, min(start + step, stop))
            columns[:, block] = array[block].T

    list(each_column(copy, len(array) // _PART_ROWS + 1, len(array)))
    return None, list(columns)


def is_empty(column: Column) -> bool:
    """Whether every cell is missing."""
    if isinstance(column, Categories):
        return not column.labels
    return len(column) == 0 or (math.isnan(column[0]) and bool(np.isnan(column).all()))


def _as_array(X: Any) -> NDArray[Any]:
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise JudderError("HBOS was given rows of different lengths; put NaN or None in missing cells") from error
    # NumPy would turn the numbers in a list of mixed rows into text.
    return np.asarray(X, dtype=object) if array.dtype.kind in "US" else array


def _from_series(series: Any) -> Column:
    if hasattr(series, "iloc"):
        if series.dtype.kind in "fiub":
            return np.asarray(series.to_numpy(dtype=np.float64, na_value=np.nan))
        if series.dtype.kind in "mM":
            return _from_cells(series.to_numpy(series.dtype.base))
        codes, labels = series.factorize()
        if series.dtype.name != "category" and all(isinstance(label, Number) for label in labels):
            return np.array([*labels, np.nan], dtype=np.float64)[np.asarray(codes, dtype=np.intp)]
        return Categories([str(label) for label in labels], codes)
    if series.dtype.is_numeric() or series.dtype.to_python() is bool:
        return np.asarray(series.cast(float).to_numpy())
    if series.dtype.is_temporal():
        return _from_cells(series.to_numpy())
    text = series.cast(str)
    labels = text.drop_nulls().unique()
    codes = text.replace_strict(labels, np.arange(len(labels)), default=-1, return_dtype=int)
    return Categories(labels.to_list(), codes.to_numpy())


def _from_cells(cells: NDArray[Any]) -> Column:
    if cells.dtype.kind in "mM":
        origin = np.zeros(1, dtype=cells.dtype)
        return np.asarray((cells - origin) / np.timedelta64(1, "s"))
    present = [None if isinstance(cell, Number) and cell != cell else cell for cell in cells.tolist()]
    if all(cell is None or isinstance(cell, Number | np.bool_) for cell in present):
        return np.array(present, dtype=np.float64)
    labels: dict[str, int] = {}
    codes = [-1 if cell is None else labels.setdefault(str(cell), len(labels)) for cell in present]
    return Categories(list(labels), np.array(codes, dtype=np.intp))
