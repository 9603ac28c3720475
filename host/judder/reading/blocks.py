"""From files to blocks of numbers, a few megabytes at a time. Small files that are written alike are parsed together."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.errors import JudderError
from judder.reading import sources
from judder.reading.columns import Columns, choose_columns
from judder.reading.converters import NoDataError
from judder.reading.dates import to_moments
from judder.reading.dialect import LABELS, Dialect, Kind, sniff
from judder.reading.lines import cut, to_lines
from judder.reading.notes import Tally, quote
from judder.reading.numerals import are_missing, to_numbers
from judder.reading.units import parse_units

FORMAT_VERSION = 1
MAX_VALUE = 1e12  # beyond this, a reading is noise on the line, and its powers would overflow


class Row(IntEnum):
    SAMPLE = 0
    BLANK = 1
    TEXT = 2  # a prompt, a comment or the header again
    EMPTY = 3  # no axis has a value, though other columns do
    MISSING = 4  # an axis is NaN or empty
    GARBLED = 5


class Shape(NamedTuple):
    """All that is known of a file from its top."""

    dialect: Dialect
    columns: Columns
    rate: float | None  # as judder's own format states it
    preamble: bytes
    first_line: int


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


class _Piece(NamedTuple):
    file: str
    shape: Shape
    first_line: int
    lines: int
    text: bytes


def blocks_of(
    path: str, option: str | Sequence[str] | None, model_axes: tuple[str, ...] | None, tally: Tally
) -> Iterator[Block]:
    batch: list[_Piece] = []
    size = 0
    for piece in _pieces(path, option, model_axes, tally):
        if batch and (size >= sources.CHUNK_BYTES / 2 or piece.shape[:2] != batch[0].shape[:2]):
            yield from _parse(batch)
            batch, size = [], 0
        batch.append(piece)
        size += len(piece.text)
    if batch:
        yield from _parse(batch)


def _pieces(
    path: str, option: str | Sequence[str] | None, model_axes: tuple[str, ...] | None, tally: Tally
) -> Iterator[_Piece]:
    shape, pattern = None, None
    for file in sources.files_of(path, tally):
        line = 0
        try:
            for text in sources.chunks_of(file, tally):
                if not line:
                    if not (shape and text.startswith(shape.preamble) and _pattern(text, shape) == pattern):
                        shape = _shape(text, file, option, model_axes, tally)
                        pattern = _pattern(text, shape)
                    text, line = text[len(shape.preamble) :], shape.first_line
                assert shape
                if not text.endswith(b"\n"):
                    text = _with_last_line_settled(text, shape.dialect, file, tally)
                if lines := text.count(b"\n"):
                    yield _Piece(file, shape, line, lines, text)
                    line += lines
        except NoDataError:
            if file == path or (file.lower().endswith(sources.DATA_SUFFIXES) and _has_rows(file, tally)):
                raise
            sources.passed_over(file, tally)


def _has_rows(file: str, tally: Tally) -> bool:
    """Whether a file holds more than a header. A logger that is switched off leaves one that does not."""
    return b"\n" in next(sources.chunks_of(file, tally)).strip(b" \n\0")


def _pattern(text: bytes, shape: Shape) -> tuple[bytes, int] | None:
    """The first row without its numbers. A file with the same preamble and pattern as the last needs no sniffing."""
    row = text[len(shape.preamble) : text.find(b"\n", len(shape.preamble))]
    cells = len(row.split()) if not shape.dialect.is_csv else bool(row)
    return row.translate(None, b"0123456789+-.eE "), cells


def _shape(
    text: bytes, file: str, option: str | Sequence[str] | None, model_axes: tuple[str, ...] | None, tally: Tally
) -> Shape:
    rate, units = _own_format(text[:1000].decode(errors="replace"), file)
    head = sniff(text, file)
    if Kind.NUMBER not in head.kinds:
        raise NoDataError(f"{file}: holds no rows of numbers; give a recording with a sample on each line")
    try:
        columns = choose_columns(head, option, model_axes, file, tally)
    except JudderError as error:
        if file.lower().endswith(sources.DOUBTFUL_SUFFIXES) and len(head.sample) < 8:
            raise NoDataError(str(error)) from error
        raise
    columns = columns._replace(units=units, tick=1.0) if units else columns
    return Shape(head.dialect, columns, rate, head.preamble, head.preamble.count(b"\n") + 1)


def _own_format(top: str, file: str) -> tuple[float | None, str | None]:
    """The rate and units in the first line of a file from `judder record`."""
    first = re.match(r'(?:sep=.\n)?"?# judder recording (\d{1,9})(.*)', top)
    if not first:
        return None, None
    if int(first[1]) > FORMAT_VERSION:
        raise JudderError(
            f"{file}: is in recording format {first[1]}, but this judder reads up to {FORMAT_VERSION}; upgrade judder"
        )
    fields = dict(re.findall(r'(\w+)=([^\s,;"]+)', first[2]))
    with suppress(KeyError, ValueError, JudderError):
        if 0 < (rate := float(fields["rate"])) < np.inf:
            return rate, parse_units(fields["units"])
    raise JudderError(f"{file}: line 1 lacks a valid rate= or units=; restore that line, or delete it")


def _with_last_line_settled(text: bytes, dialect: Dialect, file: str, tally: Tally) -> bytes:
    """A last line with no line end is kept, unless it is shorter than the lines before in a way that none of them is."""
    *before, last = text[-4096:].split(b"\n")[-41:]
    cells = [re.findall(rb"\d[\d.]*(?:[eE][-+]?\d*)?", line) for line in (*before[1:], last)]
    *usual, numbers = cells
    usual = [row for row in usual if row]
    if len(usual) < 3 or not last.strip():
        return text + b"\n" * bool(last.strip())
    is_cut = len(numbers) < min(map(len, usual))
    if not is_cut and not dialect.decimal_comma:
        decimals = {len(row[-1].partition(b".")[2]) for row in usual}
        if len(numbers[-1].partition(b".")[2]) < min(decimals):
            is_cut = len(decimals) == 1 or _is_out_of_range(numbers[-1], [row[-1] for row in usual])
    if not is_cut:
        return text + b"\n"
    tally.add("left out {n} cut-off last line{s}", 1, f"{file}, {quote(last.decode(errors='replace'))}")
    return text[: -len(last)]


def _is_out_of_range(number: bytes, others: list[bytes]) -> bool:
    try:
        return not min(map(float, others)) <= float(number) <= max(map(float, others))
    except ValueError:
        return True


def _parse(batch: list[_Piece]) -> Iterator[Block]:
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
    is_clean = len(values) == lines and -MAX_VALUE < values.min() and values.max() < MAX_VALUE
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
    return (to_moments(stamps)[0].cast(pl.Int64) / 1e6 if is_text else stamps).to_numpy()
