"""Files, data frames and arrays as tables, and their columns as HBOS takes them."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from judder.detectors.hbos_columns import Categories, Column, split_columns
from judder.errors import JudderError
from judder.reading import read_table_text


@dataclass(frozen=True)
class Source:
    name: str
    table: pl.DataFrame
    cells: pl.DataFrame


def load(table: Any, unnamed: str, notes: list[str]) -> Source:
    if isinstance(table, str | PathLike):
        source = Source(str(table), *read_table_text(Path(table), notes=notes))
    else:
        frame = _as_polars(table)
        source = Source(unnamed, frame, frame)
    if source.table.is_empty():
        raise JudderError(f"{source.name}: has no rows; give a table with at least one")
    return source


def for_scoring(column: pl.Series) -> pl.Series:
    if column.dtype.is_temporal():
        column = column.to_physical()
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    return column.cast(pl.String).str.normalize("NFKC").str.to_lowercase()  # "OK" and "ok" are one state


def _as_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | dict):
        return pl.DataFrame(table, strict=False)
    # pl.from_pandas would need pyarrow.
    from_pandas = hasattr(table, "iloc") and table.ndim == 2
    if from_pandas and (table.index.name is not None or table.index.dtype.kind == "M"):
        table = table.reset_index()
    names, columns = split_columns(table)
    names = names or [f"column_{i + 1}" for i in range(len(columns))]
    if len(set(names)) < len(names):
        raise JudderError("the table: two columns have the same name; rename one")
    series = [_as_series(column) for column in columns]
    for i, dtype in enumerate(table.dtypes if from_pandas else ()):
        if dtype.kind == "M":
            series[i] = pl.Series(table.iloc[:, i].values.astype("datetime64[us]"))
        elif isinstance(dtype, np.dtype) and dtype.kind in "iub":
            series[i] = pl.Series(table.iloc[:, i].to_numpy())
    return pl.DataFrame(dict(zip(names, series, strict=True)))


def _as_series(column: Column) -> pl.Series:
    if isinstance(column, Categories):
        return pl.Series([*column.labels, None], dtype=pl.String).gather(column.codes)
    return pl.Series(column, nan_to_null=True)
