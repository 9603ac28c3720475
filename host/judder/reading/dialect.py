"""Working out from the top of a file how its rows are written and what its columns hold."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from judder.errors import JudderError
from judder.reading.cells import LABELLED_NUMBER, LABELS, STAMP, TYPED, Kind, kind_of, split
from judder.reading.dates import is_moment
from judder.reading.header import find_header
from judder.reading.notes import NoDataError
from judder.reading.numerals import SURE_DECIMAL_COMMA, SURE_DECIMAL_POINT, is_number
from judder.reading.sources import MAX_LINE_BYTES, line_too_long

MAX_COLUMNS = 10_000
HEAD_LINES = 1000  # the data must start within the first half of these
SAMPLE_LINES = 48

_SEPARATORS = ("\t", ";", ",", "|", " ")
_OPEN_QUOTE = re.compile(r'(^|[,;\t])"[^"]*$')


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
    sample = [row for row in sample if any(kind_of(cell) in TYPED for cell in row)] or sample
    kinds = [_column_kind(column) for column in zip(*sample, strict=True)]

    if separator == LABELS:
        start = next(number for number, line in lines.items() if len(split(line, LABELS)) == width)
        line = next(line for line in reversed(later) if len(split(line, LABELS)) == width)
        names: list[str] | None = [name for name, _ in re.findall(LABELLED_NUMBER, line)]
        units = [re.split(LABELLED_NUMBER, line)[-1].strip(" \t,;")] * width
    else:
        start, names, units = find_header(lines, separator, kinds, file)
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


def _column_kind(cells: tuple[str, ...]) -> Kind:
    counts = Counter(map(kind_of, cells))
    kind = max((*TYPED, Kind.TEXT), key=counts.__getitem__)
    return kind if counts[kind] else Kind.EMPTY


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest number of cells, among the rows with a number or a date if there are any."""
    typed = [row for row in rows if any(kind_of(cell) in TYPED for cell in row)]
    counts = Counter(map(len, typed if len(typed) > len(rows) / 4 else rows))
    return max(counts, key=lambda width: (counts[width], width))


def _choose_separator(lines: list[str], top: list[str]) -> str:
    """The separator that cuts the most lines into equal numbers of cells, and the most cells into numbers."""
    best, best_score = ";", 0.0  # a single column: any separator but the comma leaves decimal commas whole
    if sum(is_moment(line.strip(' "')) for line in lines) > len(lines) / 2 and not _names_two_columns(top):
        return best
    for separator in (*_SEPARATORS, LABELS):
        if not any(mark in line for mark in (":=" if separator == LABELS else separator) for line in lines):
            continue
        rows = [split(line, separator) for line in lines]
        width = _usual_width(rows)
        cells = [cell for row in rows if len(row) == width for cell in row]
        if width < 2 or len(cells) < width * len(rows) / 4:
            continue
        kinds = Counter(map(kind_of, cells))
        typed = (kinds[Kind.NUMBER] + kinds[Kind.MOMENT]) / max(len(cells) - kinds[Kind.EMPTY], 1)
        score = len(cells) / width / len(rows) * (0.5 + typed)
        if separator == LABELS and best_score > 0.6 and best != " ":
            continue  # a table whose text happens to hold labels
        if separator == " " and (typed < 0.55 or (best_score > 0.9 and (best != "," or typed < 1 or best_score > 1.3))):
            continue  # spaces are common inside cells
        if score > best_score + 0.02:
            best, best_score = separator, score
    if best_score < sum(is_number(line.strip()) and "," not in line for line in lines) / len(lines):
        return ";"
    return ";" if best == "," and _is_one_column_with_decimal_commas(lines, top) else best


def _is_one_column_with_decimal_commas(lines: list[str], top: list[str]) -> bool:
    """`0,045` is no pair of integers, and nor is `9,81` below a single name."""
    pairs = [line for line in lines if re.match(r"-?\d+,\d+([eE][-+]?\d+)?$", line)]
    if len(pairs) <= sum("," in line for line in lines) * 0.7 or _names_two_columns(top):
        return False
    return "," not in top[0] or any(re.search(r"^-0,|,0\d", line) for line in pairs)


def _names_two_columns(top: list[str]) -> bool:
    rows = [split(line, ",") for line in top]
    return any(len(row) == 2 and not any(kind_of(cell) in TYPED for cell in row) for row in rows)


def _has_decimal_commas(sample: list[list[str]], separator: str) -> bool:
    numbers = [cell for row in sample for cell in row if is_number(cell)]
    if not any("," in cell for cell in numbers):
        return False
    comma, point = (
        sum(bool(re.search(sure, cell)) for cell in numbers) for sure in (SURE_DECIMAL_COMMA, SURE_DECIMAL_POINT)
    )
    return comma > point or (comma == point and separator != ",")


def _padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]
