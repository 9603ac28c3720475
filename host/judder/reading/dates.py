"""Dates and times of day, in their usual spellings."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from judder.errors import JudderError

DAY = 86_400  # seconds
PAUSE = 10.5  # in usual intervals: a longer one interrupts a log

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?\.\d\d?\.\d{4}|"
    rf"(\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.|(\d\d?[-/. ]+{_MONTH}|{_MONTH}[-/ ]+\d\d?)[-/, ]+)\d\d(\d\d)?"
)
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(:(?P<second>\d\d)([.,:](?P<fraction>\d+))?)? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>(utc|gmt)?[-+]\d\d?(:?\d\d)?|z|utc|msk|mes?z|[a-z]{2,3}t)?( ?[(\[][a-z_/ ]+.)?"
)
_MOMENT = rf"(?i)^\s*(?P<date>{_DATE})?(([t_, ]*| at )(?:{_TIME}))?\s*$"
_HINT = re.compile(r"(?i)\d:\d\d|\d[-/.]\d+[-/.]\d|\d{8}[t_ -]|[a-z]{3}.*\d\d")  # rules out most other cells quickly
_PLAIN = re.compile(r"(?:\d{4}-\d\d-\d\d([ T]))?\d\d:\d\d:[\d.]+$")
_FIXED_FRACTIONS = {0: "", 3: ".%3f", 6: ".%6f"}  # by their decimals; polars parses a fixed width five times as fast
_RESPELLINGS = {
    r"^((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|\d+ days?),? +": "",  # a duration's days are counted again at midnight
    r"^([a-z]{3} +\d\d?) ([\d:.]{8,}(?: \S+)?) (20\d\d|19\d\d)$": "$1 $3 $2",  # C's ctime
    r"^(\d{4})-?(\d\d)-?(\d\d)[t_ -](\d\d)[:.-]?(\d\d)[:.-]?(\d\d)": "$1-$2-$3 $4:$5:$6",
    r"^(\d\d:\d\d[.]\d+)$": "0:$1",  # minutes and seconds, all that Excel keeps of a fine timestamp
}
_ZONES = {  # by their hours east of UTC
    -9: "akst", -8: "akdt pst", -7: "pdt mst", -6: "mdt cst", -5: "cdt est", -4: "edt ast", -3.5: "nst", -3: "adt",
    -2.5: "ndt", 0: "z utc gmt wet", 1: "west bst cet mez", 2: "cest mesz eet", 3: "eest msk", 9.5: "acst", 10: "aest",
    10.5: "acdt", 11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip


def is_moment(cell: str) -> bool:
    """Whether the cell looks like a date, a time of day, or both."""
    if len(cell) > 80 or not _HINT.search(cell):
        return False
    if not re.match(_MOMENT, cell):
        for pattern, usual in _RESPELLINGS.items():
            cell = re.sub(f"(?i){pattern}", usual.replace("$", "\\"), cell)
    return bool(cell.strip() and re.match(_MOMENT, cell))


class Moments(NamedTuple):
    values: pl.Series
    assumed: str = ""  # the order of day, month and year that was taken, if another fits too
    guessed: bool = False  # the dates give no sign that it is the right one
    reorders: bool = False  # the guess decides which rows follow each other


def to_moments(cells: pl.Series, order: str | None = None, like: str = "") -> Moments:
    """As written, or in UTC if the zones differ, or in the zone of `like`. Times of day start on 1 January 1970."""
    if (plain := _in_plain_format(cells)) is not None:
        return Moments(plain)
    if not cells.str.contains(_MOMENT).all():
        for pattern, usual in _RESPELLINGS.items():
            cells = cells.str.replace(f"(?i){pattern}", usual)
    only_named_groups = re.sub(r"(?<!\[)\((?!\?)", "(?:", _MOMENT)  # the others would only cost time
    parts = cells.str.extract_groups(only_named_groups).struct.unnest()
    seconds = _seconds_of_day(parts, like)
    micros = seconds * 10**6 + parts["fraction"].str.pad_end(6, "0").str.head(6).cast(int, strict=False).fill_null(0)

    def on(days: pl.Series, times: pl.Series) -> pl.Series:
        return (days.cast(pl.Int64) * DAY * 10**6 + times).cast(pl.Datetime("us")).alias(cells.name)

    if 2 * parts["date"].count() <= micros.count():
        midnights = (seconds.forward_fill().diff() < -DAY / 2).fill_null(False)
        return Moments(on(midnights.cum_sum(), micros))
    readings = {name: on(days, micros.fill_null(0)) for name, days in _dates_by_order(parts["date"]).items()}
    if order in readings:
        return Moments(readings[order])
    first = next(iter(readings.values()))
    return Moments(first) if all(map(first.equals, readings.values())) else _likeliest(readings)


def _in_plain_format(cells: pl.Series) -> pl.Series | None:
    """ISO dates with times, or times within one day. polars is much faster with one fixed format."""
    if not (plain := _PLAIN.match("".join(cells.drop_nulls()[:1]))):
        return None
    after_date = plain[1]
    dated = cells if after_date else "1970-01-01 " + cells
    lengths, decimals = cells.str.len_bytes(), len(plain[0].partition(".")[2])
    fraction = _FIXED_FRACTIONS.get(decimals, "%.f") if lengths.min() == lengths.max() else "%.f"
    format = f"%Y-%m-%d{after_date or ' '}%H:%M:%S{fraction}"
    moments = dated.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    is_complete = moments.count() == cells.count() and (after_date or moments.drop_nulls().is_sorted())
    return moments.alias(cells.name) if is_complete else None


def _seconds_of_day(parts: pl.DataFrame, like: str) -> pl.Series:
    hour, minute, second = (parts[name].cast(pl.Int64, strict=False) for name in ("hour", "minute", "second"))
    hour = (hour % 12 + 12 * parts["half"].str.contains("[pP]").cast(pl.Int64)).fill_null(hour)
    seconds = 3600 * hour + 60 * minute + second.fill_null(0)
    zones, wanted = (
        set(parts["zone"].drop_nulls().unique()),
        match["zone"] if (match := re.match(_MOMENT, like)) else None,
    )
    if len(zones | {wanted} if wanted else zones) > 1:
        offsets = {zone: _offset(zone) - _offset(wanted or "utc") for zone in sorted(zones)}
        seconds -= parts["zone"].replace_strict(offsets, default=0)
    return seconds


def _dates_by_order(cells: pl.Series) -> dict[str, pl.Series]:
    """The dates, in each order of day, month and year that reads most of them. With dots, the day is likelier first."""
    dates, example = cells.str.replace_all(r"[-/., ]+", "-"), cells.drop_nulls()[0]
    has_month_name, has_century = re.search("(?i)[a-z]", example), re.search(r"\d{4}", example)
    codes = {"d": "%d", "m": "%B" if has_month_name else "%m", "y": "%Y" if has_century else "%y"}
    orders = ["dmy", "mdy"] if "." in example else ["mdy", "dmy"]
    if not has_month_name:
        orders.append("ymd")
    days = {order: dates.str.to_date("-".join(codes[part] for part in order), strict=False) for order in orders}
    most = max(found.count() for found in days.values())
    return {order: found for order, found in days.items() if found.count() == most}


def _offset(zone: str) -> int:
    """Seconds east of UTC."""
    if match := re.search(r"([-+])(\d\d??):?(\d\d)?$", zone):
        seconds = 3600 * int(match[2]) + 60 * int(match[3] or 0)
        return seconds if match[1] == "+" else -seconds
    for hours, names in _ZONES.items():
        if zone.lower() in names.split():
            return round(3600 * hours)
    raise JudderError(f"the times change zone, and {zone} is unknown; write offsets such as +01:00")


def _likeliest(readings: dict[str, pl.Series]) -> Moments:
    """The reading in which the dates run one way and without a pause, or else that in which they lie closest."""
    ranks, shapes = {}, {}
    for name, moments in readings.items():
        days = moments.drop_nulls().dt.date().unique(maintain_order=True).rank().to_list()
        steps = np.diff(np.unique(moments.drop_nulls().to_physical()))
        pauses = np.flatnonzero(steps > PAUSE * np.median(steps)).tolist() if len(steps) else []
        runs_one_way = sorted(days) in (days, days[::-1])
        ranks[name] = not runs_one_way, bool(pauses), steps.sum()
        shapes[name] = days, pauses
    best = min(ranks, key=ranks.__getitem__)
    rivals = [name for name in ranks if ranks[name][:2] == ranks[best][:2]]
    return Moments(readings[best], best, len(rivals) > 1, any(shapes[name] != shapes[best] for name in rivals))
