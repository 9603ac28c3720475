"""Tables of readings, with each column typed as numbers, datetimes or text."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import polars as pl

from judder.errors import JudderError
from judder.reading.cells import Kind
from judder.reading.dates import DAY, is_moment, to_moments
from judder.reading.dialect import Head, sniff
from judder.reading.lines import cut, to_lines
from judder.reading.notes import Tally, quote
from judder.reading.numerals import are_missing, to_numbers
from judder.reading.sources import top_of_large, whole

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|average|mean)\s*:?\s*$", re.IGNORECASE)
_SPREADSHEET_EPOCH = 25_569  # the serial number of 1 January 1970


def read_table(path: str | Path, *, notes: list[str] | None = None) -> pl.DataFrame:
    """The table, with columns of Int64, Float64, Datetime or String. Missing and non-finite cells are null.

    A file with no header gets `column_1`, `column_2` and so on. What was worked around is added to `notes`.
    """
    return _read(str(path), notes, keep_text=False)[0]


def read_table_text(path: str | Path, *, notes: list[str] | None = None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The typed table, and the same rows and columns with the cells as the user wrote them."""
    return _read(str(path), notes, keep_text=True)


def _read(file: str, notes: list[str] | None, keep_text: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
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
    typed = pl.DataFrame([_typed(column, head.dialect.decimal_comma, tally) for column in cells])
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


def _typed(cells: pl.Series, decimal_comma: bool, tally: Tally) -> pl.Series:
    column = cells if cells.dtype != pl.String else _from_text(cells, decimal_comma, tally)
    if column.dtype == pl.Float64 and not column.is_finite().all():
        tally.add("took {n} infinite value{s} as missing", int(column.is_infinite().sum()), quote(column.name))
        column = column.set(~column.is_finite().fill_null(True), None)
    if column.dtype.is_numeric() and _holds_serial_dates(column):
        milliseconds = ((column - _SPREADSHEET_EPOCH) * (DAY * 1000.0)).round().cast(pl.Int64)
        return (milliseconds * 1000).cast(pl.Datetime("us"))
    return column


def _holds_serial_dates(column: pl.Series) -> bool:
    """A spreadsheet saves dates that lost their format as days since 1900."""
    name = column.name.lower()
    if not re.search(r"\bdate|time", name) or not column.count() or not column.is_between(3e4, 7e4).all():
        return False
    # A time could as well be in seconds, unless its endless fractions are whole seconds of a day.
    days = column.drop_nulls().cast(pl.Float64).to_numpy()
    seconds = days * DAY
    is_day_fraction = abs(seconds - seconds.round()).max() < 0.01 and abs(days - days.round(4)).max() > 1e-6
    return bool(re.search(r"\bdate", name) or is_day_fraction)


def _from_text(cells: pl.Series, decimal_comma: bool, tally: Tally) -> pl.Series:
    """Numbers or datetimes if most of the cells that hold anything are; else the text, trimmed."""
    top = cells.head(100)
    for type in (pl.Int64,) if decimal_comma else (pl.Int64, pl.Float64):
        if top.cast(type, strict=False).null_count() == top.null_count():
            column = cells.cast(type, strict=False)
            if column.null_count() == cells.null_count() < cells.len():
                return column

    probe = _present(cells.gather_every(cells.len() // 400 + 1))
    probe = probe if probe.len() >= 50 else _present(cells)  # a sparse column
    if probe.is_empty():
        return cells.clear(cells.len()).cast(pl.Float64)
    probe = probe.gather_every(probe.len() // 400 + 1)
    if _mostly_read(to_numbers(probe, decimal_comma)):
        column = to_numbers(cells, decimal_comma)
        if _mostly_read(probe.cast(pl.Int64, strict=False)):
            integers = _trimmed(cells).cast(pl.Int64, strict=False)
            column = integers if integers.count() == column.is_finite().sum() else column
        _note_doubtful_commas(cells, probe, column, tally)
    elif any(map(is_moment, probe.head(20))) and _mostly_read(to_moments(probe)[0]):
        column, assumed = to_moments(cells)
        if assumed:
            tally.add(f"read dates such as {quote(probe[0])} as {assumed}; if that is wrong, write them as 2024-01-31")
    else:
        text = _trimmed(cells)
        return text.set((text == "").fill_null(False), None)

    unread = _present(cells.filter(column.is_null()))
    if unread.len():
        tally.add("took {n} unreadable cell{s} as missing", unread.len(), f"{quote(unread[0])} in {quote(cells.name)}")
    return column


def _trimmed(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all("\u00a0", " ", literal=True).str.strip_chars(" \t\n\0")


def _present(cells: pl.Series) -> pl.Series:
    return _trimmed(cells.filter(~are_missing(cells)))


def _note_doubtful_commas(cells: pl.Series, probe: pl.Series, numbers: pl.Series, tally: Tally) -> None:
    """Say how 1,234 was read, where nothing in its column settles it."""
    doubtful = r"^\s*-?[1-9]\d{0,2},\d{3}\s*$"
    commas = probe.filter(probe.str.contains(",", literal=True))
    if commas.len() and commas.str.contains(doubtful).all():
        row = cells.str.contains(doubtful).arg_true()[:1]
        for cell, number in zip(cells[row], numbers[row], strict=True):
            tally.add(f"read {quote(cell)} in {quote(cells.name)} as {number:g}")


def _mostly_read(values: pl.Series) -> bool:
    return values.count() >= 0.75 * values.len()
