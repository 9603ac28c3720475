"""Cutting text into cells, and what a cell holds: a number, a date, text or nothing."""

import csv
import re
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from judder.reading.dates import is_moment

Kind = Enum("Kind", "EMPTY NUMBER MOMENT TEXT")
TYPED = (Kind.NUMBER, Kind.MOMENT)
Types = dict[int, type[pl.DataType]]  # by column
Row = list[str]

RECEIVED = "received"  # the name of the column that a terminal's timestamps become

LINE = re.compile(r'(?:[^\n"]+|(?<![^,;\t\n])"[^"]{0,300}"(?=[,;\t\n])|")*+\n')  # a quoted cell may hold line ends
UNIT = (
    r"(?:[°%\ufffd][\w/]{0,4}|\w{1,4}/[\w^/*]+|[numkhµ]?(?:[sgmvawt]|pa|hz|bar)|deg ?[cf]?|[cfk]|dps|rpm|psi|ppm|sec)"
)
MISSING = r"(?i)^\s*(-*|\?|n/?a|-?nan|null|none|-?inf(inity)?|ovf|#[a-z/0]+[!?]?)\s*$"
NUMERAL = r"^[-+]?\.?\d"  # how a number starts
_SUFFIX = r"\s*(%|[°\ufffd][CF]?)$"
_NUMBER = re.compile(rf"[-+\u2212]?(\d+|\d\d?\d?([\s'.,]\d\d\d)+|(?=\.\d))(\.\d*|,\d+)?([eE][-+]?\d+)?($|{_SUFFIX})")


class Column(NamedTuple):
    """As the top of a file shows it."""

    name: str  # empty if there is none
    unit: str  # from a row below the names
    kind: Kind
    cells: list[str]  # the first ones


class Dialect(NamedTuple):
    separator: str  # " " is any run of white space
    width: int
    decimal_comma: bool
    preamble: bytes  # everything before the first row of data


def split(line: str, separator: str) -> Row:
    """The cells of one line. Quotes that do not pair up are ordinary characters."""
    line = " ".join(line.split()) if separator == " " else line
    if '"' not in line or len(line) > csv.field_size_limit() or line.count('"') % 2:
        return [*map(str.strip, line.split(separator))]
    return [*map(str.strip, next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True)))]


def parse(text: bytes, dialect: Dialect, types: Types, lines: int | None = None) -> pl.DataFrame:
    """The columns "0", "1" and so on, and one more for cells too many. They are text unless all fit `types`.

    Given the number of `lines`, each is a row, so that a stray quote in one cannot swallow the next.
    """
    if dialect.separator == " " and not _is_single_spaced(text, lines, dialect.width):
        text = b"\n".join([b" ".join(line.split()) for line in text.split(b"\n")])
    # polars may misread a first line that does not start with a number, so an empty row is put before it.
    added = 0 if re.match(rb"-?\d", text) else 1
    text = (dialect.separator.encode() + b"\n") * added + text
    if b' "' not in text[:65536]:  # polars sees no quote behind a space
        for attempt in (types, {}):
            cells = read_csv(text, dialect, attempt)
            if cells is not None and lines in (None, cells.height - added):
                return cells[added:]
    written = re.findall(".*\n" if lines else LINE, text.decode(errors="replace"))[added:]
    rows = [[cell or None for cell in split(line, dialect.separator)] for line in written]
    columns = pl.Series(rows, dtype=pl.List(pl.String)).list
    return pl.DataFrame({str(index): columns.get(index, null_on_oob=True) for index in range(dialect.width + 1)})


def _is_single_spaced(text: bytes, lines: int | None, width: int) -> bool:
    return lines is not None and b"\t" not in text and text.count(b" ") == lines * (width - 1)


def read_csv(source: bytes | Path, dialect: Dialect, types: Types, skip_lines: int = 0) -> pl.DataFrame | None:
    """As `parse`, but None where polars fails."""
    width = dialect.width if types else dialect.width + 1  # with types, a cell too many fails: that is a tenth faster
    try:
        cells = pl.read_csv(
            source,
            glob=False,
            has_header=False,
            skip_lines=skip_lines,
            separator=dialect.separator,
            decimal_comma=dialect.decimal_comma and bool(types),
            schema={str(index): types.get(index, pl.String) for index in range(width)},
            truncate_ragged_lines=not types,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    return cells.hstack([pl.Series("extra", [None]).new_from_index(0, len(cells))]) if types else cells


@lru_cache(1024)
def kind_of(cell: str) -> Kind:
    if _NUMBER.match(cell):
        return Kind.NUMBER
    if re.match(MISSING, cell):
        return Kind.EMPTY
    return Kind.MOMENT if is_moment(cell) else Kind.TEXT


def has_decimal_commas(cells: pl.Series, default: bool) -> bool:
    """1,234 and 1.234 could have either decimal mark, so only the other numbers count."""
    comma, point = _count_decimal_marks(cells, ",", "."), _count_decimal_marks(cells, ".", ",")
    return default if comma == point else comma > point


def _count_decimal_marks(cells: pl.Series, mark: str, other: str) -> int:
    """The cells in which `mark` cannot be grouping thousands."""
    by_digits_before = rf"(^|[^\d.,])(0|\d{{4,}})?[{mark}]\d"  # 0,123 and 1234,567
    by_digits_after = rf"[{mark}](\d\d?|\d{{4,}})($|\D)"  # 1,23 and 1,2345
    by_other_mark = rf"\d[{other}]\d{{3}}[.,]\d"  # 1.234,567
    return int(cells.str.contains(f"{by_digits_before}|{by_digits_after}|{by_other_mark}").sum())


def to_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Floats, null where a cell holds none. `decimal_comma` settles a column that does not settle itself."""
    if cells.dtype != pl.String:
        return cells
    numbers = cells.str.strip_chars().cast(pl.Float64, strict=False)
    if not decimal_comma and not cells.filter(numbers.is_null()).str.contains(r"^\W*\d").any():
        return numbers
    thousands = ".' " if has_decimal_commas(cells, decimal_comma) else ",' "
    text = cells.str.normalize("NFKC").str.strip_chars().str.replace(_SUFFIX, "").str.replace("\u2212", "-")
    grouped = text.str.contains(rf"^[-+]?[1-9]\d?\d?([{thousands}]\d\d\d)+([.,]\d*)?$").fill_null(False)
    text = text.str.replace_all(f"[{thousands}]", "").zip_with(grouped, text)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
