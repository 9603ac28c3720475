"""Which column of a recording holds the time, and how it is written."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from judder.reading.cells import RECEIVED, Column, Kind
from judder.reading.column_names import words_in
from judder.reading.dates import to_moments
from judder.reading.notes import Tally
from judder.reading.units import split_units

_TIME = re.compile(
    r"time|date|stamp|elapsed|epoch|zeit|temps|tiempo|^x value|\b(ts?|[munμ]?s|\w*sec(ond)?s?|millis|micros)\b"
)
_NO_CLOCK = re.compile(r"delta|diff|\bdt\b|\bm+ s$")  # an interval, or a velocity in m/s
_COUNTER = re.compile(r"(|unnamed 0|i|n[or]?|idx?|index|row|count(er)?|seq|sample.*)$")
_UNIT_WORDS = {  # by the unit's length in seconds
    1e-9: "ns|nanos.*",
    1e-6: "[uμ]s(ecs?)?|micros.*",
    1e-3: "ms(ecs?)?|millis.*",
    1: "s|sec(ond)?s?",
    60: "min(ute)?s?",
    3600: "h|hrs?|hours?",
}


class TimeColumn(NamedTuple):
    column: int
    unit: float | None  # in seconds, where the file says
    example: str = ""  # one of the first cells if they are dates or times of day; later ones are counted in its zone
    is_arrival: bool = False  # a terminal's timestamps, which tell when a line arrived
    is_guessed: bool = False  # the first dates could be day first or month first


def describe_time(columns: list[Column], index: int) -> TimeColumn:
    column = columns[index]
    example = max(column.cells, key=len, default="") if column.kind == Kind.MOMENT else ""
    if not example:
        return TimeColumn(index, _unit_in(column.name))
    is_guessed = to_moments(pl.Series(column.cells), like=example).guessed
    return TimeColumn(index, 1, example, _may_be_arrival(columns, index), is_guessed)


def find_time(columns: list[Column], taken: Collection[int], tally: Tally) -> int | None:
    """The finest clock of the recording's own, or an unnamed first column that only rises, or a terminal's stamps."""
    clocks = [index for index, column in enumerate(columns) if index not in taken and _is_clock(column)]
    own = [index for index in clocks if not _may_be_arrival(columns, index)]
    if own and len(columns) > 1:
        return max(own, key=lambda index: _fineness(columns[index]))
    if 0 not in taken and _starts_with_unnamed_clock(columns):
        tally.add("took column 1, which only rises, as the time")
        return 0
    return next((index for index in clocks if index not in own), None)


def counts_rows(column: Column) -> bool:
    """Whether it is a counter or a further clock, and so no axis."""
    words = words_in(column.name)
    return bool(_COUNTER.match(words) or _TIME.search(words)) and _rises(column)


def _may_be_arrival(columns: list[Column], index: int) -> bool:
    """`captures` puts a terminal's timestamps last."""
    return index == len(columns) - 1 and columns[index].name in ("", RECEIVED)


def _fineness(column: Column) -> tuple[int, bool, bool]:
    return len(set(column.cells)), _unit_in(column.name) is not None, column.kind == Kind.MOMENT


def _starts_with_unnamed_clock(columns: list[Column]) -> bool:
    """If the axes rise as well, the column is more likely one of them. The last column may be a terminal's stamps."""
    if len(columns) < 2 or columns[0].name or columns[1].name or len(columns[0].cells) < 8:
        return False
    return _rises(columns[0]) and not any(map(_rises, columns[1:-1][:3]))


def _is_clock(column: Column) -> bool:
    words = words_in(column.name)
    if column.kind != Kind.NUMBER:  # 1:10 may be hours, minutes or a ratio, so a clock needs seconds or a date
        return column.kind == Kind.MOMENT and any(re.search(r".:\d\d.|\d[ T]\d+:", cell) for cell in column.cells)
    if words == RECEIVED:
        return True
    if split_units(column.name)[1] or not _TIME.search(words) or _NO_CLOCK.search(words):
        return False
    if "time" not in words:
        return _rises(column)  # a T may be a temperature
    signs = _signs_of_steps(column.cells)
    return bool(2 * abs(signs.sum()) >= abs(signs).sum())  # DE_time is a signal, which goes up and down alike


def _rises(column: Column) -> bool:
    spread_out = column.cells[:: len(column.cells) // 48 + 1]  # far enough apart for a coarse or jittery clock
    signs = _signs_of_steps(spread_out)
    return bool(len(signs) and np.sum(signs < 0) <= len(signs) // 30 and np.sum(signs > 0) >= 0.8 * len(signs))


def _signs_of_steps(cells: list[str]) -> np.ndarray:
    numbers = (cell for cell in cells if re.fullmatch(r"-?\d+[.,]?\d*([eE][-+]?\d\d?)?", cell))
    return np.asarray(np.sign(np.diff([float(cell.replace(",", ".")) for cell in numbers])))


def _unit_in(name: str) -> float | None:
    words = words_in(name)
    return next((unit for unit, word in _UNIT_WORDS.items() if re.search(rf"(\b|time|stamp)({word})\b", words)), None)
