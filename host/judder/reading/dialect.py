"""Working out from the top of a file its separator, its header, and what its columns hold."""

import re
from collections import Counter
from itertools import islice, zip_longest
from statistics import multimode
from typing import NamedTuple

import polars as pl

from judder.errors import JudderError
from judder.reading.cells import LINE, NUMERAL, TYPED, UNIT, Dialect, Kind, has_decimal_commas, kind_of, split
from judder.reading.notes import NoDataError, quote
from judder.reading.sources import ACCEPTED

MAX_COLUMNS = 10_000
HEAD_LINES = 1000  # the data must start within the first half of these
SAMPLE_LINES = 48
ONE_COLUMN = "\x1f"  # a separator that no line holds

_BLANK = re.compile(r'[\s,;|"=\0-]*$|```|"?sep=|>>>|[^,;|\t]*(!|\.\.\.)$')  # rules and prompts too
_NAMES = re.compile(r"[^\W\d][^,;\t]*(?:([,;\t]) ?[^\W\d][^,;\t]*)+")  # the group is their separator
_AXES_OUT_OF_ORDER = re.compile(r"(?i)\b(a|acc\w{0,9})?(z\W+\1?[xy]|y\W+\1?x)\b")

Row = list[str]


class Column(NamedTuple):
    name: str  # empty if there is none
    unit: str  # from a row below the names
    kind: Kind
    cells: Row  # the first ones


