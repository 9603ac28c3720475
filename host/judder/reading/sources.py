"""Any source as chunks of text. Arrays and binary files become CSV, with added lines that end in CR LF."""

import codecs
import json
import math
import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from judder.errors import JudderError
from judder.reading.notes import NoDataError, Tally, quote

MAX_FILES = 1_000_000
MAX_LOADED_BYTES = 500_000_000  # for the formats that are loaded in one piece, once unpacked
MAX_EMPTY_CELLS = 5_000_000  # a sheet is held as a full grid, out to its last stray cell
CHUNK_BYTES = 2**21  # polars takes a tenth longer over chunks half as large
CHUNK_ROWS = 50_000
MAX_ROWS_AS_AXES = 4  # a matrix of so few long rows has a row for each axis
TEXT = (".csv", ".tsv", ".xlsx")
BINARY = (".wav", ".npy", ".mat", ".parquet")  # beside text, these are copies of it or come from a microphone
DOUBTFUL = (".txt", ".log", ".dat", ".json", ".jsonl", ".lvm")  # as often notes as data

_NEVER_DATA = re.compile(r"(?i)[.]|~\$|(readme|licen[cs]e|notes?|metadata)\b")
_OTHER_SENSOR = re.compile(r"(?i)gyr|magnetom|(\b|_)mag(\b|_)|gravity|orientation")
_DIGITS = re.compile("[0-9]+")
_SECOND = np.timedelta64(1, "s")
_TYPES = {"i": np.int64, "u": np.uint64, "f": float, "M": "datetime64[us]"}  # by NumPy's kind; others become text

Texts = Iterator[bytes]


def files_of(path: str, tally: Tally) -> list[str]:
    """The file itself, or the folder's recordings in natural order: 2.csv before 10.csv."""
    if not Path(path).is_dir():
        return [path]
    with os.scandir(path) as entries:
        is_file = {e.name: e.is_file() for e in islice(entries, MAX_FILES + 1) if not _NEVER_DATA.match(e.name)}
    if len(is_file) > MAX_FILES:
        raise JudderError(f"holds over {MAX_FILES:,} files; split the folder")
    suffixes = DOUBTFUL + (TEXT if any(name.lower().endswith(TEXT) for name in is_file) else BINARY)
    names = [name for name in is_file if is_file[name] and name.lower().endswith(suffixes)]
    if not names:
        folders = [f"a folder such as {Path(path, name)}" for name in is_file if not is_file[name]]
        raise JudderError(f"holds no recordings; name {min(folders, default='a folder of .csv files, or one file')}")
    if 0 < len(others := list(filter(_OTHER_SENSOR.search, names))) < len(names):
        raise JudderError(f"holds several sensors' files, such as {min(others)}; name the accelerometer's file")
    for name in sorted(is_file.keys() - names):
        tally.add("passed over {n} " + ("file{s} with no samples" if is_file[name] else "subfolder{s}"), 1, name)
    names.sort(key=lambda name: _DIGITS.sub(lambda n: n[0].zfill(20), name.lower().rpartition(".")[0]) + "\0" + name)
    folder = str(Path(path, "_"))[:-1]
    return [folder + name for name in names]


def chunks_of(file: str, tally: Tally) -> Texts:
    """The file as text with LF line ends, in chunks of complete lines. Only the last can lack its line end."""
    if (suffix := file[file.rfind(".") :].lower()) in CONVERTERS and Path(file).stat().st_size:
        yield from _convert(Path(file), suffix, tally)
        return
    with open(file, "rb", buffering=0) as reader:  # noqa: PTH123, as a Path costs as much as reading a small file
        data = reader.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        while more := reader.read(CHUNK_BYTES):
            if len(data) + len(more) >= 2 * CHUNK_BYTES:  # so that the last chunk is no small remnant
                if not (end := data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1):
                    raise JudderError(f"has a line of over 1 MB; give {ACCEPTED}")
                yield _with_line_feeds(data[:end])
                data = data[end:]
            data += more
    yield _with_line_feeds(data)


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _convert(file: Path, suffix: str, tally: Tally) -> Texts:
    try:
        _require_size(file.stat().st_size * (suffix not in (".npy", ".parquet")))
        yield from CONVERTERS[suffix](file, tally)
    except JudderError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # each library has many of its own
        kind = {".json": "Edge Impulse .json", ".mat": ".mat (version 7 or older)"}.get(suffix, suffix)
        raise NoDataError(f"is not a readable {kind} file of numbers; save it again, or as CSV") from error


def array_as_csv(data: Any, rate: float | None = None, is_first: bool = True) -> Texts:
    """A pandas index counts as a column if it is named or holds times."""
    if hasattr(data, "reset_index") and all(data.shape[1:]):
        index, data = data.index, data.to_frame() if data.ndim == 1 else data
        if index.name or index.dtype.kind in "fmM":
            data = data.rename_axis(index.name or "time").reset_index(allow_duplicates=True)
        types = {"M": "datetime64[us]", "f": float}  # or zoned and nullable columns would come as objects
        columns = [(name, column.to_numpy(types.get(column.dtype.kind))) for name, column in data.items()]
    elif isinstance(data, pl.DataFrame | pl.Series) and all(data.shape[1:]):
        columns = [(column.name, column.to_numpy()) for column in pl.DataFrame(data)]
    elif isinstance(data, np.ndarray) and data.ndim in (1, 2) and 0 < data.size <= len(data) ** 2:
        columns = [(name, data[name]) for name in data.dtype.names or ()] or [*enumerate(np.atleast_2d(data.T))]
    else:
        what = f"an array of shape {data.shape}" if isinstance(data, np.ndarray) else type(data).__name__
        raise JudderError(f"{what} is no recording; give a path, or an array or frame with a row for each sample")
    return _as_csv(columns, rate, is_first)


