"""A table's rows, split into groups and put in time order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.reading.dates import PAUSE

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Series:
    """The rows of one group, oldest first."""

    rows: Rows
    segment: Rows | None  # for each row, a number that goes up after a pause or a clock change; None without an order


def split_series(table: pl.DataFrame, by: str | None, order: pl.Series | None) -> dict[Any, Series]:
    groups: dict[Any, Rows] = {None: np.arange(table.height)}
    if by:
        keys = table[by].fill_nan(None) if table[by].dtype.is_float() else table[by]
        listed = pl.DataFrame({"key": keys}).with_row_index().group_by("key", maintain_order=True).agg("index")
        groups = {key: rows.to_numpy().astype(np.intp) for key, rows in zip(*listed.get_columns(), strict=True)}
    if order is None:
        return {key: Series(rows, None) for key, rows in groups.items()}
    if not (order.dtype.is_numeric() or order.dtype.is_temporal()):
        order = pl.Series(np.arange(table.height))
    times = order.to_physical().cast(pl.Float64).fill_nan(None).forward_fill().backward_fill().to_numpy()
    times = np.nan_to_num(times, posinf=0, neginf=0)
    return {key: _in_order(rows, times) for key, rows in groups.items()}


def _in_order(rows: Rows, times: NDArray[np.float64]) -> Series:
    steps = np.diff(times[rows])
    forward, back = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    # A log whose clock is set back now and then is in order already; sorting would interleave two stretches.
    # So is one whose clock goes round, as an hour of the day does.
    turns, moves = sorted((forward, back))
    if turns > moves / 50 and not (turns < moves / 8 and len(np.unique(times[rows])) < 0.6 * moves):
        rows = rows[np.argsort(times[rows], kind="stable")]
    elif back > forward:
        rows = rows[::-1]
    steps = np.diff(times[rows])
    usual = np.median(steps[steps > 0]) if forward or back else 0
    return Series(rows, np.concatenate([[0], np.cumsum((steps < 0) | (steps > PAUSE * usual))]))


def is_time_of_day(column: pl.Series) -> bool:
    """The reader puts times that have no date in January 1970."""
    return column.dtype == pl.Time or (column.dtype == pl.Datetime and (column.dt.year() == 1970).all())


def runs(mask: NDArray[np.bool_]) -> tuple[Rows, Rows]:
    """Where each run of True starts, and where it stops (one past its end)."""
    padded = np.concatenate([[False], mask, [False]])
    (edges,) = (padded[1:] != padded[:-1]).nonzero()
    return edges[::2], edges[1::2]
