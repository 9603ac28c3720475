"""Working out from the top of a file how its rows are written, what its columns are called and where its data starts."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from judder.errors import JudderError
from judder.reading.converters import NoDataError
from judder.reading.dates import is_moment
from judder.reading.notes import quote
from judder.reading.numerals import SURE_DECIMAL_COMMA, SURE_DECIMAL_POINT, is_missing, is_number
from judder.reading.sources import MAX_LINE_BYTES, line_too_long

MAX_COLUMNS = 10_000
HEAD_LINES = 1000  # the data must start within the first half of these
SAMPLE_LINES = 48

# What the Arduino IDE and PlatformIO's `time` filter put before each line.
STAMP = r"^(\d\d:\d\d:\d\d[.,]\d+) -?> ?"
# `X: 0.12 Y: 0.30 Z: 9.81`, as sensor libraries' examples print, or `x:0.12,y:0.30` for the Arduino plotter.
LABELLED_NUMBER = r"([A-Za-z]\w*) ?[:=]\s*([-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|nan|inf))"
LABELS = ":"  # stands for that layout where a separator is expected

_SEPARATORS = ("\t", ";", ",", "|", " ")
_UNIT = re.compile(
    r"[(\[].*[)\]]$|-$|.{0,3}[°%/\ufffd].{0,5}$|([numkhµ]?(s|g|m|v|a|w|pa|hz|bar)|sec|deg ?[cf]?|[cfk]|rpm|psi|ppm)$",
    re.IGNORECASE,
)
_OPEN_QUOTE = re.compile(r'(^|[,;\t])"[^"]*$')


class Kind(Enum):
    NUMBER = "number"
    MOMENT = "moment"
    TEXT = "text"
    EMPTY = "empty"


class Dialect(NamedTuple):
    """How each row is written. Files with equal dialects can be parsed together."""

    separator: str  # " " is any run of white space
    width: int
    decimal_comma: bool
    stamped: bool  # a serial monitor's time comes before each line

    @property
    def is_csv(self) -> bool:
        return not self.stamped and self.separator not in (" ", LABELS)


@dataclass(frozen=True)
class Head:
    dialect: Dialect
    preamble: bytes  # everything before the first row of data
    names: list[str] | None
    units: list[str]  # from a row of units below the names; else empty strings
    kinds: list[Kind]
    sample: list[list[str]]  # some rows of data, in order


def sniff(data: bytes, file: str) -> Head:
    raw, lines = _top_lines(data, file)
    stamped = sum(bool(re.match(STAMP, line)) for line in list(lines.values())[-20:]) > min(len(lines), 20) / 2
    if stamped:
        lines = {number: re.sub(STAMP, "", line) for number, line in lines.items()}
    declared = re.match(r'"?sep=([\t;,|])"?$', lines.get(0, ""))
    if declared:
        del lines[0]
    lines = {number: line for number, line in lines.items() if line.strip(' \t,;|"') and not line.startswith("```")}
    if not lines:
        raise NoDataError(f"{file}: is empty; give a file with a row of numbers on each line")

    # Titles and banners come first, so the later lines speak for the data.
    later = list(lines.values())[len(lines) // 2 if len(lines) > 2 * SAMPLE_LINES else 0 :]
    later = [line for line in later if re.search(r"\d", line) and line[0] != "#"] or later
    later = later[:: -(-len(later) // SAMPLE_LINES)]
    separator = declared[1] if declared else _choose_separator(later, list(lines.values())[:5])
    rows = [split(line, separator) for line in later]
    width = _usual_width(rows)
    if width > MAX_COLUMNS:
        raise JudderError(f"{file}: has over {MAX_COLUMNS:,} columns; put each reading on a line of its own")
    sample = [row for row in rows if len(row) == width]
    sample = [row for row in sample if any(_kind(cell) in _TYPED for cell in row)] or sample
    kinds = [_column_kind(column) for column in zip(*sample, strict=True)]

    if separator == LABELS:
        start = next(number for number, line in lines.items() if len(split(line, LABELS)) == width)
        line = next(line for line in reversed(later) if len(split(line, LABELS)) == width)
        names: list[str] | None = [name for name, _ in re.findall(LABELLED_NUMBER, line)]
        units = [re.split(LABELLED_NUMBER, line)[-1].strip(" \t,;")] * width
    else:
        start, names, units = _find_header(lines, separator, kinds, file)
    if names:
        width = max(width, len(names))
        names = _padded(names, width)
    return Head(
        Dialect(separator, width, _has_decimal_commas(sample, separator), stamped),
        b"".join(line + b"\n" for line in raw[:start]),
        names,
        _padded(units, width),
        kinds + [Kind.EMPTY] * (width - len(kinds)),
        [_padded(row, width) for row in sample],
    )


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if separator == LABELS:
        return [number for _, number in re.findall(LABELLED_NUMBER, line)]
    if '"' in line:
        with suppress(csv.Error):
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)]


def _top_lines(data: bytes, file: str) -> tuple[list[bytes], dict[int, str]]:
    """The first lines as they are, and as text by line number. A quoted cell may hold line ends."""
    raw = data[: 2 * MAX_LINE_BYTES].split(b"\n", HEAD_LINES)
    if max(map(len, raw[:HEAD_LINES])) > MAX_LINE_BYTES:
        raise line_too_long(file)
    if len(raw) > HEAD_LINES or len(data) > 2 * MAX_LINE_BYTES:
        raw.pop()
    text = b"\n".join(raw).decode(errors="replace")
    if text.count("\0") + text.count("\ufffd") > len(text) / 4:
        raise NoDataError(f"{file}: is not UTF-8 text; save it as CSV UTF-8 or .xlsx")
    lines = dict(enumerate(text.split("\n")))
    for number in [number for number, line in lines.items() if line.count('"') % 2]:
        if _OPEN_QUOTE.search(lines.get(number, "")):
            end = next((end for end in range(number + 1, number + 20) if lines.get(end, "").count('"') % 2), number)
            lines[number] += "".join("\n" + lines.pop(following) for following in range(number + 1, end + 1))
    return raw, lines


_TYPED = (Kind.NUMBER, Kind.MOMENT)


def _kind(cell: str) -> Kind:
    if is_number(cell):
        return Kind.NUMBER
    return Kind.EMPTY if is_missing(cell) else Kind.MOMENT if is_moment(cell) else Kind.TEXT


def _column_kind(cells: tuple[str, ...]) -> Kind:
    counts = Counter(map(_kind, cells))
    kind = max((*_TYPED, Kind.TEXT), key=counts.__getitem__)
    return kind if counts[kind] else Kind.EMPTY


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest number of cells, among the rows with a number or a date if there are any."""
    typed = [row for row in rows if any(_kind(cell) in _TYPED for cell in row)]
    counts = Counter(map(len, typed if len(typed) > len(rows) / 4 else rows))
    return max(counts, key=lambda width: (counts[width], width))


