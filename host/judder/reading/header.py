"""Telling a file's names and units from the titles, banners and prompts around them, and from its data."""

import re
from typing import NamedTuple

from judder.errors import JudderError
from judder.reading.cells import TYPED, Kind, kind_of, split
from judder.reading.notes import quote
from judder.reading.numerals import is_missing

_UNIT = re.compile(
    r"[(\[].*[)\]]$|.{0,3}[°%/\ufffd].{0,5}$|([numkhµ]?(s|g|m|v|a|w|pa|hz|bar)|sec|deg ?[cf]?|[cfk]|rpm|psi|ppm)$",
    re.IGNORECASE,
)
_PROMPT = re.compile(r">|.*(!|\.\.\.)$")

Lines = dict[int, str]  # by line number, from 0; empty ones are left out


class Header(NamedTuple):
    start: int  # the first line of data
    names: list[str] | None
    units: list[str]


def find_header(lines: Lines, separator: str, kinds: list[Kind], file: str) -> Header:
    """`kinds` is what each column holds in the rows of data."""
    typed = [index for index, kind in enumerate(kinds) if kind in TYPED]
    if not typed:
        return _find_header_of_text(lines, separator, len(kinds))
    above, first_data = _rows_above_data(lines, separator, kinds)
    needed = sum(kind != Kind.EMPTY for kind in kinds)
    candidates = [
        number
        for number, row in above.items()
        if _filled(row) > needed / 2
        and typed[-1] < len(row)
        and not any(row[len(kinds) :])
        and not all(map(is_missing, row))
        and not _PROMPT.match(lines[number])
    ]
    if len(candidates) > 1 and _is_units(above[candidates[-1]]):
        candidates.pop()
    if not candidates and above and separator != " " and _are_names(row := above[last := max(above)]):
        if len(row) < len(kinds):
            raise JudderError(
                f"{file}: line {last + 1} names {len(row)} columns, but the rows have {len(kinds)}: "
                f"{quote(lines.get(first_data, ''))}; name every column, and use semicolons with decimal commas"
            )
        candidates = [last]
    if not candidates:
        return Header(first_data, None, [])

    chosen = max(reversed(candidates), key=lambda number: min(_filled(above[number]), needed))
    below = [number for number in above if number > chosen]
    if below and _is_units(above[below[0]]):
        return Header(_next_line(lines, below[0]), above[chosen], above[below[0]])
    prompts = [number for number in below if number < first_data and not all(map(is_missing, above[number]))]
    return Header(_next_line(lines, max([chosen, *prompts])), above[chosen], [])


def _rows_above_data(lines: Lines, separator: str, kinds: list[Kind]) -> tuple[dict[int, list[str]], int]:
    """The rows of words before the first sound row of data, and where the data starts: at damaged rows, if any lead."""
    width = len(kinds)
    typed = [index for index, kind in enumerate(kinds) if kind in TYPED]
    above: dict[int, list[str]] = {}
    start = None
    for number, line in lines.items():
        row = split(line.removeprefix("#"), separator)
        found = {index: kind_of(row[index]) for index in typed if index < len(row)}
        fitting = sum(kind == kinds[index] for index, kind in found.items())
        if (
            not fitting
            and len(row) == width
            and _has_names(above, width)
            and _recurs(row, typed, lines, number, separator)
        ):
            return above, number if start is None else start
        if not fitting or (
            start is None and not _has_names(above, width) and _is_numbering(row) and "." in lines.get(number + 1, "")
        ):
            above[number] = row
            if Kind.TEXT in found.values():
                start = None
            elif start is None and len(row) == width and not fitting:  # NaNs, from a sensor that is starting up
                start = number
        elif line[0] != "#":
            is_sound = fitting > len(typed) / 2 and width <= len(row) and not any(row[width:])
            # `Rate,200` looks like data, until the names follow it.
            is_setting = width == 2 and kind_of(row[0]) == Kind.TEXT and _names_follow(lines, number, separator)
            if is_sound and not is_setting:
                return above, number if start is None else start
            if start is None and len(row) == width:
                start = number
    return above, start or 0


def _find_header_of_text(lines: Lines, separator: str, width: int) -> Header:
    """With no number or date to go by, the first full row holds names, unless its cells recur below like values."""
    rows = {number: row for number, line in lines.items() if len(row := split(line, separator)) == width}
    number = next((number for number, row in rows.items() if _filled(row) > width / 2), next(iter(rows)))
    names = rows.pop(number)
    if all(any(row[index] == name for row in rows.values()) for index, name in enumerate(names)):
        return Header(number, None, [])
    return Header(_next_line(lines, number), names, [])


def _recurs(row: list[str], typed: list[int], lines: Lines, number: int, separator: str) -> bool:
    """Whether other rows below have the same words in place of numbers, as when a sensor logs `Bad`."""
    below = (split(lines[after], separator) for after in range(number + 1, number + 100) if after in lines)
    return any(kind_of(row[index]) == Kind.TEXT for index in typed) and any(
        other != row and len(other) == len(row) and all(other[index] == row[index] for index in typed)
        for other in below
    )


def _names_follow(lines: Lines, number: int, separator: str) -> bool:
    rows = [split(lines[after], separator) for after in range(number + 1, number + 8) if after in lines]
    return number < 8 and any(len(row) == 2 and all(kind_of(cell) == Kind.TEXT for cell in row) for row in rows[:-1])


def _next_line(lines: Lines, number: int) -> int:
    return number + 1 + lines[number].count("\n")


def _is_numbering(row: list[str]) -> bool:
    """`0,1,2`, as pandas names the columns of an array, or `time,1,2,3`."""
    if kind_of(row[0]) in TYPED:
        return len(row) > 1 and row == [str(index) for index in range(len(row))]
    first = int(row[1]) if len(row) > 2 and re.fullmatch("[0-9]{1,4}", row[1]) else None
    return first is not None and row[1:] == [str(first + index) for index in range(len(row) - 1)]


def _has_names(rows: dict[int, list[str]], width: int) -> bool:
    return any(_filled(row) == width for row in rows.values())


def _are_names(row: list[str]) -> bool:
    """Single words, as against a title with a comma in it."""
    return len(row) > 1 and all(re.fullmatch(r"\w+( ?[(\[].*)?", cell) and not is_missing(cell) for cell in row)


def _is_units(row: list[str]) -> bool:
    units = sum(cell == "-" or bool(_UNIT.match(cell) and not is_missing(cell)) for cell in row)
    return 2 * units >= _filled(row) > 0


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))
