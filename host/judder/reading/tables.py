"""Tables of readings, with each column typed as numbers, datetimes or text."""

import itertools
import re
from pathlib import Path

import polars as pl

from judder.errors import JudderError
from judder.reading import sources
from judder.reading.captures import as_delimited
from judder.reading.cells import Column, Dialect, Kind, Types, parse, read_csv
from judder.reading.column_types import ColumnTyper
from judder.reading.dialect import sniff
from judder.reading.notes import Tally, naming, quote

MAX_TABLE_BYTES = 2_000_000_000


def read_table(
    path: str | Path, *, dates: str | None = None, separator: str | None = None, notes: list[str] | None = None
) -> pl.DataFrame:
    """The table, with columns of Int64, Float64, Datetime or String. Missing and non-finite cells are null.

    `dates` and `separator` are the command line's options. What was worked around is added to `notes`.
    """
    return read_table_text(path, dates=dates, separator=separator, notes=notes, keep_text=False)[0]


def read_table_text(
    path: str | Path,
    *,
    dates: str | None = None,
    separator: str | None = None,
    notes: list[str] | None = None,
    guessed: set[str] | None = None,
    keep_text: bool = True,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The typed table, and its cells as written. `guessed` gets the columns whose dates may be wrong."""
    tally = Tally(str(path))
    with naming(str(path)):
        dialect, found, cells = _cells(Path(path), separator, keep_text, tally)
        *columns, extra = _only_readings(cells, [column.name for column in found], tally)
        if not len(extra):
            raise JudderError("has no rows below its header; export it again with its data")
        if extra.count() and len(long := extra.str.contains(r"\S").arg_true()):
            raise JudderError(f"row {long[0] + 1} has more than {len(columns)} cells; check --separator")
        cells, typer = _named(columns, found), ColumnTyper(tally, dates, guessed, dialect.decimal_comma)
        typed = pl.DataFrame([typer.typed(column) for column in cells])
    if any("\ufffd" in "".join([column.name, *column.cells]) for column in found):
        tally.add("some characters are not UTF-8 and show as \ufffd; save the file as CSV UTF-8")
    if cells.height > 10 and columns[-1].null_count() == 1 and columns[-1][-1] is None:
        tally.add("the last row is incomplete, and may have been cut off")
    if notes is not None:
        notes += tally.notes()
    return typed, cells


def _cells(file: Path, option: str | None, as_text: bool, tally: Tally) -> tuple[Dialect, list[Column], pl.DataFrame]:
    """`option` is --separator. Unless the text is wanted, polars parses numbers as it reads, which is faster."""
    too_large = JudderError(f"is larger than the limit of {MAX_TABLE_BYTES // 10**6:,} MB; split it")
    if (size := file.stat().st_size) > MAX_TABLE_BYTES:
        raise too_large
    texts = sources.texts_of(str(file), tally)
    top, rest = as_delimited(bytes(next(texts)), texts)
    dialect, found = sniff(top, option)
    types = Types()
    for index, column in enumerate(found):
        if column.kind == Kind.NUMBER and not (as_text or dialect.decimal_comma):
            types[index] = pl.Int64 if re.fullmatch(r"[-\d]*", "".join(column.cells)) else pl.Float64
    if size > 2 * sources.CHUNK_BYTES and dialect.separator != " " and top[:4] != b"sep=" and b' "' not in top:
        # polars maps a plain file faster than it can be read. It finds too few rows if the lines end in CR alone.
        cells = read_csv(file.absolute(), dialect, types, dialect.preamble.count(b"\n"))
        if cells is not None and cells.height > len(found[0].cells):
            return dialect, found, cells
    body = bytearray(top[len(dialect.preamble) :])
    for chunk in rest:
        body += bytes(chunk)
        if len(body) > MAX_TABLE_BYTES:  # a pipe has no size
            raise too_large
    if not body.endswith(b"\n"):
        body += b"\n"
    return dialect, found, parse(bytes(body), dialect, types)


def _named(columns: list[pl.Series], found: list[Column]) -> pl.DataFrame:
    """Each column under a name of its own. Those with neither a name nor a value are left out."""
    named: dict[str, pl.Series] = {}
    for number, (cells, column) in enumerate(zip(columns, found, strict=True), 1):
        if not column.name and cells.dtype == pl.String and not cells.str.contains(r"\S").any():
            continue
        name = " ".join(column.name.split()) or f"column_{number}"
        if re.fullmatch(r"\*|\^.*\$", name):
            name += " "  # or polars would take it for a pattern
        alternatives = (f"{name}_{count}" for count in itertools.count(2))
        named[next(free for free in itertools.chain([name], alternatives) if free not in named)] = cells
    return pl.DataFrame(named)


def _only_readings(cells: pl.DataFrame, names: list[str], tally: Tally) -> pl.DataFrame:
    """Without empty rows, comments, the header again, and a total at the end."""
    if cells.dtypes[0] != pl.String:
        return cells.filter(pl.any_horizontal(pl.all().is_not_null())) if cells["0"].has_nulls() else cells
    first, *others = texts = [pl.col(name).cast(str).fill_null("").str.strip_chars() for name in cells.columns]
    suspects = rf"^\s*([#`]|$|{pl.escape_regex(names[0][:100] or '#')})"
    if cells["0"].has_nulls() or cells["0"].str.contains(suspects).any():  # seldom, so one column is tried first
        alone = pl.all_horizontal(text == "" for text in others)
        comments = cells.filter(alone & first.str.starts_with("# "))["0"]
        tally.add("passed over {n} line{s} of text", len(comments), quote("".join(comments[:1])))
        again = pl.all_horizontal(text == name for text, name in zip(texts, names, strict=False))
        cells = cells.filter(~(again | (alone & first.str.contains("^(# |```|$)"))))
    if cells.height <= 2 or len(names) == 1:
        return cells
    label = cells.item(-1, 0) or ""
    if re.match(r"(?i) *((grand )?totals?|sum(me)?|average|mean)\W*$", label) and (cells["0"] == label).sum() == 1:
        tally.add(f"left out the last row, {quote(label)}")
        return cells.head(-1)
    return cells
