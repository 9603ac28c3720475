"""From text to blocks of numbers. Small files that are written alike are parsed together."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.reading import sources
from judder.reading.cells import LABELS
from judder.reading.columns import Columns
from judder.reading.dates import to_moments
from judder.reading.dialect import Dialect
from judder.reading.lines import cut, to_lines
from judder.reading.notes import quote
from judder.reading.numerals import are_missing, to_numbers
from judder.reading.pieces import Piece, Shape

MAX_VALUE = 1e12  # beyond this, a reading is noise on the line, and its powers would overflow


class Row(IntEnum):
    SAMPLE = 0
    BLANK = 1
    TEXT = 2  # a prompt, a comment or the header again
    EMPTY = 3  # no axis has a value, though other columns do
    MISSING = 4  # an axis is NaN or empty
    GARBLED = 5


class Block(NamedTuple):
    """A small file, or a piece of a large one, with a row for each line."""

    file: str
    shape: Shape
    first_line: int
    values: NDArray[np.float64]  # in the file's units
    times: NDArray[np.float64] | None  # in the time column's units
    rows: NDArray[np.uint8] | None  # a Row for each; None if all are samples
    text: bytes

    def locate(self, row: int, show: bool = False) -> str:
        line = self.text.split(b"\n", row + 1)[row].decode(errors="replace") if show else ""
        return f"line {self.first_line + row}" + f", {quote(line)}" * show


def blocks_of(pieces: Iterable[Piece]) -> Iterator[Block]:
    batch: list[Piece] = []
    size = 0
    for piece in pieces:
        if batch and (size >= sources.CHUNK_BYTES / 2 or piece.shape[:2] != batch[0].shape[:2]):
            yield from _parse(batch)
            batch, size = [], 0
        batch.append(piece)
        size += len(piece.text)
    if batch:
        yield from _parse(batch)


def _parse(batch: list[Piece]) -> Iterator[Block]:
    dialect, columns = batch[0].shape[:2]
    text = b"".join(piece.text for piece in batch)
    lines = sum(piece.lines for piece in batch)
    values, times, rows = _parse_clean(text, lines, dialect, columns) or _parse_each_line(text, dialect, columns)
    start = 0
    for piece in batch:
        own = slice(start, start := start + piece.lines)
        own_times = None if times is None else times[own]
        own_rows = rows[own] if rows is not None and rows[own].any() else None
        yield Block(piece.file, piece.shape, piece.first_line, values[own], own_times, own_rows, piece.text)


_Parsed = tuple[NDArray[np.float64], NDArray[np.float64] | None, NDArray[np.uint8] | None]


def _parse_clean(text: bytes, lines: int, dialect: Dialect, columns: Columns) -> _Parsed | None:
    """The fast way, or None unless every line is a whole sample."""
    if dialect.stamped or dialect.separator == LABELS:
        return None
    separators = np.count_nonzero(np.frombuffer(text, np.uint8) == ord(dialect.separator))
    if separators != lines * (dialect.width - 1):
        return None
    numeric = {*columns.indices, None if columns.time_is_text else columns.time}
    try:
        frame = pl.read_csv(
            text,
            has_header=False,
            separator=dialect.separator,
            decimal_comma=dialect.decimal_comma,
            schema={str(index): pl.Float64 if index in numeric else pl.String for index in range(dialect.width)},
        )
    except pl.exceptions.PolarsError:
        return None
    values = np.column_stack([frame.to_series(index).to_numpy() for index in columns.indices])
    times = None if columns.time is None else _times(frame.to_series(columns.time), columns.time_is_text)
    is_clean = len(values) == lines and values.min() > -MAX_VALUE and values.max() < MAX_VALUE
    return (values, times, None) if is_clean and (times is None or np.isfinite(times).all()) else None


def _parse_each_line(text: bytes, dialect: Dialect, columns: Columns) -> _Parsed:
    cells = cut(to_lines(text), dialect)
    axes = [cells[str(index)] for index in columns.indices]
    values = np.column_stack([to_numbers(axis, dialect.decimal_comma).to_numpy() for axis in axes])
    times = None
    if columns.time is not None:
        stamps = cells[str(columns.time)]
        times = _times(
            stamps if columns.time_is_text else to_numbers(stamps, dialect.decimal_comma), columns.time_is_text
        )
    elif dialect.stamped:
        times = _times(cells["stamp"], is_text=True)

    read = np.abs(values) < MAX_VALUE
    count = len(columns.axes)
    timed = np.isfinite(times) if times is not None else np.ones(len(values), bool)
    whole = ~cells["more"].to_numpy()
    odd = np.flatnonzero(~(read[:, :count].all(axis=1) & timed & whole))
    rows = np.zeros(len(values), np.uint8)
    if len(odd):
        missing = np.column_stack([are_missing(axis[odd]).to_numpy() for axis in axes[:count]])
        empty = np.all([(axis[odd].fill_null("") == "").to_numpy() for axis in axes[:count]], axis=0)
        has_number = read[odd].any(axis=1) | (timed[odd] & (columns.time is not None))
        explained = (read[odd, :count] | missing).all(axis=1) & whole[odd]
        is_words = cells["0"][odd].str.contains(r"^[-+(]?[.,]?\d").fill_null(False).not_().to_numpy()
        rows[odd] = np.select(
            [cells["blank"].to_numpy()[odd], empty & has_number, explained & ~empty, ~has_number & is_words],
            [Row.BLANK, Row.EMPTY, Row.MISSING, Row.TEXT],
            Row.GARBLED,
        )
    return np.where(read, values, 0.0), times, rows


def _times(stamps: pl.Series, is_text: bool) -> NDArray[np.float64]:
    return (to_moments(stamps).values.cast(pl.Int64) / 1e6 if is_text else stamps).to_numpy()
