"""The search for outliers, from a table to its result."""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.detectors.hbos import HBOS
from judder.detectors.hbos_bins import Floats
from judder.errors import JudderError
from judder.naming import listed
from judder.tables.columns import Symptom
from judder.tables.cutoff import automatic_cutoff, lowered_for_wild_readings, row_totals
from judder.tables.devices import device_column
from judder.tables.episodes import find_episodes
from judder.tables.groups import Grouped, grouped_reference, score_groups
from judder.tables.kinds import ID
from judder.tables.names import Names
from judder.tables.results import Outliers, renamed
from judder.tables.robust import Mask
from judder.tables.roles import Roles, assign_roles, describe
from judder.tables.series import split_series
from judder.tables.sources import for_scoring, load


def outliers(
    table: Any,
    *,
    columns: Names | None = None,
    exclude: Names | None = None,
    by: str | None = None,
    order: str | None = None,
    dates: str | None = None,
    separator: str | None = None,
    reference: Any = None,
    threshold: float | None = None,
    top: int | None = None,
    past: bool = True,
    bins: int | None = None,
    equal_width: bool = False,
) -> Outliers:
    """Score each row of `table`: a file, a pandas or polars frame, a dict of columns or an array.

    Args:
        columns: Score only these: names, numbers from 1, or ranges such as "2-5". By default, all that hold readings.
        exclude: Columns not to score, in the same form.
        by: The column whose groups are scored apart, or "none". By default, one that tells devices apart, if any does.
        order: The time or counter column. By default it is looked for.
        dates: "dmy", "mdy" or "ymd", for dates that can be read in several ways.
        separator: One character, "tab" or "space". By default it is found.
        reference: A healthy table to fit on, of any of the same kinds. By default, `table` itself.
        threshold: Flag the rows above this score, from 0. By default the cut-off is automatic.
        top: Flag so many rows, the highest.
        past: True by default, which also scores ordered readings against their recent past.
        bins, equal_width: As for `HBOS`.
    """
    _check_cutoff(threshold, top)
    hbos = HBOS(bins, equal_width)
    notes: list[str] = []
    source = load(table, "the table", dates, separator, notes)
    fitted_on = None if reference is None else load(reference, "the reference", dates, separator, notes)
    roles = assign_roles(source.table, source.name, columns, exclude, by, order)
    if fitted_on and by is None and roles.by is None:  # the table may hold only a reading or two of each device
        spare = [*roles.left_out, *(roles.readings if columns is None and roles.readings[1:] else [])]
        devices = device_column(fitted_on.table, [name for name in spare if name in fitted_on.table.columns], None)
        roles = assign_roles(source.table, source.name, columns, exclude, devices, order) if devices else roles
    when = None if roles.order is None else source.as_shown(roles.order, roles.order_columns)
    notes += _notes(source.table, roles, past)
    if by is None:
        notes += _notes_on_devices(source.table, roles)
    groups = split_series(source.table, roles.by, roles.order)
    if reference is None and len(groups) == source.table.height > 1:
        raise JudderError(f"{source.name}: no two rows share a value of {roles.by}; give --by another column")
    grouped = Grouped([for_scoring(source.table[name]) for name in roles.readings], groups)
    healthy = grouped_reference(fitted_on, grouped, roles, notes) if fitted_on else grouped

    contributions, symptoms, healthy_parts = score_groups(grouped, healthy, hbos, past)
    score = contributions.sum(axis=0)
    automatic = automatic_cutoff(row_totals(healthy_parts), len(score))
    if roles.order is None or not past:  # the recent past makes a wild reading stand out
        automatic = lowered_for_wild_readings(automatic, score, contributions, healthy_parts)
    cutoff = automatic if threshold is None else threshold
    outlier, cutoff = (score > cutoff, cutoff) if top is None else _highest(score, top)
    cause = _causes(roles.readings, contributions, symptoms, outlier)
    return Outliers(
        source=source.name,
        table=source.table,
        cells=source.cells,
        score=score,
        outlier=outlier,
        cause=cause,
        contributions=contributions.T,
        cutoff=cutoff,
        automatic_cutoff=automatic,
        episodes=[] if when is None else find_episodes(groups, when, score, outlier, cause),
        columns=roles.readings,
        left_out=roles.left_out,
        order=roles.order,
        when=when,
        by=roles.by,
        has_reference=reference is not None,
        notes=notes,
    )


def _check_cutoff(threshold: float | None, top: int | None) -> None:
    if threshold is not None and top is not None:
        raise JudderError("--threshold and --top both set the cut-off; give only one")
    if threshold is not None and not 0 <= threshold < math.inf:
        raise JudderError(f"--threshold {threshold} is not a score; give a number, 0 or more")
    if top is not None and top < 0:
        raise JudderError(f"--top {top} is not a number of rows; give 0 or more")


def _notes(table: pl.DataFrame, roles: Roles, past: bool) -> list[str]:
    notes = []
    if told := {name: why for name, why in roles.left_out.items() if why not in ("not chosen", "excluded", "group")}:
        notes.append(f"left out {describe(told)}")
    if roles.order is not None and past:
        notes.append(f"readings are also scored against their recent past, in order of {roles.order.name}")
    for name in roles.readings:
        if missing := table[name].null_count() + (table[name].is_nan().sum() if table[name].dtype.is_float() else 0):
            notes.append(f"{name} is missing in {missing:,} of {table.height:,} rows, and adds nothing to their scores")
    notes += [f"the table's own {old} column is now called {new}" for old, new in renamed(table.columns).items()]
    return notes


def _notes_on_devices(table: pl.DataFrame, roles: Roles) -> list[str]:
    """The devices that were found or, if none were, the IDs that might be devices after all."""
    if roles.by:
        names = [str(name) for name in table[roles.by].drop_nulls().unique(maintain_order=True)]
        named = listed(names if len(names) <= 10 else [*names[:10], f"{len(names) - 10:,} more"])
        return [f"each {roles.by} is scored apart: {named}; --by none scores all rows together"]
    ids = [name for name, why in roles.left_out.items() if why == ID and 1 < table[name].n_unique() <= len(table) / 20]
    return [f"all rows are scored together; --by {name} scores each apart" for name in ids]


def _highest(score: Floats, count: int) -> tuple[Mask, float]:
    """Exactly `count` rows, the earlier of equals first, and the highest score of the others."""
    ranked = np.argsort(-score, kind="stable")
    outlier = np.zeros(len(score), dtype=bool)
    outlier[ranked[:count]] = True
    return outlier, float(score[ranked[count]]) if count < len(score) else 0.0


def _causes(names: list[str], contributions: Floats, symptoms: NDArray[np.int8], outlier: Mask) -> pl.Series:
    """For each outlier, the column that adds most to its score, and what is wrong with it."""
    rows = np.flatnonzero(outlier)
    blamed = np.argmax(contributions[:, rows], axis=0)
    causes = [f"{name} {symptom.name.lower()}" for name in names for symptom in Symptom]
    codes = np.full(len(outlier), len(causes))
    codes[rows] = blamed * len(Symptom) + symptoms[blamed, rows]
    return pl.Series("cause", [*causes, ""]).gather(codes)
