"""Dates and times of day, in their usual spellings."""

import re

import polars as pl

DAY = 86_400  # seconds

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
_MOMENT = re.compile(rf"(({_ANY_DATE})([t_, ]+{_TIME}({_ZONE})?)?|{_TIME})$", re.IGNORECASE)
_PARTS = (
    r"(?i)^\s*(?P<date>[^:]*?)[t_, ]*"
    r"(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<zone>[-+]\d\d:?\d\d))?)?\s*$"
)


def is_moment(cell: str) -> bool:
    """Whether the cell looks like a date, a time of day, or both."""
    return _MOMENT.match(cell) is not None


def to_moments(cells: pl.Series) -> tuple[pl.Series, str]:
    """The cells as datetimes, and the date format assumed if another would have fitted too.

    Times stay as written, unless their offsets from UTC differ: then they become UTC. Times of day with no date fall
    on 1 January 1970, and move on a day at each midnight.
    """
    for separator in " T":
        iso = f"%Y-%m-%d{separator}%H:%M:%S%.f"
        if re.match(rf"\d{{4}}-\d\d-\d\d{separator}[\d:.]{{8,}}$", cells.drop_nulls().head(1).str.join().item()):
            moments = cells.str.to_datetime(iso, time_unit="us", strict=False, cache=False)
            if moments.null_count() == cells.null_count():
                return moments, ""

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
        return (microseconds + midnights * DAY * 10**6).cast(pl.Datetime("us")).alias(cells.name), ""
    days, assumed = _to_days(dates)
    moments = (days.cast(pl.Int64) * DAY * 10**6 + microseconds.fill_null(0)).cast(pl.Datetime("us"))
    return moments.alias(cells.name), assumed


def _to_days(dates: pl.Series) -> tuple[pl.Series, str]:
    """Of the formats that fit the most dates, the one in which they lie closest together: logs run day by day."""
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
    fitting = [format for format, days in readings.items() if days.null_count() == fewest]
    best = min(fitting, key=lambda format: readings[format].drop_nulls().cast(pl.Int64).diff().abs().sum())
    ambiguous = any(not readings[format].equals(readings[best]) for format in fitting)
    order = best.lower().replace("%d", "day").replace("%m", "month").replace("%y", "year")
    return dates.replace_strict(distinct, readings[best], return_dtype=pl.Date), order if ambiguous else ""