def sniff(data: bytes, option: str | None) -> tuple[Dialect, list[Column]]:
    """`option` is --separator."""
    raw = data[: data.find(b"\n", 2**20) + 1 or None].split(b"\n", HEAD_LINES)[:HEAD_LINES]
    text = b"\n".join(raw).decode(errors="replace") + "\n"
    if text.count("\0") + text.count("\ufffd") > len(text) / 5 or text.startswith(("PK\3", "%PDF")):
        raise NoDataError(f"is not in a format that judder reads; give {ACCEPTED}")
    written = LINE.findall(text)
    numbers = [number for number, line in enumerate(written) if not _BLANK.match(line)]
    if not (lines := [written[number].strip("\r\n") for number in numbers]):
        raise NoDataError("is empty; give a file with a row of numbers on each line")

    # Titles and banners come first, so the later lines speak for the data.
    later = lines[len(lines) // 2 :] if len(lines) > SAMPLE_LINES else lines
    later = [line for line in later if re.match(r"(?!#)\D*\d", line)] or later
    sample = later[:: len(later) // SAMPLE_LINES + 1]
    declared = re.match(r'"?sep=([\t;,|])"?\s', text)
    separator = declared[1] if declared else _find_separator(option, lines, sample)
    kinds, decimal_comma = _column_kinds([split(line, separator) for line in sample], separator)

    # A comment may have words before the names, as in `;Headers, time, x, y, z`.
    rows = [split(line.removeprefix("#"), separator) for line in lines]
    rows = [row[-len(kinds) :] if line[0] in "#;%" and row[-1] else row for line, row in zip(lines, rows, strict=True)]
    start, names, units = _find_header(lines, rows, kinds, separator)
    if start and not names and _is_misfit(rows[start - 1], len(kinds), separator):
        number, count = numbers[start - 1] + 1, len(rows[start - 1])
        raise JudderError(f"line {number} has {count} cells, but the rows below have {len(kinds)}; fix that line")
    table = islice(zip_longest(names, units, kinds, *rows[start:], fillvalue=""), max(len(kinds), len(names)))
    columns = [Column(name, unit, kind or Kind.EMPTY, rest) for name, unit, kind, *rest in table]  # type: ignore[arg-type]
    above = "".join(written[: numbers[start] if rows[start:] else None]).count("\n")
    return Dialect(separator, len(columns), decimal_comma, b"\n".join([*raw[:above], b""])), columns


def _find_separator(option: str | None, lines: list[str], sample: list[str]) -> str:
    """--separator, or else the mark that leaves the most characters of the `sample` lines in numbers and dates."""
    if option := {"tab": "\t", "\\t": "\t", "space": " "}.get(option or "", option):
        if not re.fullmatch(r'(?![\w".+-])[\t -~]', option):
            raise JudderError(f"cannot use --separator {quote(option)}; give one character, tab or space")
        return option
    scores = {ONE_COLUMN: -1}
    for mark in "\t;|, ":
        cells = [cell for line in sample for cell in split(line, mark)[:50]]
        typed = [cell for cell in cells if kind_of(cell) in TYPED]
        least = 0.95 if len(scores) > 1 else 0.55  # spaces are common inside text and dates, so need more proof
        is_inside_cells = mark == " " and (len(typed) <= least * len(cells) or kind_of(sample[-1]) == Kind.MOMENT)
        if len(cells) > 1.25 * len(sample) and not is_inside_cells:
            scores[mark] = len("".join(typed))
    best = max(scores, key=scores.__getitem__)
    first = next((number for number, line in enumerate(lines) if re.match(NUMERAL, line)), 0)
    if first and (names := _NAMES.fullmatch(lines[first - 1])) and best in (ONE_COLUMN, names[1]):
        return names[1]
    pairs = re.findall(r"(?m)^(-?\d+),(\d+(?:[eE][-+]?\d+)?)$", "\n".join(lines))
    if best != "," or len(pairs) <= 0.9 * sum("," in line for line in lines[first:]) or ",-" in "".join(sample):
        return best

    # Each line may be two integers, or one number with a decimal comma.
    has_lone_integers = sum(line.lstrip("-").isdecimal() for line in sample) > len(sample) / 25
    if has_lone_integers or any(left == "-0" or re.search(r"^0\d|[eE]", right) for left, right in pairs):
        return ONE_COLUMN
    if len(pairs) >= 50 and len(dict(pairs)) >= 10 and all(len(right) > 1 for _, right in pairs):
        return ","  # among so many varied numbers, a tenth of the fractions would start with 0
    raise JudderError(f"the comma in {quote(sample[-1])} may be a decimal mark; if so give --separator ';', else ','")


def _column_kinds(rows: list[Row], separator: str) -> tuple[list[Kind], bool]:
    """What each column mostly holds in the rows of the usual width, and whether numbers have a decimal comma."""
    rows = [row for row in rows if any(kind_of(cell) in TYPED for cell in row)] or rows
    if (width := max(multimode(map(len, rows)))) > MAX_COLUMNS:
        raise JudderError(f"has over {MAX_COLUMNS:,} columns; put each reading on a line of its own")
    counts = [Counter(map(kind_of, cells)) for cells in zip(*(row for row in rows if len(row) == width), strict=True)]
    kinds = [max(Kind, key=lambda kind: 0 if kind == Kind.EMPTY else count[kind]) for count in counts]
    numbers = [cell for row in rows for cell in row if kind_of(cell) == Kind.NUMBER]
    return kinds, "," in "".join(numbers) and has_decimal_commas(pl.Series(numbers), separator != ",")


def _find_header(lines: list[str], rows: list[Row], kinds: list[Kind], separator: str) -> tuple[int, Row, Row]:
    """The first row of data, the names, and the units. The names are the last full row of words above the data."""
    width, typed = len(kinds), [index for index, kind in enumerate(kinds) if kind in TYPED]

    def has_values(row: Row) -> bool:
        return any(kind_of(row[index]) == kinds[index] for index in typed if index < len(row))

    def words_in(row: Row) -> list[int]:
        """Where it has text, but the data has not."""
        return [index for index, cell in enumerate(row[:width]) if kind_of(cell) == Kind.TEXT != kinds[index]]

    def is_names(place: int) -> bool:
        row, below = rows[place], [other for other in rows[place + 1 : place + 100] if len(other) == width]
        if _is_numbering(row) and below and "." in "".join(below[0]):
            return True
        short = len(row) <= max(typed, default=width - 1) or 2 * sum(map(bool, row)) <= width - kinds.count(Kind.EMPTY)
        if short or has_values(row) or (separator == " " and len(row) > width):
            return False
        # A word that recurs in its column, such as `Bad`, is no name, unless the whole header recurs.
        words = words_in(row) if typed else [i for i in range(width) if not re.match(NUMERAL, row[i])]
        return any(all(other[i] != row[i] or (typed and other == row) for other in below) for i in words)

    full = [n for n, row in enumerate(rows) if len(row) >= width and not any(row[width:]) and lines[n][0] != "#"]
    clean = (n for n in full if not words_in(rows[n]))
    first = next((n for n in clean if (has_values(rows[n]) if typed else all(rows[n]))), len(rows) if typed else 0)
    # Settings such as `Rate,200` look like data, until the names follow them.
    soon = range(first, min(first + (8 if typed and width > 1 else 1), len(rows)))
    found = [*filter(is_names, range(first) if typed else ())] or [*filter(is_names, soon)][:1]
    if not found:  # the first rows may be damaged, or NaNs from a sensor that is starting up
        return next((n for n in full if has_values(rows[n]) or not words_in(rows[n])), 0), [], []
    found = [n for n in found if not (n - 1 in found and _is_units(rows[n]))]
    header = max(reversed(found), key=lambda place: min(sum(map(bool, rows[place])), width))
    if typed and rows[header + 1 :] and _is_units(rows[header + 1]):
        return header + 2, rows[header], rows[header + 1]
    return header + 1, rows[header], []


def _is_misfit(row: Row, width: int, separator: str) -> bool:
    """Whether a line that has not the data's width is still more like a header or a sample than like a banner."""
    is_names = 1 < len(row) < width and all(map(str.isidentifier, row)) and separator != " "
    is_sample = len(row) > width and all(kind_of(cell) == Kind.NUMBER for cell in row)
    return is_names or is_sample or bool(len(row) != width and _AXES_OUT_OF_ORDER.search(" ".join(row)))


def _is_numbering(row: Row) -> bool:
    """`0,1,2`, as pandas names the columns of an array, or `time,1,2,3`."""
    is_labelled = row[2:] and kind_of(row[0]) not in TYPED and re.fullmatch("[0-9]{1,4}", row[1])
    first, cells = (int(row[1]), row[1:]) if is_labelled else (0, row)
    return len(cells) > 1 and cells == [str(first + index) for index in range(len(cells))]


def _is_units(row: Row) -> bool:
    if any(kind_of(cell) in TYPED for cell in row):
        return False
    units = sum(bool(re.fullmatch(rf"(?i)(?!n/?a)(-|[(\[].*[)\]]|{UNIT})", cell)) for cell in row)
    return 2 * units >= sum(map(bool, row))
