"""Keeping verdicts and notices in a CSV file, with the time of day."""

import csv
import errno
import io
import os
import re
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from judder.board.events import Event, Notice
from judder.files import writing
from judder.pipeline.verdicts import Verdict
from judder.spreadsheet import as_text, verdict_cells

COLUMNS = ["received", *Verdict._fields, "notice"]
ROW_START = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}[+-]\d\d:\d\d,")
ROW_MAX = 1000  # bytes


def logged(events: Iterable[Event], path: Path) -> Iterator[Event]:
    """Pass `events` on, appending each to the log. A full disk is reported, and does not end the watch."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _append(path, None)
    failing, alert = False, None
    for event in events:
        if isinstance(event, Verdict | Notice):
            if isinstance(event, Notice):
                alert = event.alert
            at = alert.at if alert and (isinstance(event, Notice) or event is alert.verdict) else time.time()
            try:
                _append(path, _cells(event, at))
                failing = False
            except OSError as error:
                if not failing:
                    yield Notice(event.source, f"{path} cannot be written ({error.strerror}); still watching")
                failing = True
        yield event


def _append(path: Path, cells: dict[str, str] | None) -> None:
    """Add a complete row or nothing. The file is opened for each row, so it may be renamed, deleted or emptied."""
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, io.SEEK_END)
        columns = _columns(file) if size else COLUMNS
        text = io.StringIO()
        text.write(_missing_ending(file, size) if size else ",".join(COLUMNS) + "\n")
        if cells:
            csv.writer(text, lineterminator="\n").writerow(cells.get(column, "") for column in columns)
        data = text.getvalue().encode(errors="replace")
        if file.write(data) < len(data):
            file.truncate(size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _columns(file: io.FileIO) -> list[str]:
    """A log that was begun before a verdict gained a field keeps the columns that it has."""
    file.seek(0)
    line = re.split(r"[\r\n]", file.read(ROW_MAX).decode("latin-1"))[0]
    cells = next(csv.reader([line]))
    columns = [*COLUMNS[: len(cells) - 1], "notice"]
    lost_its_header = ROW_START.match(line) and len(cells) == len(columns)  # it was emptied as a row was on its way
    if len(cells) < 3 or not (cells == columns or lost_its_header):
        raise OSError(errno.EEXIST, "it exists, and is not a log of judder's")
    return columns


def _missing_ending(file: io.FileIO, size: int) -> str:
    """What ends the last row, if power failed in the middle of it."""
    file.seek(max(size - ROW_MAX, 0))
    unfinished = file.read(ROW_MAX).rpartition(b"\n")[2]
    return '"' * (unfinished.count(b'"') % 2) + "\n" if unfinished else ""


def _cells(event: Verdict | Notice, at: float) -> dict[str, str]:
    cells = {"received": datetime.fromtimestamp(at).astimezone().isoformat(timespec="milliseconds")}
    if isinstance(event, Verdict):
        return cells | dict(zip(Verdict._fields, verdict_cells(event), strict=True))
    return cells | {"source": as_text(event.source), "notice": as_text(event.text)}
