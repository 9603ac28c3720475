"""From a path to delimited text: the files of a folder, and the bytes of a file, within the stated limits."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from judder.errors import JudderError
from judder.reading.converters import edge_impulse_as_csv, workbook_as_csv
from judder.reading.notes import Tally

MAX_FILES = 1_000_000
MAX_LINE_BYTES = 1_000_000
MAX_TABLE_BYTES = 2_000_000_000
MAX_CONVERTED_BYTES = 200_000_000
CHUNK_BYTES = 2**20
SMALL_FILE_BYTES = 2**16

DATA_SUFFIXES = (".csv", ".tsv", ".xlsx")
DOUBTFUL_SUFFIXES = (".txt", ".log", ".dat", ".json")  # as often notes as data
_CONVERTERS = {".xlsx": workbook_as_csv, ".json": edge_impulse_as_csv}
_NEVER_DATA = re.compile(r"[.]|~\$|(readme|licen[cs]e|notes?|metadata)\b", re.IGNORECASE)
_DIGITS = re.compile(r"([0-9]+)")


def files_of(path: str, tally: Tally) -> list[str]:
    """The file itself, or the folder's recordings in natural order: 2.csv before 10.csv."""
    names, folders = [], []
    with _reporting(path):
        if not Path(path).is_dir():
            return [path]
        with os.scandir(path) as entries:
            for count, entry in enumerate(entries):
                if count == MAX_FILES:
                    raise JudderError(f"{path}: holds over {MAX_FILES:,} files; split the folder")
                if _NEVER_DATA.match(entry.name):
                    continue
                if entry.is_dir():
                    folders.append(entry.name)
                elif entry.name.lower().endswith(DATA_SUFFIXES + DOUBTFUL_SUFFIXES) and entry.is_file():
                    names.append(entry.name)
                else:
                    passed_over(entry.name, tally)
    if folders and not names:
        raise JudderError(f"{path}: holds only folders; name one of them, such as {Path(path, min(folders))}")
    if not names:
        raise JudderError(f"{path}: holds no recordings; give a folder of .csv files, or one file")
    tally.add("passed over {n} subfolder{s}", len(folders), min(folders, default=""))
    folder = str(Path(path, "_"))[:-1]
    return [folder + name for name in sorted(names, key=_natural)]


def passed_over(file: str, tally: Tally) -> None:
    tally.add("passed over {n} file{s} with no samples", 1, Path(file).name)


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = _DIGITS.split(name.rpartition(".")[0].lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def chunks_of(file: str, tally: Tally) -> Iterator[bytes]:
    """The file's text in pieces of whole lines. Only the last can lack its line end, and none is a small remnant."""
    try:  # not _reporting, which costs as much as reading a small file
        if file.lower().endswith((".xlsx", ".json")):
            yield whole(file, tally)
            return
        with open(file, "rb") as reader:  # noqa: PTH123
            data = reader.read(SMALL_FILE_BYTES).removeprefix(codecs.BOM_UTF8)
            while reader.peek(1):
                data += reader.read(CHUNK_BYTES)
                if len(data) >= 2 * CHUNK_BYTES:
                    end = data.rfind(b"\n", 0, CHUNK_BYTES) + 1 or data.rfind(b"\r", 0, CHUNK_BYTES) + 1
                    if CHUNK_BYTES - end > min(MAX_LINE_BYTES, CHUNK_BYTES - 1):
                        raise line_too_long(file)
                    yield _with_line_feeds(data[:end])
                    data = data[end:]
        yield _with_line_feeds(data)
    except OSError as error:
        raise _unreadable(file, error) from error


def whole(file: str, tally: Tally) -> bytes:
    """All of the file as delimited text."""
    convert = _CONVERTERS.get(Path(file).suffix.lower())
    limit = MAX_CONVERTED_BYTES if convert else MAX_TABLE_BYTES
    with _reporting(file), Path(file).open("rb") as reader:
        size = os.fstat(reader.fileno()).st_size  # 0 for a pipe
        if size > limit or len(data := reader.read(size or limit + 1)) > limit:
            raise JudderError(f"{file}: is larger than the limit of {limit // 10**6:,} MB; split it")
    data = data.removeprefix(codecs.BOM_UTF8)
    return convert(data, file, tally) if convert and data else _with_line_feeds(data)


def top_of_large(file: str) -> bytes | None:
    """The first megabytes of a large file that polars can map as it is, which saves reading it first; else None."""
    path = Path(file)
    with _reporting(file):
        if path.suffix.lower() in _CONVERTERS or not 2 * CHUNK_BYTES < path.stat().st_size <= MAX_TABLE_BYTES:
            return None
        with path.open("rb") as reader:
            top = reader.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
    top = top[: top.rfind(b"\n") + 1].replace(b"\r\n", b"\n")
    return top if top and b"\r" not in top else None


def line_too_long(file: str) -> JudderError:
    return JudderError(f"{file}: has a line of over {MAX_LINE_BYTES:,} bytes; give a text file with a row on each line")


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


@contextmanager
def _reporting(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: str, error: OSError) -> JudderError:
    if isinstance(error, FileNotFoundError):
        return JudderError(f"{path}: no such file or folder; check the path")
    if isinstance(error, IsADirectoryError):
        return JudderError(f"{path}: is a folder; name one file in it")
    return JudderError(f"{path}: cannot be read ({error.strerror}); check the path and its permissions")
