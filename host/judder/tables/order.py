"""Finding the time or counter that orders a table's rows."""

from itertools import takewhile

import polars as pl

from judder.errors import JudderError
from judder.naming import listed
from judder.tables.kinds import COUNTER, TIME
from judder.tables.series import is_time_of_day

_CALENDAR = {"year": (1, 9999), "month": (1, 12), "day": (1, 31), "hour": (0, 24), "minute": (0, 59), "second": (0, 60)}


def calendar_columns(table: pl.DataFrame) -> list[str]:
    """The columns of a date that is split into year, month and so on, the largest unit first."""
    names = {column.name.strip().casefold(): column.name for column in table if column.dtype.is_numeric()}
    parts = [names[unit] for unit in takewhile(names.__contains__, _CALENDAR)]
    is_date = len(parts) > 1 and all(
        table[name].is_between(*_CALENDAR[unit]).all() for name, unit in zip(parts, _CALENDAR, strict=False)
    )
    return parts if is_date else []


def _from_calendar(table: pl.DataFrame, parts: list[str]) -> pl.Series:
    given = [pl.lit(table[name]).cast(pl.Float64) for name in parts]
    year, month, day, hour, minute, second = given + [pl.lit(start) for start in (1, 0, 0, 0)[len(parts) - 2 :]]
    first = pl.datetime(year.cast(pl.Int32), month.cast(pl.Int8), 1)
    since = (((day - 1) * 24 + hour) * 60 + minute) * 60 + second
    return pl.select(first + (since * 1e6).cast(pl.Int64).cast(pl.Duration("us"))).to_series().alias(listed(parts))


def find_order(table: pl.DataFrame, kinds: dict[str, str]) -> tuple[pl.Series | None, list[str]]:
    """The finest of the time columns, or else of the counters, and the names of the columns that it is made of.

    A date and a time of day are read together, as are a year, a month and so on.
    """
    times = [table[name] for name, kind in kinds.items() if kind == TIME and _is_ordinal(table[name])]
    counters = [table[name] for name, kind in kinds.items() if kind == COUNTER]
    clocks = [column.dt.time() for column in times if is_time_of_day(column)]
    dates = [column for column in times if _is_date(column) and not is_time_of_day(column)]
    if dates and clocks:
        combined = pl.select(pl.lit(dates[0]).dt.combine(pl.lit(clocks[0]))).to_series()
        return combined.alias(f"{dates[0].name} and {clocks[0].name}"), [dates[0].name, clocks[0].name]
    if (
        (parts := calendar_columns(table))
        and kinds.keys() >= {*parts}
        and not any(c.dtype.is_temporal() for c in times)
    ):
        return _from_calendar(table, parts), parts
    candidates = times or counters
    if len(candidates) > 1:
        candidates = [max(candidates, key=lambda column: (column.dtype.is_temporal(), column.n_unique()))]
    # Times in words of their own cannot be compared, but they do say that the rows are in order.
    candidates += [table[name] for name, kind in kinds.items() if kind == TIME]
    return (candidates[0], [candidates[0].name]) if candidates else (None, [])


def _is_date(column: pl.Series) -> bool:
    return column.dtype == pl.Date or (column.dtype == pl.Datetime and (column.dt.truncate("1d") == column).all())


def given_order(column: pl.Series, source: str) -> pl.Series:
    if not _is_ordinal(column):
        raise JudderError(f"{source}: column {column.name!r} holds neither times nor numbers; give --order another")
    return column


def _is_ordinal(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype.is_temporal()
