"""Dates and times of day, in their usual spellings."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

DAY = 86_400  # seconds
PAUSE = 10.5  # in usual intervals: a longer one interrupts a log
DATE_ORDERS = ("dmy", "mdy", "ymd")

_TIME = r"\d{1,2}:\d\d(:\d\d([.,:]\d+)?)?( ?[ap]m)?"
_ZONE = r" ?(z|utc|gmt|[-+]\d\d:?\d\d)"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATES = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": ("%Y-%m-%d",),
    r"\d\d?\.\d\d?\.\d{4}": ("%d-%m-%Y", "%m-%d-%Y"),
    r"\d\d?[-/]\d\d?[-/]\d{4}": ("%m-%d-%Y", "%d-%m-%Y"),
    r"\d\d\.\d\d\.\d\d": ("%d-%m-%y", "%y-%m-%d"),
    r"\d\d?[-/]\d\d?[-/]\d\d": ("%m-%d-%y", "%d-%m-%y", "%y-%m-%d"),
    rf"\d\d?[-/. ]+{_MONTH}[-/, ]+\d{{4}}": ("%d-%B-%Y",),
    rf"\d\d?[-/. ]+{_MONTH}[-/, ]+\d\d": ("%d-%B-%y",),
    rf"{_MONTH}[-/ ]+\d\d?[-/, ]+\d{{4}}": ("%B-%d-%Y",),
}
_ANY_DATE = "|".join(_DATES)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
# Rarer spellings, each with its replacement in one of the usual ones.
_RESPELLINGS = {
    rf"^{_WEEKDAY}": "",
    r"^([a-z]{3}) +(\d\d?) ([\d:.]{8,})(?: [a-z]{3,4})? (\d{4})$": "${1} ${2} ${4} ${3}",  # C's ctime
    r"^(\d{4})(\d\d)(\d\d)[t_ -](\d\d):?(\d\d):?(\d\d)": "${1}-${2}-${3} ${4}:${5}:${6}",
    r"^(\d{4}-\d\d-\d\d)[t_ ](\d\d)[.-](\d\d)[.-](\d\d)": "${1} ${2}:${3}:${4}",
    r"^(\d\d:\d\d[.]\d+)$": "0:${1}",  # minutes and seconds, all that Excel keeps of a fine timestamp
    r"(\d) at (\d)": "${1} ${2}",
    r"(:\d\d(?:[.]\d+)? ?[-+]\d\d)$": "${1}:00",
    r"(:[\d.]+(?: ?[ap]m)?) [a-z]{2,3}t$": "${1}",  # CET, PDT: local time
}
_MOMENT = re.compile(rf"(({_ANY_DATE})([t_, ]+{_TIME}({_ZONE})?)?|{_TIME})$", re.IGNORECASE)
_CLOCK = re.compile(r"\d\d[:.t_ -]\d\d|\d:\d\d|\d{4}$", re.IGNORECASE)  # spares most text the respelling
_PARTS = (
    r"(?i)^\s*(?P<date>[^:]*?)[t_, ]*"
    r"(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<zone>[-+]\d\d:?\d\d))?)?\s*$"
)


def is_moment(cell: str) -> bool:
    """Whether the cell looks like a date, a time of day, or both."""
    return bool(_MOMENT.match(cell) or (_CLOCK.search(cell) and _MOMENT.match(_respelled(cell))))


def _respelled(cell: str) -> str:
    for pattern, usual in _RESPELLINGS.items():
        cell = re.sub(f"(?i){pattern}", re.sub(r"\$\{(\d)\}", r"\\\1", usual), cell)
    return cell


class Moments(NamedTuple):
    values: pl.Series
    assumed: str = ""  # the order of day, month and year that was taken, if another fits too
    guessed: bool = False  # the dates give no sign that it is the right one
    reorders: bool = False  # the guess decides which rows follow each other, not just what their dates are called


def to_moments(cells: pl.Series, order: str | None = None) -> Moments:
    """The cells as datetimes. `order` is one of DATE_ORDERS, for dates that could be read in several ways.

    Times stay as written, unless their offsets from UTC differ: then they become UTC. Times of day with no date fall
    on 1 January 1970, and move on a day at each midnight.
    """
    for separator in " T":
        iso = f"%Y-%m-%d{separator}%H:%M:%S%.f"
        if re.match(rf"\d{{4}}-\d\d-\d\d{separator}[\d:.]{{8,}}$", cells.drop_nulls().head(1).str.join().item()):
            moments = cells.str.to_datetime(iso, time_unit="us", strict=False, cache=False)
            if moments.null_count() == cells.null_count():
                return Moments(moments)

    if not all(map(_MOMENT.match, cells.drop_nulls().gather_every(cells.len() // 20 + 1))):
        for pattern, usual in _RESPELLINGS.items():
            cells = cells.str.replace(f"(?i){pattern}", usual)
    parts = cells.str.extract_groups(_PARTS).struct.unnest()
    hour, minute, second = (parts[name].cast(pl.Int64, strict=False) for name in ("hour", "minute", "second"))
    afternoon = parts["half"].str.to_lowercase() == "pm"
    hour = (hour % 12 + 12 * afternoon.cast(pl.Int64)).fill_null(hour)
    seconds = 3600 * hour + 60 * minute + second.fill_null(0)
    if parts["zone"].drop_nulls().n_unique() > 1:
        zone = parts["zone"].str.replace(":", "").cast(pl.Int64, strict=False).fill_null(0)
        seconds -= zone.sign() * (zone.abs() // 100 * 3600 + zone.abs() % 100 * 60)
    fraction = parts["fraction"].str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    microseconds = seconds * 10**6 + fraction

    dates = parts["date"].fill_null("")
    if (dates != "").mean() < 0.5:  # type: ignore[operator]
        midnights = (seconds.forward_fill().diff() < -DAY / 2).fill_null(False).cum_sum().cast(pl.Int64)
        return Moments((microseconds + midnights * DAY * 10**6).cast(pl.Datetime("us")).alias(cells.name))
    readings = {
        name: (days.cast(pl.Int64) * DAY * 10**6 + microseconds.fill_null(0)).cast(pl.Datetime("us")).alias(cells.name)
        for name, days in _to_days(dates).items()
    }
    if order in readings or len(readings) == 1:
        return Moments(readings[order] if order in readings else next(iter(readings.values())))
    return _likeliest(readings)


def _to_days(dates: pl.Series) -> dict[str, pl.Series]:
    """The different readings that fit the most dates, by their order of day, month and year."""
    distinct = dates.unique(maintain_order=True)
    formats = [
        format
        for pattern, formats in _DATES.items()
        if distinct.str.contains(f"(?i)^({pattern})$").any()
        for format in formats
    ]
    dashed = distinct.str.replace_all(r"[-/., ]+", "-")
    readings = {format: dashed.str.to_date(format, strict=False) for format in formats or ["%Y-%m-%d"]}
    fewest = min(days.null_count() for days in readings.values())
    fitting: dict[str, pl.Series] = {}
    for format, days in readings.items():
        if days.null_count() == fewest:
            fitting.setdefault(format.lower()[1::3].replace("b", "m"), days)
    first = next(iter(fitting.values()))
    if all(days.equals(first) for days in fitting.values()):
        fitting = {"": first}
    return {name: dates.replace_strict(distinct, days, return_dtype=pl.Date) for name, days in fitting.items()}


def _likeliest(readings: dict[str, pl.Series]) -> Moments:
    """The one reading in which the dates run one way and without a pause, or else that in which they lie closest."""
    shapes = {name: _shape(moments) for name, moments in readings.items()}
    left = list(readings)
    left = [name for name in left if shapes[name].one_way] or left
    left = [name for name in left if not shapes[name].pauses] or left
    best = min(left, key=lambda name: shapes[name].span)
    reorders = any(shapes[name][:2] != shapes[best][:2] for name in left)
    return Moments(readings[best], best, len(left) > 1, reorders)


class _Shape(NamedTuple):
    ranks: list[int]  # of the days, in the order in which they first appear
    pauses: list[int]  # among the sorted moments
    one_way: bool
    span: int


def _shape(moments: pl.Series) -> _Shape:
    times = moments.drop_nulls().cast(pl.Int64)
    ranks = (times // (DAY * 10**6)).unique(maintain_order=True).rank("ordinal").to_list()
    steps = np.diff(np.unique(times.to_numpy()))
    pauses = np.flatnonzero(steps > PAUSE * np.median(steps)).tolist() if len(steps) else []
    return _Shape(ranks, pauses, sorted(ranks) in (ranks, ranks[::-1]), int(steps.sum()))
