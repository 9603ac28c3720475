"""Columns by name: the words that say what one holds, and finding those that an option names."""

import re
from collections.abc import Sequence

import polars as pl

from judder.errors import JudderError

Names = str | Sequence[str | int]

TIME_NAMES = {"time", "timestamp", "datetime", "date", "epoch", "unixtime"}
TIME_WORDS = TIME_NAMES | {"t", "ts", "ms", "millis", "micros", "sec", "secs", "second", "seconds", "elapsed", "uptime"}
TIME_WORDS |= {"minute", "minutes", "hour", "hours", "day", "days", "week", "month", "year"}
TIME_UNITS = {"s", "ms", "us", "ns", "sec", "seconds", "min", "h", "utc", "unix", "local", "stamp"}
COUNTER_WORDS = {"index", "idx", "row", "seq", "sequence", "reading", "sample", "counter", "n", "no", "nr", "step"}
COUNTER_WORDS |= {"number", "cycle", "frame", "tick", "ticks", "count", "total", "cumulative"}
ID_WORDS = {"id", "uid", "uuid", "guid"}
LABEL_WORDS = {"label", "labels", "anomaly", "anomalous", "outlier", "changepoint"}

_DEVICES = {"device", "mote", "node", "station", "host", "entity", "logger", "serial", "mac"}
# A column with one of these names alone may hold a state or a reading, so they count only as in `pump_id`.
_EQUIPMENT = {"sensor", "machine", "unit", "asset", "board", "meter", "probe", "pump", "motor", "fan", "engine"}
_IDENTIFIERS = ID_WORDS | {"name", "no", "nr", "number", "address"}


def words_of(name: str) -> list[str]:
    """In lower case, whether the name is in snake_case or camelCase."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_a_device(words: list[str]) -> bool:
    """True of `mote`, `deviceId` and `sensor name`, but not of `device_status` or `batch_id`."""
    nouns = set(words) - _IDENTIFIERS
    return bool(nouns) and nouns <= _DEVICES | _EQUIPMENT and not (_DEVICES | _IDENTIFIERS).isdisjoint(words)


def find_column(table: pl.DataFrame, name: str | int, source: str, option: str) -> str:
    """The column of that name, in any letter case and with or without its unit, or of that number, counting from 1."""
    if isinstance(name, str) and name in table.columns:
        return name
    wanted = str(name).strip().casefold()
    alike = [column for column in table.columns if column.strip().casefold() == wanted]
    alike = alike or [column for column in table.columns if re.split(r" ?[(\[]", column.casefold())[0] == wanted]
    if len(alike) == 1:
        return alike[0]
    if re.fullmatch("[0-9]{1,9}", wanted) and 1 <= int(wanted) <= table.width:
        return table.columns[int(wanted) - 1]
    known = ", ".join(table.columns[:20]) + (", ..." if table.width > 20 else "")
    raise JudderError(f"{source}: has no column {name!r}; give {option} a name or number from: {known}")


def find_columns(table: pl.DataFrame, names: Names, source: str, option: str) -> list[str]:
    if isinstance(names, str):
        names = [names] if names in table.columns else names.split(",")
    found = []
    for name in names:
        span = re.fullmatch(r"\s*([0-9]+)-([0-9]+)\s*", str(name)) if name not in table.columns else None
        if span:
            first, last = sorted(table.columns.index(find_column(table, end, source, option)) for end in span.groups())
            found += table.columns[first : last + 1]
        else:
            found.append(find_column(table, name, source, option))
    return found