def _choose_separator(lines: list[str], top: list[str]) -> str:
    """The separator that cuts the most lines into equal numbers of cells, and the most cells into numbers."""
    best, best_score = ";", 0.0  # a single column: any separator but the comma leaves decimal commas whole
    if sum(is_moment(line.strip(' "')) for line in lines) > len(lines) / 2:
        return best
    for separator in (*_SEPARATORS, LABELS):
        if not any(mark in line for mark in (":=" if separator == LABELS else separator) for line in lines):
            continue
        rows = [split(line, separator) for line in lines]
        width = _usual_width(rows)
        cells = [cell for row in rows if len(row) == width for cell in row]
        if width < 2 or len(cells) < width * len(rows) / 4:
            continue
        kinds = Counter(map(_kind, cells))
        typed = (kinds[Kind.NUMBER] + kinds[Kind.MOMENT]) / max(len(cells) - kinds[Kind.EMPTY], 1)
        score = len(cells) / width / len(rows) * (0.5 + typed)
        if separator == LABELS and best_score > 0.6 and best != " ":
            continue  # a table whose text happens to hold labels
        if score > best_score + 0.02 and (separator != " " or typed > 0.55):
            best, best_score = separator, score
    if best_score < sum(is_number(line.strip()) and "," not in line for line in lines) / len(lines):
        return ";"
    return ";" if best == "," and _is_one_column_with_decimal_commas(lines, top) else best


def _is_one_column_with_decimal_commas(lines: list[str], top: list[str]) -> bool:
    """`0,045` is no pair of integers, and nor is `9,81` below a single name."""
    pairs = [line for line in lines if re.match(r"-?\d+,\d+([eE][-+]?\d+)?$", line)]
    if len(pairs) < 0.7 * len(lines) or any(re.search(r"[a-df-z].*,|,.*[a-df-z]", line.lower()) for line in top):
        return False
    return "," not in top[0] or any(re.search(r"^-0,|,0\d", line) for line in pairs)


