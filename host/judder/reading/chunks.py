"""A recording's files as chunks of text, each with its format and its line numbers."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from judder.errors import JudderError
from judder.reading import folders, sources
from judder.reading.captures import as_delimited
from judder.reading.columns import Axes, Format, find_format
from judder.reading.converters import Numbers, Parts
from judder.reading.notes import NoDataError, Tally, naming, quote
from judder.reading.types import ReadOptions


class Chunk(NamedTuple):
    """A small file, or a part of a large one."""

    file: str
    format: Format
    lines: range | np.ndarray  # their numbers in the file
    text: bytes
    numbers: Numbers | None = None  # in place of the text


def chunks_of(path: str, csv: Parts | None, options: ReadOptions, model_axes: Axes, tally: Tally) -> Iterator[Chunk]:
    """`csv` is the text of a source that is no file."""
    format, outline, file = None, None, path
    with naming(lambda: file):
        for file in [path] if csv else folders.files_of(path, tally):
            texts, top = _with_complete_lines(csv or sources.texts_of(file, tally), file, tally), None
            try:
                top = bytes(next(texts))
                if not format or _outline(top, format) != outline:
                    top, texts = as_delimited(top, texts)
                    format = find_format(top, options, model_axes, tally)
                    outline = _outline(top, format)
            except NoDataError:
                is_stub = top is not None and b"\n" not in top.rstrip(b" \n\0")  # from a logger that was switched off
                if file == path or not (is_stub or file.lower().endswith(folders.DOUBTFUL)):
                    raise
                folders.pass_over(Path(file).name, tally)
                continue
            except JudderError as error:
                raise JudderError(f"differs from the files before it: {error}" if format else str(error)) from error
            preamble = format.dialect.preamble
            line = preamble.count(b"\n") - preamble.count(b"\r") + 1  # the lines that judder added end in CR LF
            for part in chain([top[len(preamble) :]], texts):
                if (chunk := _chunk(file, format, line, part)).lines:
                    yield chunk
                    line += len(chunk.lines)


def _chunk(file: str, format: Format, line: int, part: bytes | Numbers) -> Chunk:
    if isinstance(part, Numbers):
        return Chunk(file, format, range(line, line + len(part.columns[0])), b"", part)
    count = np.count_nonzero(np.frombuffer(part, np.uint8) == ord("\n"))  # bytes.count is slow
    return Chunk(file, format, range(line, line + count), part)


def _outline(text: bytes, format: Format) -> tuple[bytes, bytes, int]:
    """The preamble, and the first row without its numbers. A file with the last one's outline has its format too."""
    start = len(format.dialect.preamble)
    row = text[start : text.find(b"\n", start)]
    return text[:start], row.translate(None, b"0123456789+-.eE "), len(row.split())


def _with_complete_lines(texts: Parts, file: str, tally: Tally) -> Parts:
    """A last line with no line end is given one, or left out if it was cut off."""
    for text in texts:
        if isinstance(text, Numbers) or text.endswith(b"\n"):
            yield text
            continue
        *before, last = text[-4096:].split(b"\n")[-41:]
        if _is_cut_off(last, before[1:]):
            tally.add("left out {n} cut-off last line{s}", 1, quote(last.decode(errors="replace")), file)
            yield text.removesuffix(last)
        else:
            yield text + b"\n"


def _is_cut_off(last: bytes, before: list[bytes]) -> bool:
    """Whether it has fewer numbers than each line before it, or as many and fewer decimals in the last of them."""
    rows = (re.findall(rb"\d+(\.\d*)?", line) for line in (*before, last))
    sizes = [(len(fractions), len(fractions[-1])) for fractions in rows if fractions]
    return bool(last.strip()) and len(sizes) > 3 and sizes[-1] < min(sizes[:-1])
