"""Typing a table's columns of text as numbers or datetimes."""

import re

import polars as pl

from judder.errors import JudderError
from judder.reading.dates import DATE_ORDERS, DAY, is_moment, to_moments
from judder.reading.notes import Tally, quote
from judder.reading.numerals import are_missing, to_numbers

Guesses = dict[str, bool]  # columns whose order of day and month is a guess, and whether it changes the rows' order

_SPREADSHEET_EPOCH = 25_569  # the serial number of 1 January 1970
_UNIT_AFTER_NUMBER = r"^[-+]?[\d.,]*\d ?([\p{L}°%][\p{L}\d°%/²³^]{0,7})$"
_SPELLED = {"dmy": "day-month-year", "mdy": "month-day-year", "ymd": "year-month-day"}


class ColumnTyper:
    def __init__(self, tally: Tally, decimal_comma: bool = False, dates: str | None = None) -> None:
        if dates is not None and dates not in DATE_ORDERS:
            raise JudderError(f"--dates {quote(dates)} is unknown; give one of {', '.join(DATE_ORDERS)}")
        self._tally = tally
        self._decimal_comma = decimal_comma
        self._dates = dates
        self.guesses: Guesses = {}

    def typed(self, cells: pl.Series) -> pl.Series:
        column = cells if cells.dtype != pl.String else self._from_text(cells)
        if column.dtype == pl.Float64 and not column.is_finite().all():
            infinite = int(column.is_infinite().sum())
            self._tally.add("took {n} infinite value{s} as missing", infinite, quote(column.name))
            column = column.set(~column.is_finite().fill_null(True), None)
        if column.dtype.is_numeric() and _holds_serial_dates(column):
            milliseconds = ((column - _SPREADSHEET_EPOCH) * (DAY * 1000.0)).round().cast(pl.Int64)
            return (milliseconds * 1000).cast(pl.Datetime("us"))
        return column

    def _from_text(self, cells: pl.Series) -> pl.Series:
        """Numbers or datetimes if most of the cells that hold anything are; else the text, trimmed."""
        top = cells.head(100)
        for type in (pl.Int64,) if self._decimal_comma else (pl.Int64, pl.Float64):
            if top.cast(type, strict=False).null_count() == top.null_count():
                column = cells.cast(type, strict=False)
                if column.null_count() == cells.null_count() < cells.len():
                    return column

        probe = _present(cells.gather_every(cells.len() // 400 + 1))
        probe = probe if probe.len() >= 50 else _present(cells)  # a sparse column
        if probe.is_empty():
            return cells.clear(cells.len()).cast(pl.Float64)
        probe = probe.gather_every(probe.len() // 400 + 1)
        if _are_readings(probe, to_numbers(probe, self._decimal_comma)):
            column = self._numbers(cells, probe)
        elif any(map(is_moment, probe.head(20))) and _mostly_read(to_moments(probe).values):
            column = self._moments(cells, probe[0])
        elif unit := _shared_unit(probe):
            column = self._numbers(
                *(_trimmed(text).str.strip_suffix(unit).str.strip_chars() for text in (cells, probe))
            )
        else:
            text = _trimmed(cells)
            return text.set((text == "").fill_null(False), None)

        unread = _present(cells.filter(column.is_null()))
        if unread.len():
            first = f"{quote(unread[0])} in {quote(cells.name)}"
            self._tally.add("took {n} unreadable cell{s} as missing", unread.len(), first)
        return column

    def _numbers(self, cells: pl.Series, probe: pl.Series) -> pl.Series:
        column = to_numbers(cells, self._decimal_comma)
        if _mostly_read(probe.cast(pl.Int64, strict=False)):
            integers = _trimmed(cells).cast(pl.Int64, strict=False)
            column = integers if integers.count() == column.is_finite().sum() else column
        _note_doubtful_commas(cells, probe, column, self._tally)
        return column

    def _moments(self, cells: pl.Series, example: str) -> pl.Series:
        moments = to_moments(cells, self._dates)
        if moments.assumed:
            others = "|".join(order for order in DATE_ORDERS if order != moments.assumed)
            self._tally.add(
                f"read dates such as {quote(example)} as {_SPELLED[moments.assumed]};"
                f" if that is wrong, give --dates {others}"
            )
        if moments.guessed:
            self.guesses[cells.name] = moments.reorders
        return moments.values


def require_settled(guesses: Guesses, cells: pl.DataFrame, source: str) -> None:
    """Refuse dates whose rows would follow each other in one way day first, and in another month first."""
    for name, reorders in guesses.items():
        if reorders:
            raise JudderError(
                f"{source}: dates such as {quote(_present(cells[name])[0])} in {quote(name)} could be day first or"
                f" month first, which orders the rows differently; give --dates {'|'.join(DATE_ORDERS)}"
            )


def _are_readings(cells: pl.Series, numbers: pl.Series) -> bool:
    """Mostly numbers, or many different ones among a few words, as when a sensor logs `Bad` while it is down."""
    return _mostly_read(numbers) or (numbers.n_unique() > 10 and cells.filter(numbers.is_null()).n_unique() <= 3)


def _shared_unit(cells: pl.Series) -> str | None:
    """The one unit that follows the numbers, as in `21.5 kPa`."""
    units = cells.str.extract(_UNIT_AFTER_NUMBER)
    return units.drop_nulls()[0] if _mostly_read(units) and units.drop_nulls().n_unique() == 1 else None


def _holds_serial_dates(column: pl.Series) -> bool:
    """A spreadsheet saves dates that lost their format as days since 1900."""
    name = column.name.lower()
    if not re.search(r"\bdate|time", name) or not column.count() or not column.is_between(3e4, 7e4).all():
        return False
    # A time could as well be in seconds, unless its endless fractions are whole seconds of a day.
    days = column.drop_nulls().cast(pl.Float64).to_numpy()
    seconds = days * DAY
    is_day_fraction = abs(seconds - seconds.round()).max() < 0.01 and abs(days - days.round(4)).max() > 1e-6
    return bool(re.search(r"\bdate", name) or is_day_fraction)


def _trimmed(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all("\u00a0", " ", literal=True).str.strip_chars(" \t\n\0")


def _present(cells: pl.Series) -> pl.Series:
    return _trimmed(cells.filter(~are_missing(cells)))


def _note_doubtful_commas(cells: pl.Series, probe: pl.Series, numbers: pl.Series, tally: Tally) -> None:
    """Say how 1,234 was read, where nothing in its column settles it."""
    doubtful = r"^\s*-?[1-9]\d{0,2},\d{3}\s*$"
    commas = probe.filter(probe.str.contains(",", literal=True))
    if commas.len() and commas.str.contains(doubtful).all():
        row = cells.str.contains(doubtful).arg_true()[:1]
        for cell, number in zip(cells[row], numbers[row], strict=True):
            tally.add(f"read {quote(cell)} in {quote(cells.name)} as {number:g}")


def _mostly_read(values: pl.Series) -> bool:
    return values.count() >= 0.75 * values.len()
