"""Tables of readings, with each column typed as numbers, datetimes or text."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import polars as pl

from judder.errors import JudderError
from judder.reading.cells import Kind
from judder.reading.column_types import ColumnTyper, Guesses, require_settled
from judder.reading.dialect import Head, sniff
from judder.reading.lines import cut, to_lines
from judder.reading.notes import Tally, quote
from judder.reading.sources import top_of_large, whole

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|average|mean)\s*:?\s*$", re.IGNORECASE)


def read_table(path: str | Path, *, dates: str | None = None, notes: list[str] | None = None) -> pl.DataFrame:
    """The table, with columns of Int64, Float64, Datetime or String. Missing and non-finite cells are null.

    A file with no header gets `column_1`, `column_2` and so on. `dates` is dmy, mdy or ymd, for dates that could be
    read in several ways. What was worked around is added to `notes`.
    """
    return _read(str(path), dates, notes, None, keep_text=False)[0]


def read_table_text(
    path: str | Path, *, dates: str | None = None, notes: list[str] | None = None, guesses: Guesses | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The typed table, and the same rows and columns with the cells as the user wrote them.

    Given `guesses`, dates in doubt are listed there and never refused: the caller knows which columns matter.
    """
    return _read(str(path), dates, notes, guesses, keep_text=True)


def _read(
    file: str, dates: str | None, notes: list[str] | None, guesses: Guesses | None, keep_text: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    tally = Tally(file)
    top = top_of_large(file)
    data = top or whole(file, tally)
    head = sniff(data, file)
    names = _unique_names(head)
    source = Path(file).absolute() if top else data + b"\n" * data.endswith(b'"')  # else a last quote upsets polars
    cells = None
    if head.dialect.is_csv and not re.search(rb'[,;|] +"', data[:65536]):  # polars sees no quote behind a space
        if not keep_text and not head.dialect.decimal_comma:
            cells = _parse_regular(source, head, names, _plain_types(head))
        if cells is None:
            cells = _parse_regular(source, head, names, [pl.String] * len(names))
    if cells is None:
        cells = _parse_irregular(whole(file, tally) if top else data, head, names, file)
    cells = _without_furniture(cells, head, tally)
    if not cells.height:
        raise JudderError(f"{file}: has no rows below its header; export it again with its data")
    unnamed = [name for name, given in zip(names, head.names or [""] * len(names), strict=True) if not given]
    cells = cells.drop(name for name in unnamed if _is_blank(cells[name]))
    if "\ufffd" in "".join([*names, *map("".join, head.sample)]):
        tally.add("some characters are not UTF-8 and show as \ufffd; save the file as CSV UTF-8 to keep them")
    typer = ColumnTyper(tally, head.dialect.decimal_comma, dates)
    typed = pl.DataFrame([typer.typed(column) for column in cells])
    if guesses is None:
        require_settled(typer.guesses, cells, file)
    else:
        guesses |= typer.guesses
    last = cells.to_series(-1)
    if cells.height > 10 and last.null_count() == 1 and last[-1] is None:
        tally.add("the last row is incomplete, and may have been cut off")
    if notes is not None:
        notes += tally.notes()
    return typed, cells


def _unique_names(head: Head) -> list[str]:
    names: dict[str, None] = {}
    uses = Counter[str]()
    for index, given in enumerate(head.names or [""] * head.dialect.width):
        name = stem = " ".join(given.split()) or f"column_{index + 1}"
        if name == "*" or (name[0] == "^" and name[-1] == "$"):
            name = stem = f"{name} "  # polars would take it for a pattern
        while name in names:
            uses[stem] += 1
            name = f"{stem}_{uses[stem] + 1}"
        names[name] = None
    return list(names)


def _plain_types(head: Head) -> list[type[pl.DataType]]:
    """The fastest types to try: numbers for what seem to be numbers, and text for the rest."""
    return [
        pl.String if kind != Kind.NUMBER else pl.Int64 if re.match(r"[-\d]*$", "".join(cells)) else pl.Float64
        for kind, cells in zip(head.kinds, zip(*head.sample, strict=True), strict=True)
    ]


def _parse_regular(
    source: Path | bytes, head: Head, names: list[str], types: list[type[pl.DataType]]
) -> pl.DataFrame | None:
    """The rows as polars reads them, or None if they are not as regular as it needs."""
    try:
        frame = pl.read_csv(
            source,
            glob=False,
            has_header=False,
            skip_lines=head.preamble.count(b"\n"),
            separator=head.dialect.separator,
            schema={str(index): type for index, type in enumerate(types)},
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    frame.columns = names
    return frame


def _parse_irregular(data: bytes, head: Head, names: list[str], file: str) -> pl.DataFrame:
    body, skipped = data[len(head.preamble) :], head.preamble.count(b"\n")
    if not head.dialect.is_csv:
        cells = cut(to_lines(body), head.dialect)
        if cells["more"].any():
            raise _too_many_cells(file, skipped + cells["more"].arg_true()[0] + 1, len(names))
        columns = {name: cells[str(index)] for index, name in enumerate(names)}
        if head.dialect.stamped:
            columns.setdefault("received", cells["stamp"])
        return pl.DataFrame(columns).filter(~cells["blank"])

    text = io.StringIO(body.decode(errors="replace"))
    reader = csv.reader(text, delimiter=head.dialect.separator, skipinitialspace=True, strict=True)
    rows, line = [], skipped + 1
    try:
        for row in reader:
            if "".join(row[len(names) :]).strip() and not row[0].startswith("#"):
                raise _too_many_cells(file, line, len(names))
            rows.append([cell or None for cell in row[: len(names)]] + [None] * (len(names) - len(row)))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise JudderError(f"{file}: line {line} has a quote that does not close its cell; fix that line") from error
    return pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")


def _too_many_cells(file: str, line: int, width: int) -> JudderError:
    return JudderError(
        f"{file}: line {line} has more than {width} cells; put quotes around text that holds a separator"
    )


def _without_furniture(cells: pl.DataFrame, head: Head, tally: Tally) -> pl.DataFrame:
    """Without the rows that are no readings: empty ones, comments, the header again, and a total at the end."""
    first, *others = (pl.nth(index) for index in range(cells.width))
    if cells.dtypes[0] != pl.String:
        if all(column.has_nulls() for column in cells if column.dtype != pl.String):
            cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
        return cells

    def text(column: pl.Expr) -> pl.Expr:
        return column.cast(pl.String).fill_null("").str.strip_chars()

    # Most tables have no suspect, and then only their first column is looked at.
    header = (head.names or [""])[0]
    suspect = (text(first) == "") | (text(first) == header) | text(first).str.contains("^(#|```)")
    if cells.select(suspect.any()).item():
        alone = pl.all_horizontal(True, *(text(column) == "" for column in others))
        remark = text(first).str.contains("^(# |```)" if others else "^```")
        furniture = alone & ((text(first) == "") | remark)
        if head.names:
            furniture |= pl.all_horizontal(text(pl.nth(index)) == name for index, name in enumerate(head.names))
        cells = cells.filter(~furniture)
    label = cells.item(-1, 0) if cells.height > 2 and others else None
    if label and _TOTAL.match(label) and (cells.to_series() == label).sum() == 1:
        tally.add(f"left out the last row, {quote(label)}")
        return cells.head(-1)
    return cells


def _is_blank(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and not (cells.str.strip_chars() != "").any()
