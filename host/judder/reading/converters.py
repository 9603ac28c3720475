"""Arrays, data frames and binary files as CSV, so that they are read just as the same table in a file is.

The lines that are added above the data end in CR LF. That keeps them out of the line numbers in messages.
"""

import json
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from judder.errors import JudderError
from judder.reading.notes import NoDataError, Tally, quote
from judder.reading.types import MAX_VALUE

MAX_LOADED_BYTES = 500_000_000  # for the formats that are loaded in one piece, once unpacked
MAX_EMPTY_CELLS = 5_000_000  # a sheet is held as a full grid, out to its last stray cell
CHUNK_ROWS = 50_000
MAX_ROWS_AS_AXES = 4  # a matrix of so few long rows has a row for each axis

_TYPES = {"i": np.int64, "u": np.uint64, "f": float, "M": "datetime64[us]"}  # by NumPy's kind; others become text
_FILLED_CELL = r"[<:]c\s[^>]*?\br=.(?P<column>[A-Z]+)(?P<row>\d+)[^>]*[^/]>"  # in a sheet's XML

Columns = list[tuple[Any, Any]]  # each one's name or number, and its array


class Numbers(NamedTuple):
    """Rows below the first part that hold only sound numbers. A recording takes them as they are, and never as text."""

    columns: list[np.ndarray]

    def __bytes__(self) -> bytes:
        return _rows_as_csv(self.columns)


Parts = Iterator[bytes | Numbers]  # the first is always text


def convert(file: Path, suffix: str, tally: Tally) -> Parts:
    try:
        if suffix not in (".npy", ".parquet"):  # these are read in parts
            _require_size(file.stat().st_size)
        yield from CONVERTERS[suffix](file, tally)
    except JudderError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # each library has many of its own
        kind = {".json": "Edge Impulse .json", ".mat": ".mat (version 7 or older)"}.get(suffix, suffix)
        raise NoDataError(f"is not a readable {kind} file of numbers; save it again, or as CSV") from error


def array_as_csv(data: Any) -> Parts:
    return _as_csv(_columns_of(data))


def _columns_of(data: Any) -> Columns:
    """A pandas index counts as a column if it is named or holds times."""
    if hasattr(data, "reset_index") and all(data.shape[1:]):
        frame = data.to_frame() if data.ndim == 1 else data
        if data.index.name or data.index.dtype.kind in "fmM":
            frame = frame.rename_axis(data.index.name or "time").reset_index(allow_duplicates=True)
        types = {"M": "datetime64[us]", "f": float}  # or zoned and nullable columns would come as objects
        return [(name, column.to_numpy(types.get(column.dtype.kind))) for name, column in frame.items()]
    if isinstance(data, pl.DataFrame | pl.Series) and all(data.shape[1:]):
        return [(column.name, column.to_numpy()) for column in pl.DataFrame(data)]
    if isinstance(data, np.ndarray) and data.ndim in (1, 2) and 0 < data.size <= len(data) ** 2:  # no wider than long
        if data.dtype.names:
            return [(name, data[name]) for name in data.dtype.names]
        return list(enumerate(np.atleast_2d(data.T)))
    what = f"an array of shape {data.shape}" if isinstance(data, np.ndarray) else type(data).__name__
    raise JudderError(f"{what} is no recording; give a path, or an array or frame with a row for each sample")


def _as_csv(columns: Columns, rate: float | None = None, with_header: bool = True) -> Parts:
    header = _header(columns, rate) if with_header else ""
    for first in range(0, len(columns[0][1]) or 1, CHUNK_ROWS):
        part = [_writable(values[first : first + CHUNK_ROWS]) for _, values in columns]
        if not header and all(values.dtype.kind in "iuf" and (np.abs(values) < MAX_VALUE).all() for values in part):
            yield Numbers(part)
        else:
            yield header.encode() + _rows_as_csv(part)
        header = ""


def _rows_as_csv(columns: list[np.ndarray]) -> bytes:
    return pl.DataFrame(columns, orient="col").write_csv(include_header=False).encode()


def _header(columns: Columns, rate: float | None) -> str:
    lines = ["sep=,"]
    if rate:
        lines.append(f"# judder recording 1, rate={rate}")
    if any(isinstance(name, str) for name, _ in columns):
        names = (f"{name} (s)" if values.dtype.kind == "m" else str(name) for name, values in columns)
        lines.append(",".join('"' + name.replace('"', '""') + '"' for name in names))
    return "\r\n".join(lines) + "\r\n"


def _writable(values: Any) -> Any:
    """In a type that polars writes. Durations become seconds."""
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s")
    return values.astype(_TYPES.get(values.dtype.kind, str))


