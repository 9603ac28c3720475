"""Scoring a table group by group, each against its own rows or against those of a reference."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.detectors.hbos import HBOS
from judder.detectors.hbos_bins import Floats
from judder.detectors.hbos_threads import each_column
from judder.errors import JudderError
from judder.tables.columns import Readings, score_column
from judder.tables.names import find_column
from judder.tables.roles import NO_GROUPS, Roles, assign_roles
from judder.tables.series import Series, split_series
from judder.tables.sources import Source, for_scoring, holds_numbers_as_text


@dataclass(frozen=True)
class Grouped:
    """The columns to score, and the rows of each group."""

    columns: list[pl.Series]
    groups: dict[Any, Series]

    def cells(self, column: int, group: Any) -> pl.Series:
        return self.columns[column][self.groups[group].rows]

    def readings(self, column: int, group: Any, past: bool, as_numbers: bool) -> Readings:
        cells = self.cells(column, group)
        segment = self.groups[group].segment if past else None
        return Readings(cells.cast(pl.Float64, strict=False) if as_numbers else cells, segment)


def grouped_reference(source: Source, grouped: Grouped, roles: Roles, notes: list[str]) -> Grouped:
    """The reference's columns that match the table's, and for each of the table's groups the rows to fit on."""
    table, columns = source.table, []
    for like in grouped.columns:
        column = for_scoring(table[find_column(table, like.name, source.name, "--columns")])
        if column.null_count() == len(column):
            raise JudderError(f"{source.name}: column {like.name!r} is empty; fill it, or leave it out with --exclude")
        if column.dtype != like.dtype:
            raise JudderError(
                f"{source.name}: column {like.name!r} holds numbers in one table and text in the other; "
                "correct it, or leave it out with --exclude"
            )
        columns.append(column)
    by = next((name for name in table.columns if roles.by and name.casefold() == roles.by.casefold()), None)
    given = roles.order.name if roles.order is not None and roles.order.name in table.columns else None
    own = assign_roles(table, source.name, [column.name for column in columns], None, by or NO_GROUPS, given)
    order = own.order
    if roles.order is not None and order is None:
        notes.append(f"{source.name} has no time or counter column, so its rows are taken to be in order")
        order = pl.Series(np.arange(table.height))
    groups = split_series(table, by, order)
    if by is None:
        return Grouped(columns, dict.fromkeys(grouped.groups, groups[None]))
    if unknown := [key for key in grouped.groups if key not in groups]:
        notes.append(f"{source.name} has no {by} {', '.join(map(str, unknown[:10]))}: fitted on the table's own rows")
    return Grouped(columns, groups)


def score_groups(grouped: Grouped, healthy: Grouped, hbos: HBOS, past: bool) -> tuple[Floats, NDArray[np.int8], Floats]:
    """Contributions and symptoms, and the contributions of the rows that were fitted on: each is columns x rows."""
    width = len(grouped.columns)
    shape = width, len(grouped.columns[0])
    contributions, symptoms = np.empty(shape), np.empty(shape, dtype=np.int8)

    def score(column: int, group: Any) -> Floats:
        fitted = healthy if group in healthy.groups else grouped
        may_be_mixed = len(grouped.groups) > 1 and grouped.columns[column].dtype == pl.String
        numeric = may_be_mixed and holds_numbers_as_text(fitted.cells(column, group))
        readings = grouped.readings(column, group, past, numeric)
        fit_on = readings if fitted is grouped else fitted.readings(column, group, past, numeric)
        scored, rows = score_column(readings, fit_on, copy(hbos), width), grouped.groups[group].rows
        contributions[column, rows], symptoms[column, rows] = scored.scores, scored.symptoms
        return scored.healthy_scores

    healthy_scores = [
        np.array(list(each_column(partial(score, group=group), width, len(series.rows))))
        for group, series in grouped.groups.items()
    ]
    return contributions, symptoms, np.hstack(healthy_scores)
