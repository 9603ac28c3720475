"""Working out from the top of a file its separator, its header, and what its columns hold."""

import re
from collections import Counter
from statistics import multimode

import polars as pl

from judder.errors import JudderError
from judder.reading.cells import LINE, TYPED, Column, Dialect, Kind, Row, has_decimal_commas, kind_of, split
from judder.reading.header import find_header, is_misfit
from judder.reading.notes import NoDataError
from judder.reading.separator import find_separator
from judder.reading.sources import ACCEPTED

MAX_COLUMNS = 10_000
HEAD_LINES = 1000  # the data must start within the first half of these
HEAD_BYTES = 2**20
SAMPLE_LINES = 48

_NO_CONTENT = re.compile(
    r"""[\s,;|"=\0-]*$           # empty cells, or a rule
    | ``` | >>> | "?sep=         # Markdown's fence, Python's prompt, Excel's hint
    | [^,;|\t]*(!|\.\.\.)$       # a message such as `Starting...`""",
    re.VERBOSE,
)


def sniff(data: bytes, option: str | None) -> tuple[Dialect, list[Column]]:
    """`option` is --separator."""
    head = data[: data.find(b"\n", HEAD_BYTES) + 1 or None].split(b"\n", HEAD_LINES)[:HEAD_LINES]
    text = b"\n".join(head).decode(errors="replace") + "\n"
    if text.count("\0") + text.count("\ufffd") > len(text) / 5 or text.startswith(("PK\3", "%PDF")):
        raise NoDataError(f"is not in a format that judder reads; give {ACCEPTED}")
    written = LINE.findall(text)
    places = [place for place, line in enumerate(written) if not _NO_CONTENT.match(line)]
    lines = [written[place].strip("\r\n") for place in places]
    if not lines:
        raise NoDataError("is empty; give a file with a row of numbers on each line")

    sample = _sample_of_data(lines)
    declared = re.match(r'"?sep=([\t;,|])"?\s', text)
    separator = declared[1] if declared else find_separator(option, lines, sample)
    kinds, decimal_comma = _column_kinds([split(line, separator) for line in sample], separator)

    rows = [_cells_of(line, separator, len(kinds)) for line in lines]
    start, names, units = find_header(lines, rows, kinds, separator)
    if start and not names and is_misfit(rows[start - 1], len(kinds), separator):
        number, count = places[start - 1] + 1, len(rows[start - 1])
        raise JudderError(f"line {number} has {count} cells, but the rows below have {len(kinds)}; fix that line")

    kinds += [Kind.EMPTY] * (len(names) - len(kinds))
    columns = [
        Column(_cell(names, index), _cell(units, index), kind, [_cell(row, index) for row in rows[start:]])
        for index, kind in enumerate(kinds)
    ]
    above_data = written[: places[start]] if start < len(rows) else written
    preamble = b"".join(line + b"\n" for line in head[: "".join(above_data).count("\n")])
    return Dialect(separator, len(columns), decimal_comma, preamble), columns


def _sample_of_data(lines: list[str]) -> list[str]:
    """A few lines with digits. Titles and banners come first, so they are taken from the later half."""
    later = lines[len(lines) // 2 :] if len(lines) > SAMPLE_LINES else lines
    later = [line for line in later if re.match(r"(?!#)\D*\d", line)] or later
    return later[:: len(later) // SAMPLE_LINES + 1]


def _column_kinds(rows: list[Row], separator: str) -> tuple[list[Kind], bool]:
    """What each column mostly holds in the rows of the usual width, and whether numbers have a decimal comma."""
    rows = [row for row in rows if any(kind_of(cell) in TYPED for cell in row)] or rows
    width = max(multimode(map(len, rows)))
    if width > MAX_COLUMNS:
        raise JudderError(f"has over {MAX_COLUMNS:,} columns; put each reading on a line of its own")
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    numbers = [cell for row in rows for cell in row if kind_of(cell) == Kind.NUMBER]
    decimal_comma = "," in "".join(numbers) and has_decimal_commas(pl.Series(numbers), default=separator != ",")
    return [_usual_kind(cells) for cells in columns], decimal_comma


def _usual_kind(cells: tuple[str, ...]) -> Kind:
    """EMPTY only if all the cells are."""
    counts = Counter[Kind](kind for kind in map(kind_of, cells) if kind != Kind.EMPTY)
    return max(Kind, key=lambda kind: counts[kind])


def _cells_of(line: str, separator: str, width: int) -> Row:
    """A comment may have words before the names, as in `;Headers, time, x, y, z`, so only its last cells count."""
    row = split(line.removeprefix("#"), separator)
    return row[-width:] if line[0] in "#;%" and row[-1] else row


def _cell(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""
