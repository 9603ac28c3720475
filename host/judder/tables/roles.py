"""The role of each of a table's columns, from the options and from what the column holds."""

from dataclasses import dataclass

import polars as pl

from judder.errors import JudderError
from judder.tables.devices import device_column
from judder.tables.kinds import EMPTY, LABEL, TIME, kind_of
from judder.tables.names import Names, find_column, find_columns
from judder.tables.order import calendar_columns, find_order, given_order
from judder.tables.results import ADDED_COLUMNS

NO_GROUPS = "none"


@dataclass(frozen=True)
class Roles:
    readings: list[str]
    left_out: dict[str, str]  # each with its reason
    order: pl.Series | None
    order_columns: list[str]  # those that it is made of
    by: str | None


def assign_roles(
    table: pl.DataFrame, source: str, columns: Names | None, exclude: Names | None, by: str | None, order: str | None
) -> Roles:
    """`by` is a column, or "none" for no groups, or None to look for a column of devices."""
    if by is None:
        together = _assign_roles(table, source, columns, exclude, None, order)
        scored = together.readings if columns is not None or len(together.readings) == 1 else []
        spoken_for = {*scored, *together.order_columns}
        others = [name for name in table.columns if name not in spoken_for and together.left_out.get(name) != LABEL]
        if (by := device_column(table, others, together.order)) is None:
            return together
    elif by == NO_GROUPS and by not in table.columns:
        by = None
    return _assign_roles(table, source, columns, exclude, by, order)


def _assign_roles(
    table: pl.DataFrame, source: str, columns: Names | None, exclude: Names | None, by: str | None, order: str | None
) -> Roles:
    by = find_column(table, by, source, "--by") if by is not None else None
    order = find_column(table, order, source, "--order") if order is not None else None
    asked = find_columns(table, columns, source, "--columns") if columns is not None else None
    excluded = find_columns(table, exclude, source, "--exclude") if exclude is not None else []
    grouped = table.sort(by, maintain_order=True) if by else table
    kinds = {name: kind for name in table.columns if (kind := kind_of(grouped[name]))}
    kinds |= dict.fromkeys(calendar_columns(table), TIME)
    if set(ADDED_COLUMNS) <= set(table.columns):
        kinds |= dict.fromkeys(ADDED_COLUMNS, "earlier result")

    left_out = dict(kinds)
    if asked is not None:
        left_out = {name: kinds.get(name, "not chosen") for name in table.columns if name not in asked}
    left_out |= dict.fromkeys(excluded, "excluded")
    if order and order not in (asked or ()):
        left_out[order] = "order"
    if by:
        left_out[by] = "group"
    if table.width == 1 and kinds.get(table.columns[0]) not in (TIME, EMPTY) and not (by or order or excluded):
        left_out = {}  # whatever it looks like, it is what the user came to score
    left_out = {name: left_out[name] for name in table.columns if name in left_out}
    readings = [name for name in table.columns if name not in left_out]
    if not readings:
        raise JudderError(f"{source}: no column is left to score ({describe(left_out)}); name some with --columns")
    if order:
        return Roles(readings, left_out, given_order(table[order], source), [order], by)
    clocks = {name: kind for name, kind in kinds.items() if name in left_out and name not in (by, *excluded)}
    return Roles(readings, left_out, *find_order(table, clocks), by)


def describe(left_out: dict[str, str]) -> str:
    return ", ".join(f"{name}: {reason}" for name, reason in left_out.items())
