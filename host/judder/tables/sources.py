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
from judder.reading.column_types import ColumnTyper
from judder.reading.dates import is_moment
from judder.reading.notes import Tally
from judder.tables.series import is_time_of_day


@dataclass(frozen=True)
class Source:
    name: str
    table: pl.DataFrame
    cells: pl.DataFrame
    guessed: set[str]  # columns whose order of day and month is a guess

    def as_shown(self, order: pl.Series, columns: list[str]) -> pl.Series:
        """The order that `columns` give, for people to read. Dates that are only a guess stay as they were written."""
        if self.guessed.intersection(columns):
            return (
                pl.select(pl.concat_str(map(pl.lit, self.cells[columns]), separator=" ")).to_series().alias(order.name)
            )
        return order.dt.time() if is_time_of_day(order) else order


def load(table: Any, unnamed: str, dates: str | None, separator: str | None, notes: list[str]) -> Source:
    guessed = set[str]()
    if isinstance(table, str | PathLike):
        typed, cells = read_table_text(Path(table), dates=dates, separator=separator, notes=notes, guessed=guessed)
        source = Source(str(table), typed, cells, guessed)
    else:
        frame, tally = _as_polars(table), Tally(unnamed)
        typer = ColumnTyper(tally, dates, guessed)
        typed = frame.with_columns(typer.typed(column) for column in frame if _holds_dates_as_text(column))
        source = Source(unnamed, typed, frame, guessed)
        notes += tally.notes()
    if source.table.is_empty():
        raise JudderError(f"{source.name}: has no rows; give a table with at least one")
    return source


def for_scoring(column: pl.Series) -> pl.Series:
    if column.dtype.is_temporal():
        column = column.to_physical()
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    return column.cast(pl.String).str.normalize("NFKC").str.to_lowercase()  # "OK" and "ok" are one state


def holds_numbers_as_text(cells: pl.Series) -> bool:
    """Whether one device's cells are readings, in a column that is text because other devices log words there."""
    if cells.dtype != pl.String:
        return False
    numbers = cells.cast(pl.Float64, strict=False).drop_nulls()
    return len(numbers) >= 0.9 * cells.count() and numbers.n_unique() > 10


def _holds_dates_as_text(column: pl.Series) -> bool:
    return column.dtype == pl.String and any(map(is_moment, column.drop_nulls().head(1)))


def _as_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if isinstance(table, dict):
        try:
            return pl.DataFrame(table, strict=False)
        except pl.exceptions.ShapeError as error:
            raise JudderError("the table: its columns have different lengths; put None in missing cells") from error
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
            series[i] = pl.Series(table.iloc[:, i].dt.tz_localize(None).to_numpy("datetime64[us]"))
        elif isinstance(dtype, np.dtype) and dtype.kind in "iub":
            series[i] = pl.Series(table.iloc[:, i].to_numpy())
    return pl.DataFrame(dict(zip(names, series, strict=True)))


def _as_series(column: Column) -> pl.Series:
    if isinstance(column, Categories):
        return pl.Series([*column.labels, None], dtype=pl.String).gather(column.codes)
    return pl.Series(column, nan_to_null=True)