def _as_csv(columns: list[tuple[Any, Any]], rate: float | None = None, is_first: bool = True) -> Texts:
    top = "sep=,\r\n" + f"# judder recording 1, rate={rate}\r\n" * bool(rate)
    if any(isinstance(name, str) for name, _ in columns):
        names = (str(name).replace('"', '""') + " (s)" * (values.dtype.kind == "m") for name, values in columns)
        top += '"' + '","'.join(names) + '"\r\n'
    for first in range(0, len(columns[0][1]) or 1, CHUNK_ROWS):
        parts = (values[first : first + CHUNK_ROWS] for _, values in columns)
        plain = [p / _SECOND if p.dtype.kind == "m" else p.astype(_TYPES.get(p.dtype.kind, str)) for p in parts]
        rows = pl.DataFrame(plain, orient="col").write_csv(include_header=False)
        yield (top + rows if is_first and not first else rows).encode()


def _require_size(size: float) -> None:
    if size > MAX_LOADED_BYTES:
        raise JudderError(f"holds over {MAX_LOADED_BYTES // 10**6} MB of data; split it, or save it as CSV")


def _xlsx(file: Path, tally: Tally) -> Texts:
    """The largest sheet: the others tend to be covers and summaries."""
    import fastexcel

    with zipfile.ZipFile(file) as archive:
        _require_size(sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            xml, filled = archive.read(part).decode(errors="replace"), r"[<:]c\s[^>]*?\br=.([A-Z]+)(\d+)[^>]*[^/]>"
            cells = pl.Series([xml]).str.extract_all(filled)[0].str.extract_groups(filled).struct.unnest()
            rows, columns = int(cells["2"].cast(int).to_numpy().max(initial=0)), cells["1"].unique()
            width = max((sum((ord(a) - 64) * 26**n for n, a in enumerate(name[::-1])) for name in columns), default=0)
            if rows * width - len(cells) > MAX_EMPTY_CELLS:
                raise JudderError(f"a sheet spans over {MAX_EMPTY_CELLS:,} empty cells; delete its stray cells")
    workbook = fastexcel.read_excel(file)
    sheets = (workbook.load_sheet(name, header_row=None, dtypes="string") for name in workbook.sheet_names)
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    tally.add(f"read only the largest sheet, {quote(sheet.name)}", len(workbook.sheet_names) > 1)
    # As text, numbers come rounded to nine decimals. Where that lost digits, take the number itself.
    numbers = workbook.load_sheet(sheet.name, header_row=None, dtypes="float").to_polars()
    exact = (
        number.cast(str).zip_with((text.cast(float, strict=False) != number).fill_null(False), text)
        for text, number in zip(sheet.to_polars(), numbers, strict=True)
    )
    yield b"sep=,\r\n" + pl.DataFrame(list(exact)).write_csv(include_header=False).encode()


def _json(file: Path, tally: Tally) -> Texts:
    """Edge Impulse's data acquisition format."""
    payload = json.loads(file.read_bytes())["payload"]
    names = [f"{sensor['name']} ({sensor['units']})" for sensor in payload["sensors"]]
    values = np.atleast_2d(np.array(payload["values"], float).T)
    times = np.arange(values.shape[1]) * float(payload["interval_ms"])
    return _as_csv([("time (ms)", times), *zip(names, values, strict=True)])


def _wav(file: Path, tally: Tally) -> Texts:
    from scipy.io import wavfile

    with warnings.catch_warnings(action="ignore"):  # of metadata that SciPy skips
        rate, counts = wavfile.read(file)
    if counts.dtype == np.int32 and not (counts & 0xFF).any():
        counts = counts >> 8  # SciPy pads 24 bits with a low byte
    return array_as_csv(counts - 128.0 if counts.dtype == np.uint8 else counts, rate)


def _npy(file: Path, tally: Tally) -> Texts:
    array = np.load(file, mmap_mode="r")
    return array_as_csv(array.T if len(array) <= MAX_ROWS_AS_AXES < array.shape[-1] else array)


def _mat(file: Path, tally: Tally) -> Texts:
    """The longest arrays, side by side. A number called fs or rate is the sample rate."""
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, kind in whosmat(file) if re.match("double|single|u?int", kind)}
    _require_size(8 * sum(map(math.prod, shapes.values())))
    arrays, length = loadmat(file, variable_names=[*shapes]), max(map(max, shapes.values()))
    rate = next((arrays[name].item() for name in shapes if re.fullmatch("(?i)fs|(sampl.*)?rate", name)), None)
    longest = [name for name in shapes if max(shapes[name]) == length]
    columns: list[tuple[Any, Any]] = []
    for name in longest:
        axes = arrays[name] if len(arrays[name]) <= MAX_ROWS_AS_AXES else arrays[name].T
        names = [f"{name} {axis}" for axis in "xyz"] if len(axes) == 3 else [name] * len(axes)
        columns += zip(names, axes, strict=True) if longest[1:] else enumerate(axes)
    return _as_csv(columns, rate)


def _parquet(file: Path, tally: Tally) -> Texts:
    table, step = pl.scan_parquet(file.absolute(), glob=False), 20 * CHUNK_ROWS
    for first in range(0, table.select(pl.len()).collect().item() or 1, step):
        yield from array_as_csv(table.slice(first, step).collect(), is_first=not first)


CONVERTERS = {".xlsx": _xlsx, ".json": _json, ".wav": _wav, ".npy": _npy, ".mat": _mat, ".parquet": _parquet}
ACCEPTED = f"UTF-8 text such as CSV, or {', '.join(CONVERTERS)}"
