"""From chunks of text to blocks of numbers, with each line that is no sample marked as what it is."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from judder.reading import sources
from judder.reading.cells import MISSING, NUMERAL, parse, to_numbers
from judder.reading.chunks import Chunk
from judder.reading.columns import Format
from judder.reading.converters import Numbers
from judder.reading.dates import to_moments
from judder.reading.notes import naming
from judder.reading.types import MAX_VALUE, Floats


class Row(IntEnum):
    """What a line holds. The later in this list, the surer it is that a sample was lost."""

    SAMPLE = 0
    BLANK = 1
    TEXT = 2
    EMPTY = 3  # other values, but no axis
    MISSING = 4  # a NaN or a missing value
    GARBLED = 5


class Block(NamedTuple):
    """Each array has a row for each line."""

    values: Floats  # of the columns in `Format.indices`
    times: Floats | None
    rows: Floats | None  # a Row for each, or None if all are samples


def blocks_of(chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Block]]:
    for batch in _batches(chunks):
        if batch[0].numbers:
            yield batch[0], _as_it_is(batch[0].numbers, batch[0].format)
            continue
        text, lines = b"".join(chunk.text for chunk in batch), sum(len(chunk.lines) for chunk in batch)
        with naming(batch[0].file):
            values, times, rows = to_block(text, lines, batch[0].format)
        start = 0
        for chunk in batch:
            own = slice(start, start + len(chunk.lines))
            yield chunk, Block(values[own], None if times is None else times[own], None if rows is None else rows[own])
            start = own.stop


def _batches(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """Small files of one format are parsed together, since each call to polars has a fixed cost."""
    batch: list[Chunk] = []
    size = 0
    for chunk in chunks:
        is_full = size >= 0.9 * sources.CHUNK_BYTES
        if batch and (is_full or chunk.format is not batch[0].format or chunk.numbers or batch[0].numbers):
            yield batch
            batch, size = [], 0
        batch.append(chunk)
        size += len(chunk.text)
    if batch:
        yield batch


def _as_it_is(numbers: Numbers, format: Format) -> Block:
    values = np.stack([numbers.columns[index] for index in format.indices], axis=1, dtype=np.float64)
    return Block(values, numbers.columns[format.time.column].astype(np.float64) if format.time else None, None)


def to_block(text: bytes, lines: int, format: Format) -> Block:
    dialect, time, times = format.dialect, format.time, None
    numeric = [*format.indices, time.column] if time and not time.example else format.indices
    *cells, extra = parse(text, dialect, dict.fromkeys(numeric, pl.Float64), lines)
    values = np.column_stack([to_numbers(cells[index], dialect.decimal_comma).to_numpy() for index in format.indices])
    if time and time.example:
        times = (to_moments(cells[time.column], like=time.example).values.cast(pl.Int64) / 1e6).to_numpy()
    elif time:
        times = to_numbers(cells[time.column], dialect.decimal_comma).to_numpy()
    has_time = np.True_ if times is None else np.isfinite(times)
    if -MAX_VALUE < values.min() <= values.max() < MAX_VALUE and has_time.all() and not extra.count():
        return Block(values, times, None)

    axes, is_read = format.indices[: len(format.axes)], np.abs(values) < MAX_VALUE
    is_too_long = extra.cast(str).str.contains(r"\S").fill_null(False).to_numpy()
    odd = np.flatnonzero(~(is_read[:, : len(axes)].all(axis=1) & has_time) | is_too_long)
    rows = np.zeros(lines)
    rows[odd] = _classify([column[odd] for column in cells], axes, is_read[odd, : len(axes)], is_too_long[odd])
    return Block(np.where(is_read, values, 0.0), times, rows)


def _classify(
    cells: list[pl.Series], axes: tuple[int, ...], is_read: np.ndarray, is_too_long: np.ndarray
) -> np.ndarray:
    """A Row for each of the lines that are no samples, from their text. `is_read` has a column for each axis."""
    texts = [column.cast(str).fill_null("").str.strip_chars(' \t,;|"`\0') for column in cells]

    def matches(pattern: str) -> np.ndarray:
        return np.column_stack([column.str.contains(pattern) for column in texts])

    is_empty, has_number = matches("^$"), matches(NUMERAL).any(axis=1)
    has_no_axis = is_empty[:, axes].all(axis=1)
    is_missing = (is_read | matches(MISSING)[:, axes]).all(axis=1) & ~is_too_long & ~has_no_axis
    conditions = [is_empty.all(axis=1), has_no_axis & has_number, is_missing, ~has_number]
    return np.select(conditions, [Row.BLANK, Row.EMPTY, Row.MISSING, Row.TEXT], Row.GARBLED)