def _has_decimal_commas(sample: list[list[str]], separator: str) -> bool:
    numbers = [cell for row in sample for cell in row if is_number(cell)]
    if not any("," in cell for cell in numbers):
        return False
    comma, point = (
        sum(bool(re.search(sure, cell)) for cell in numbers) for sure in (SURE_DECIMAL_COMMA, SURE_DECIMAL_POINT)
    )
    return comma > point or (comma == point and separator != ",")


def _find_header(
    lines: dict[int, str], separator: str, kinds: list[Kind], file: str
) -> tuple[int, list[str] | None, list[str]]:
    """The number of the first line of data, the columns' names if they have any, and their units."""
    width = len(kinds)
    typed = [index for index, kind in enumerate(kinds) if kind in _TYPED]
    if not typed:
        return _find_header_of_text(lines, separator, width)

    above: list[tuple[int, list[str]]] = []  # the rows that could be names or units
    first_data = None
    for number, line in lines.items():
        row = split(line.removeprefix("#"), separator)
        found = [_kind(row[index]) for index in typed if index < len(row)]
        fitting = sum(kind == kinds[index] for kind, index in zip(found, typed, strict=False))
        after = _next_line(lines, number)
        if _is_numbering(row) and not above and "." in lines.get(after, ""):
            above.append((number, row))
        elif not fitting:
            above.append((number, row))
            first_data = None if Kind.TEXT in found else first_data
        elif line[0] != "#":
            first_data = number if first_data is None and len(row) > 1 else first_data
            is_data = fitting > len(typed) / 2 and width <= len(row) and not any(row[width:])
            # `Rate,200` looks like data, until the names follow it.
            if is_data and not (width == 2 and _kind(row[0]) == Kind.TEXT and _names_follow(lines, number, separator)):
                first_data = number if first_data is None or not above else first_data
                break
    else:
        first_data = first_data or 0

    needed = sum(kind != Kind.EMPTY for kind in kinds)
    candidates = [
        (number, row)
        for number, row in above
        if _filled(row) > needed / 2
        and max(typed) < len(row)
        and not any(row[width:])
        and not all(map(is_missing, row))
        and not re.match(r">|.*(!|\.\.\.)$", lines[number])
    ]
    if len(candidates) > 1 and _is_units(candidates[-1][1]):
        candidates.pop()
    if not candidates and above and _filled(row := above[-1][1]) > 1 and separator != " ":
        if all(row) and not any(" " in cell.partition(" (")[0] or is_missing(cell) for cell in row):
            if len(row) < width:
                raise JudderError(
                    f"{file}: line {above[-1][0] + 1} names {len(row)} columns, but the rows have {width}: "
                    f"{quote(lines.get(first_data, ''))}; name every column, and use semicolons with decimal commas"
                )
            candidates = above[-1:]
    if not candidates:
        return first_data, None, []
    number, names = max(reversed(candidates), key=lambda candidate: min(_filled(candidate[1]), needed))
    below = next(((after, row) for after, row in above if after > number), None)
    if below and _is_units(below[1]):
        return _next_line(lines, below[0]), names, below[1]
    prompts = [after for after, row in above if number < after < first_data and not all(map(is_missing, row))]
    return _next_line(lines, max([number, *prompts])), names, []


def _find_header_of_text(lines: dict[int, str], separator: str, width: int) -> tuple[int, list[str] | None, list[str]]:
    """With no number or date to go by, the first full row holds names, unless its cells recur below like values."""
    rows = {number: row for number, line in lines.items() if len(row := split(line, separator)) == width}
    number = next((number for number, row in rows.items() if _filled(row) > width / 2), next(iter(rows)))
    names = rows.pop(number)
    if all(any(row[index] == name for row in rows.values()) for index, name in enumerate(names)):
        return number, None, []
    return _next_line(lines, number), names, []


def _names_follow(lines: dict[int, str], number: int, separator: str) -> bool:
    rows = [split(lines[after], separator) for after in range(number + 1, number + 8) if after in lines]
    return number < 8 and any(len(row) == 2 and all(_kind(cell) == Kind.TEXT for cell in row) for row in rows[:-1])


def _next_line(lines: dict[int, str], number: int) -> int:
    return number + 1 + lines[number].count("\n")


def _is_numbering(row: list[str]) -> bool:
    """`0,1,2`, as pandas names the columns of an array."""
    cells = row[1:] if row[:1] == [""] else row
    return len(cells) > 1 and cells == [str(index) for index in range(len(cells))]


def _is_units(row: list[str]) -> bool:
    return 2 * sum(bool(_UNIT.match(cell)) for cell in row) >= _filled(row) > 0


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]
