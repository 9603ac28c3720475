"""Giving a table's columns their types: numbers, datetimes or text."""

import re

import polars as pl

from judder.errors import JudderError
from judder.reading.cells import MISSING, to_numbers
from judder.reading.dates import DAY, is_moment, to_moments
from judder.reading.notes import Tally, quote

_SPREADSHEET_EPOCH = 25_569  # the serial number of 1 January 1970
_UNIT = r"^[-+]?[\d.,]*\d ?([[\p{L}°%]--[eE]][\p{L}\d°%/²³^]{0,7})$"  # a number, and in the group its unit
_ACCOUNTING = r"^(\([\d.,]+\)|[\d.,]+ ?[-€$£]|-?[€$£][\d.,]+)$"
_DATE_ORDERS = {"dmy": "day-month-year", "mdy": "month-day-year", "ymd": "year-month-day"}
_GIVE_DATES = f"give --dates {'|'.join(_DATE_ORDERS)}"


class ColumnTyper:
    def __init__(self, tally: Tally, dates: str | None, guessed: set[str] | None, decimal_comma: bool = False) -> None:
        if dates not in (None, *_DATE_ORDERS):
            raise JudderError(f"--dates {dates!r} is unknown; {_GIVE_DATES}")
        self._tally, self._decimal_comma, self._dates = tally, decimal_comma, dates
        self._guessed = set() if guessed is None else guessed  # columns whose order of day and month is a guess

    def typed(self, cells: pl.Series) -> pl.Series:
        column = self._from_text(cells) if cells.dtype == pl.String else cells
        if column.dtype == pl.Float64 and not column.is_finite().all():
            self._tally.add("took {n} infinite value{s} as missing", int(column.is_infinite().sum()), quote(cells.name))
            column = column.set(~column.is_finite().fill_null(True), None)
        if column.dtype.is_numeric() and _holds_serial_dates(column):
            milliseconds = ((column - _SPREADSHEET_EPOCH) * (DAY * 1e3)).round().cast(int)
            return (milliseconds * 1000).cast(pl.Datetime("us"))
        return column

    def _from_text(self, cells: pl.Series) -> pl.Series:
        """Numbers or datetimes if most of the cells that hold anything are; else the text, trimmed."""
        for type in (pl.Int64,) if self._decimal_comma else (pl.Int64, pl.Float64):
            is_likely = cells[:100].cast(type, strict=False).count() == cells[:100].count()
            if is_likely and (column := cells.cast(type, strict=False)).count() == cells.count() > 0:
                return column
        text = cells.str.strip_chars(" \t\n\0\u00a0")
        sample = _present(text.gather_every(len(text) // 400 | 1))  # an odd step, in case two kinds of row alternate
        if len(sample) < 50:
            sample = _present(text)[:400]
        if sample.is_empty():
            return cells.clear(len(cells)).cast(pl.Float64)
        if len(money := sample.filter(sample.str.contains(_ACCOUNTING))) > 2:
            raise JudderError(f"{quote(money[0])} in {quote(cells.name)} is no plain number; remove its number format")
        units = sample.str.extract(_UNIT)
        if _mostly_read(units) and units.drop_nulls().n_unique() == 1:
            text, sample = (part.str.strip_suffix(units.drop_nulls()[0]).str.strip_chars() for part in (text, sample))

        if _are_numbers(sample, self._decimal_comma):
            column = self._numbers(text, sample)
        elif _are_moments(sample):
            column = self._moments(text, sample)
        else:
            return text.set((text == "").fill_null(False), None)
        unread = _present(text.filter(column.is_null()))
        where = f"{quote(''.join(unread[:1]))} in {quote(cells.name)}"
        self._tally.add("took {n} unreadable cell{s} as missing", len(unread), where)
        return column

    def _numbers(self, text: pl.Series, sample: pl.Series) -> pl.Series:
        has_comma = sample.str.contains(",")
        if has_comma.any() and sample.filter(has_comma).str.contains(r"^-?[1-9]\d?\d?,\d\d\d$").all():
            written, value = sample.filter(has_comma)[0], to_numbers(sample, self._decimal_comma).filter(has_comma)[0]
            self._tally.add(f"read {quote(written)} in {quote(text.name)} as {value}")
        floats, integers = to_numbers(text, self._decimal_comma), text.cast(pl.Int64, strict=False)
        return integers if integers.count() == floats.is_finite().sum() else floats

    def _moments(self, text: pl.Series, sample: pl.Series) -> pl.Series:
        moments, dates = to_moments(text, self._dates), f"dates such as {quote(sample[0])} in {quote(text.name)}"
        if moments.reorders:
            raise JudderError(f"{dates} may be day or month first; {_GIVE_DATES}")
        if moments.assumed:
            self._tally.add(f"read {dates} as {_DATE_ORDERS[moments.assumed]}; if that is wrong, {_GIVE_DATES}")
        if moments.guessed:
            self._guessed.add(text.name)
        return moments.values


def _are_numbers(cells: pl.Series, decimal_comma: bool) -> bool:
    """They may be among a few words that recur, as a sensor may log `Bad` for as long as it is down."""
    numbers = to_numbers(cells, decimal_comma)
    words = cells.filter(numbers.is_null())
    return _mostly_read(numbers) or (numbers.n_unique() > 10 and words.n_unique() <= max(3, len(words) / 4))


def _are_moments(cells: pl.Series) -> bool:
    """`1:10` may be a ratio. It is a time only under such a name, or among many that advance as a clock does."""
    if not any(map(is_moment, cells[:20])):
        return False
    moments = to_moments(cells).values
    is_doubtful = cells.str.contains(r"^\d+:\d+$").all() and not re.search("(?i)time|clock|hour|zeit|^t$", cells.name)
    return _mostly_read(moments) and (not is_doubtful or (moments.is_sorted() and moments.n_unique() >= 10))


def _holds_serial_dates(column: pl.Series) -> bool:
    """A spreadsheet saves dates that lost their format as days since 1900."""
    if not (re.search(r"(?i)\bdate|time", column.name) and column.count() and column.is_between(3e4, 7e4).all()):
        return False
    # A time could as well be in seconds, unless its endless fractions are whole seconds of a day.
    days = column.drop_nulls().cast(float).to_numpy()
    are_seconds = abs(days * DAY - (days * DAY).round()).max() < 0.01 and abs(days - days.round(4)).max() > 1e-6
    return bool(are_seconds or re.search(r"(?i)\bdate", column.name))


def _present(cells: pl.Series) -> pl.Series:
    return cells.filter(~cells.str.contains(MISSING))


def _mostly_read(values: pl.Series) -> bool:
    return values.count() >= 0.75 * len(values)
