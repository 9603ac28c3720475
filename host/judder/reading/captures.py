"""Serial captures as delimited text, without their brackets and labels, and with a terminal's timestamps last."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from judder.reading.cells import RECEIVED
from judder.reading.converters import Parts
from judder.reading.dates import is_moment
from judder.reading.labels import DATE, LABELLED, TIME, VALUE, labelled_rows

_SAMPLE_LINES = 1000
_CHUNK_LINES = 30_000

# `[10:20:30] ` and `[ 12.345] `; then `10:20:30.000 -> `, `Mar 14 10:20:30 ` and `5000: `. A group holds the time.
_IN_BRACKETS = rf"[\[(<] *([\w ./-]*{TIME}[\w ]*|[\d.]+)(?: [\d.]+)?[\])>]"
_BARE = rf"(?:[A-Z]\w\w +\d+ )?({DATE}?{TIME})(?: ?-?>|:?\s|$)|([\d.]+)(?: ?-?>|: )"
_STAMP = re.compile(rf"(?:{_IN_BRACKETS}|{_BARE})[\s:>|]*(?:- )?")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BRACKETED = re.compile(r"[(\[]([^()\[\],]*,[^()\[\]]*)[)\]],?")
_SEPARATOR = re.compile("[,;|\t]")


def as_delimited(top: bytes, rest: Parts) -> tuple[bytes, Parts]:
    """A file's first chunk and the others, rewritten if they are a capture."""
    sample = [line.decode(errors="replace") for line in top.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line]
    if top.startswith(b"sep=") or not _is_capture(sample):
        return top, rest
    lines = (text.decode(errors="replace").removesuffix("\n").split("\n") for text in chain([top], map(bytes, rest)))
    rows = as_rows(sample, chain.from_iterable(lines))
    chunks = iter(lambda: "".join(islice(rows, _CHUNK_LINES)).encode(), b"")
    return next(chunks), chunks


def as_rows(sample: list[str], lines: Iterable[str]) -> Iterator[str]:
    """First the lines to add above the data, as one item, and then a row for each of `lines` as soon as it comes.

    `sample` is the first of the lines, which show how they are written. The added lines end in CR LF.
    """
    stamps, bodies = zip(*map(_split_stamp, sample), strict=True)
    has_stamps = any(stamps[-3:])
    split = _split_stamp if any(stamps) else _without_stamp  # looking for a stamp takes a third of the time
    data = [body for body in bodies[-20:] if VALUE.search(body)]
    if 2 * sum(bool(LABELLED.search(body)) for body in data) > len(data):
        return labelled_rows(bodies, map(split, lines), has_stamps)
    separator = next((mark for mark in ";|\t," if 2 * "".join(data).count(mark) > len(data)), " ")
    return _unlabelled_rows(map(split, lines), separator, has_stamps)


def _is_capture(lines: list[str]) -> bool:
    """Whether most of the later lines have a timestamp, brackets, or labels that no header accounts for."""
    data = [line[:500] for line in lines[-20:] if VALUE.search(line) and line[0] != "#"]
    header_widths = {len(_SEPARATOR.split(line)) for line in lines[:10] if not VALUE.search(line)} - {1}
    votes = 0
    for line in data:
        (stamp, body), cells = _split_stamp(line), _SEPARATOR.split(line)
        # A date in a cell of its own, or in a row of nothing but spaces and values, is a column.
        is_column = is_moment(cells[0]) and (line.count("\t") != 1 or len(cells) < 4)
        is_stamped = stamp and not is_column and re.search(r"[]>,;\t]|: |^[A-Z]", line)
        is_labelled = LABELLED.search(line) and len(cells) not in header_widths
        votes += bool(is_stamped or is_labelled or _BRACKETED.fullmatch(body))
    return 2 * votes > len(data)


def _split_stamp(line: str) -> tuple[str, str]:
    """The terminal's timestamp, or nothing, and the rest of the line without colours and quotes."""
    line = _COLOUR.sub("", line) if "\x1b" in line else line
    if match := _STAMP.match(line):
        return match[match.lastindex or 0], line[match.end() :].strip().replace('"', "")
    return _without_stamp(line)


def _without_stamp(line: str) -> tuple[str, str]:
    line = _COLOUR.sub("", line) if "\x1b" in line else line
    return "", line.strip().replace('"', "")


def _unlabelled_rows(lines: Iterable[tuple[str, str]], separator: str, has_stamps: bool) -> Iterator[str]:
    written = "\t" if separator == " " else separator
    yield f"sep={written}\r\n"
    for stamp, body in lines:
        row = body.strip(",; ")
        if row[:1] + row[-1:] in ("()", "[]"):
            row = row[1:-1].strip(", ")
        if separator == " ":
            row = "\t".join(row.replace(", ", " ").split())
        elif separator == "\t":
            row = row.replace(",\t", "\t")
        if has_stamps and row:
            last = RECEIVED if row[0].isalpha() else stamp.replace(",", ".")  # a line of words may be the header
            yield f"{row}{written}{last}\n"
        else:
            yield row + "\n"