def _require_size(size: float) -> None:
    if size > MAX_LOADED_BYTES:
        raise JudderError(f"holds over {MAX_LOADED_BYTES // 10**6} MB of data; split it, or save it as CSV")


def _xlsx(file: Path, tally: Tally) -> Parts:
    """The largest sheet: the others tend to be covers and summaries."""
    import fastexcel

    with zipfile.ZipFile(file) as archive:
        _require_size(sum(part.file_size for part in archive.infolist()))
        if any(_empty_cells(archive.read(part)) > MAX_EMPTY_CELLS for part in archive.namelist()):
            raise JudderError(f"a sheet spans over {MAX_EMPTY_CELLS:,} empty cells; delete its stray cells")
    workbook = fastexcel.read_excel(file)
    sheets = (workbook.load_sheet(name, header_row=None, dtypes="string") for name in workbook.sheet_names)
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if len(workbook.sheet_names) > 1:
        tally.add(f"read only the largest sheet, {quote(sheet.name)}")
    # As text, numbers come rounded to nine decimals. Where that lost digits, take the number itself.
    numbers = workbook.load_sheet(sheet.name, header_row=None, dtypes="float").to_polars()
    exact = [
        number.cast(str).zip_with((text.cast(float, strict=False) != number).fill_null(False), text)
        for text, number in zip(sheet.to_polars(), numbers, strict=True)
    ]
    yield b"sep=,\r\n" + pl.DataFrame(exact).write_csv(include_header=False).encode()


def _empty_cells(sheet_xml: bytes) -> int:
    """In the rectangle from A1 to the last filled row and column."""
    tags = pl.Series([sheet_xml.decode(errors="replace")]).str.extract_all(_FILLED_CELL)[0]
    cells = tags.str.extract_groups(_FILLED_CELL).struct.unnest()
    height = int(cells["row"].cast(int).to_numpy().max(initial=0))
    width = max(map(_column_number, cells["column"].unique()), default=0)
    return height * width - len(cells)


def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _json(file: Path, tally: Tally) -> Parts:
    """Edge Impulse's data acquisition format."""
    payload = json.loads(file.read_bytes())["payload"]
    names = [f"{sensor['name']} ({sensor['units']})" for sensor in payload["sensors"]]
    values = np.atleast_2d(np.array(payload["values"], float).T)
    times = np.arange(values.shape[1]) * float(payload["interval_ms"])
    return _as_csv([("time (ms)", times), *zip(names, values, strict=True)])


def _wav(file: Path, tally: Tally) -> Parts:
    from scipy.io import wavfile

    with warnings.catch_warnings(action="ignore"):  # of metadata that SciPy skips
        rate, counts = wavfile.read(file)
    if counts.dtype == np.int32 and not (counts & 0xFF).any():
        counts = counts >> 8  # SciPy pads 24 bits with a low byte
    return _as_csv(_columns_of(counts - 128.0 if counts.dtype == np.uint8 else counts), rate)


def _npy(file: Path, tally: Tally) -> Parts:
    array = np.load(file, mmap_mode="r")
    return array_as_csv(array.T if len(array) <= MAX_ROWS_AS_AXES < array.shape[-1] else array)


def _mat(file: Path, tally: Tally) -> Parts:
    """The longest arrays, side by side. A number called fs or rate is the sample rate."""
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, kind in whosmat(file) if re.match("double|single|u?int", kind)}
    _require_size(8 * sum(map(math.prod, shapes.values())))
    arrays, length = loadmat(file, variable_names=[*shapes]), max(map(max, shapes.values()))
    rate = next((arrays[name].item() for name in shapes if re.fullmatch("(?i)fs|(sampl.*)?rate", name)), None)
    longest = [name for name in shapes if max(shapes[name]) == length]
    columns: Columns = []
    for name in longest:
        axes = arrays[name] if len(arrays[name]) <= MAX_ROWS_AS_AXES else arrays[name].T
        names = [f"{name} {axis}" for axis in "xyz"] if len(axes) == 3 else [name] * len(axes)
        columns += zip(names, axes, strict=True) if len(longest) > 1 else enumerate(axes)
    return _as_csv(columns, rate)


def _parquet(file: Path, tally: Tally) -> Parts:
    table, step = pl.scan_parquet(file.absolute(), glob=False), 20 * CHUNK_ROWS
    for first in range(0, table.select(pl.len()).collect().item() or 1, step):
        yield from _as_csv(_columns_of(table.slice(first, step).collect()), with_header=first == 0)


CONVERTERS = {".xlsx": _xlsx, ".json": _json, ".wav": _wav, ".npy": _npy, ".mat": _mat, ".parquet": _parquet}
