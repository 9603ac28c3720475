"""Printing a data frame as a table, CSV or JSON lines, without a Python loop over its rows."""

import csv
import io
import sys

import polars as pl

from judder.cli.messages import printable
from judder.cli.options import Format
from judder.spreadsheet import FORMULA_START, as_text

_NUMBER = r"^ *[+-] ?[0-9.,][0-9., ]*([eE][+-]?[0-9]+)? ?%? *$"
_CHUNK_ROWS = 100_000
_WIDEST = 40  # a longer cell is printed whole, but does not widen its column


def print_frame(frame: pl.DataFrame, format: Format) -> None:
    frame = frame.with_columns(pl.col(pl.Datetime, pl.Time).dt.to_string("iso").str.replace(r"\.0+\b", ""))
    if format is Format.TABLE:
        frame = _aligned(frame)
    elif format is Format.CSV:
        header = io.StringIO()
        csv.writer(header).writerow(map(as_text, frame.columns))  # its own line ending, so that it quotes \r and \n
        sys.stdout.buffer.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        frame = pl.DataFrame([_no_formulas(column) for column in frame])
    for chunk in frame.iter_slices(_CHUNK_ROWS):
        # Through a buffer, so that a closed pipe is Python's own quiet BrokenPipeError.
        buffer = io.BytesIO()
        if format is Format.JSON:
            chunk.write_ndjson(buffer)
        else:
            chunk.write_csv(buffer, include_header=False, quote_style="never" if format is Format.TABLE else None)
        sys.stdout.buffer.write(buffer.getbuffer())
    sys.stdout.buffer.flush()


def _no_formulas(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    cell = pl.first()
    runs = cell.str.contains(FORMULA_START) & ~cell.str.contains(_NUMBER)
    # An empty cell as null is written bare, not as "".
    return (
        column.to_frame()
        .select(pl.when(runs).then("'" + cell).when(cell != "").then(cell).alias(column.name))
        .to_series()
    )


def _aligned(frame: pl.DataFrame) -> pl.DataFrame:
    """One column of finished lines, the header first."""
    padded = {}
    for i, column in enumerate(frame):
        cells = pl.concat([pl.Series([column.name]), column.cast(pl.String).fill_null("")])
        hidden = cells.filter(cells.str.contains(r"[\p{C}\p{Zl}\p{Zp}]")).unique().to_list()
        if hidden:
            cells = cells.replace(hidden, [printable(cell) for cell in hidden])
        width = min(cells.str.len_chars().to_numpy().max(), _WIDEST)
        padded[str(i)] = cells if i == frame.width - 1 else cells.str.pad_start(int(width))
    return pl.DataFrame(padded).select(pl.concat_str(pl.all(), separator="  ").str.strip_chars_end())
