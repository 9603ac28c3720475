"""Any file as chunks of text."""

import codecs
from pathlib import Path

from judder.errors import JudderError
from judder.reading.converters import CONVERTERS, Parts, convert
from judder.reading.notes import Tally

CHUNK_BYTES = 2**21  # polars takes a tenth longer over chunks half as large
ACCEPTED = f"UTF-8 text such as CSV, or {', '.join(CONVERTERS)}"


def texts_of(file: str, tally: Tally) -> Parts:
    """The file as text with LF line ends, in chunks of complete lines. Only the last can lack its line end."""
    suffix = file[file.rfind(".") :].lower()
    if suffix in CONVERTERS and Path(file).stat().st_size:
        yield from convert(Path(file), suffix, tally)
        return
    with open(file, "rb", buffering=0) as reader:  # noqa: PTH123, as a Path costs as much as reading a small file
        data = reader.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        while more := reader.read(CHUNK_BYTES):
            if len(data) + len(more) >= 2 * CHUNK_BYTES:  # so that the last chunk is no small remnant
                end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1  # a final CR may be half of a CR LF
                if not end:
                    raise JudderError(f"has a line of over 1 MB; give {ACCEPTED}")
                yield _with_line_feeds(data[:end])
                data = data[end:]
            data += more
    yield _with_line_feeds(data)


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
