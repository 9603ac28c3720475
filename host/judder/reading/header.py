"""Telling the row of names from the titles, settings and prompts around it."""

import re
from typing import NamedTuple

from judder.reading.cells import NUMERAL, RECEIVED, TYPED, UNIT, Kind, Row, kind_of

_SETTINGS_MAX = 8  # rows such as `Rate,200`, which look like data until the names follow them
_AXES_OUT_OF_ORDER = re.compile(r"(?i)\b(a|acc\w{0,9})?(z\W+\1?[xy]|y\W+\1?x)\b")
_PROMPT = re.compile(r"[^,]+(, [^,]+)+(!|\.\.\.|…) *")  # `Ready, set, go!`, which is never a header
_SENTENCE = re.compile(r"(?!Time|Date)[A-Z][^,]*(, [a-z][^,]+)+")  # `Sensor found, starting, please wait`


class Header(NamedTuple):
    start: int  # the first row of data
    names: Row  # empty if there are none
    units: Row


def find_header(lines: list[str], rows: list[Row], kinds: list[Kind], separator: str) -> Header:
    """`rows` are the cells of `lines`, and `kinds` is what each column of the data holds."""
    top = _Top(lines, rows, kinds, separator)
    candidates = top.rows_of_names()
    if not candidates:
        return Header(top.first_row_without_header(), [], [])
    candidates = [place for place in candidates if not (place - 1 in candidates and _is_units(rows[place]))]
    # The fullest row wins. Of equals it is the last, since titles come before names, unless that one is a message.
    header = max(candidates, key=lambda place: (top.filled_cells(place), not top.is_message(place), place))
    start, units = header + 1, []
    if top.typed and start < len(rows) and _is_units(rows[start]):
        start, units = start + 1, rows[start]
    while start < len(rows) and top.is_message(start):
        if top.has_values(rows[start]) or not top.stray_words(rows[start]):
            break  # a row of data whose text only ends like a message
        start += 1
    return Header(start, rows[header], units)


def is_misfit(row: Row, width: int, separator: str) -> bool:
    """Whether a line that has not the data's width is still more like a header or a sample than like a banner."""
    is_names = 1 < len(row) < width and all(map(str.isidentifier, row)) and separator != " "
    is_sample = len(row) > width and all(kind_of(cell) == Kind.NUMBER for cell in row)
    return is_names or is_sample or bool(len(row) != width and _AXES_OUT_OF_ORDER.search(" ".join(row)))


class _Top:
    """The first rows of a file, compared with what the columns of its data hold. A `place` is a row's position."""

    def __init__(self, lines: list[str], rows: list[Row], kinds: list[Kind], separator: str) -> None:
        self._lines = [line.removesuffix(separator + RECEIVED) for line in lines]  # as the sketch printed them
        self._rows, self._kinds, self._separator = rows, kinds, separator
        self._width = width = len(kinds)
        self.typed = [index for index, kind in enumerate(kinds) if kind in TYPED]  # the columns of numbers or dates
        self._of_data_width = [
            place
            for place, row in enumerate(rows)
            if len(row) >= width and not any(row[width:]) and lines[place][0] != "#"
        ]

    def rows_of_names(self) -> list[int]:
        """All that could be the header above the data, or else the first among what looked like data."""
        first = self._first_like_data()
        if self.typed and (above := [place for place in range(first) if self._could_be_names(place)]):
            return above
        last = min(first + (_SETTINGS_MAX if self.typed and self._width > 1 else 1), len(self._rows))
        return [place for place in range(first, last) if self._could_be_names(place)][:1]

    def first_row_without_header(self) -> int:
        """It may be damaged, or hold the NaNs of a sensor that is starting up."""
        rows = self._rows
        return next((n for n in self._of_data_width if self.has_values(rows[n]) or not self.stray_words(rows[n])), 0)

    def filled_cells(self, place: int) -> int:
        return min(sum(map(bool, self._rows[place])), self._width)

    def is_message(self, place: int) -> bool:
        """Whether it ends as a prompt does, or reads as a sentence with spaces that the data lacks."""
        line = self._lines[place]
        return line.endswith(("!", "...", "…")) or bool(_SENTENCE.fullmatch(line) and ", " not in self._lines[-1])

    def has_values(self, row: Row) -> bool:
        return any(kind_of(row[index]) == self._kinds[index] for index in self.typed if index < len(row))

    def stray_words(self, row: Row) -> list[int]:
        """The columns in which the row has text, but the data has not."""
        pairs = enumerate(zip(row, self._kinds, strict=False))
        return [index for index, (cell, kind) in pairs if kind != Kind.TEXT and kind_of(cell) == Kind.TEXT]

    def _first_like_data(self) -> int:
        for place in self._of_data_width:
            row = self._rows[place]
            if not self.stray_words(row) and (self.has_values(row) if self.typed else all(row)):
                return place
        return len(self._rows) if self.typed else 0

    def _could_be_names(self, place: int) -> bool:
        row, width = self._rows[place], self._width
        below = [other for other in self._rows[place + 1 : place + 100] if len(other) == width]
        if _is_numbering(row) and below and "." in "".join(below[0]):
            return True
        is_short = len(row) <= max(self.typed, default=width - 1)
        is_sparse = 2 * sum(map(bool, row)) <= width - self._kinds.count(Kind.EMPTY)
        is_prose = (self._separator == " " and len(row) > width) or _PROMPT.fullmatch(self._lines[place])
        if is_short or is_sparse or is_prose or self.has_values(row):
            return False
        if self.typed:
            words, below = self.stray_words(row), [other for other in below if other != row]  # a header may recur
        else:
            words = [index for index in range(width) if not re.match(NUMERAL, row[index])]
        # A word that recurs in its column, such as `Bad`, is no name.
        return any(all(other[index] != row[index] for other in below) for index in words)


def _is_numbering(row: Row) -> bool:
    """`0,1,2`, as pandas names the columns of an array, or `time,1,2,3`."""
    first = 0
    if len(row) > 2 and kind_of(row[0]) not in TYPED and re.fullmatch("[0-9]{1,4}", row[1]):
        first, row = int(row[1]), row[1:]
    return len(row) > 1 and row == [str(first + index) for index in range(len(row))]


def _is_units(row: Row) -> bool:
    if any(kind_of(cell) in TYPED for cell in row):
        return False
    units = sum(bool(re.fullmatch(rf"(?i)(?!n/?a)(-|[(\[].*[)\]]|{UNIT})", cell)) for cell in row)
    return 2 * units >= sum(map(bool, row))
