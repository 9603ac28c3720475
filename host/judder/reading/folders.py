"""Which of a folder's files make up a recording, and whether they are all of one sensor."""

import os
import re
from itertools import islice
from pathlib import Path

from judder.errors import JudderError
from judder.reading.notes import Tally
from judder.reading.rates import IGNORE_TIMES

MAX_FILES = 1_000_000
BOOT_SECONDS = 60  # a file that starts later than this did not restart its clock
TEXT = (".csv", ".tsv", ".xlsx")
BINARY = (".wav", ".npy", ".mat", ".parquet")  # beside text, these are copies of it or come from a microphone
DOUBTFUL = (".txt", ".log", ".dat", ".json", ".jsonl", ".lvm")  # as often notes as data

_NEVER_DATA = re.compile(r"(?i)[.]|~\$|(readme|licen[cs]e|notes?|metadata)\b")
_OTHER_SENSOR = re.compile(r"(?i)gyr|magnetom|(\b|_)mag(\b|_)|gravity|orientation")
_DIGITS = re.compile("[0-9]+")
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]+(?![^\W_])")  # letters with no digit attached


def files_of(path: str, tally: Tally) -> list[str]:
    """The file itself, or the folder's recordings in natural order."""
    if not Path(path).is_dir():
        return [path]
    with os.scandir(path) as listing:
        entries = [entry for entry in islice(listing, MAX_FILES + 1) if not _NEVER_DATA.match(entry.name)]
    if len(entries) > MAX_FILES:
        raise JudderError(f"holds over {MAX_FILES:,} files; split the folder")
    files = {entry.name for entry in entries if entry.is_file()}
    subfolders = sorted(entry.name for entry in entries if entry.name not in files)
    suffixes = DOUBTFUL + (TEXT if any(name.lower().endswith(TEXT) for name in files) else BINARY)
    names = sorted((name for name in files if name.lower().endswith(suffixes)), key=_natural_order)
    if not names and subfolders:
        raise JudderError(f"holds no recordings; name a folder such as {Path(path, subfolders[0])}")
    if not names:
        raise JudderError("holds no recordings; name a folder of .csv files, or one file")
    if 0 < len(others := list(filter(_OTHER_SENSOR.search, names))) < len(names):
        raise JudderError(f"holds several sensors' files, such as {others[0]}; name the accelerometer's file")
    for name in sorted(files.difference(names)):
        pass_over(name, tally)
    for name in subfolders:
        tally.add("passed over {n} subfolder{s}", 1, name)
    folder = str(Path(path, "_")).removesuffix("_")  # with its separator, as a Path for each file would be slow
    return [folder + name for name in names]


def pass_over(name: str, tally: Tally) -> None:
    tally.add("passed over {n} file{s} with no samples", 1, name)


def _natural_order(name: str) -> tuple[str, str]:
    """2.csv comes before 10.csv."""
    stem = name.lower().rpartition(".")[0]
    return _DIGITS.sub(lambda number: number[0].zfill(20), stem), name


class TimeSpans:
    """The times that the first file of a stream and the latest ones cover, to catch sensors that ran side by side."""

    def __init__(self) -> None:
        self._spans: dict[str, tuple[float, float]] = {}

    def add(self, file: str, start: float, end: float) -> None:
        """Refuse a file that covers another's time. A file may be added again, with its next chunk."""
        start, _ = self._spans.pop(file, (start, end))
        for other, (other_start, other_end) in self._spans.items():
            overlap = min(end, other_end) - max(start, other_start)
            shares_a_clock = start > BOOT_SECONDS and overlap > 0.5 * (end - start) > 0
            # Runs from a restart overlap as well. They are named as 1.csv and 2.csv are, not as left and right.
            is_as_long = overlap > 0.99 * max(end - start, other_end - other_start)
            if shares_a_clock or (is_as_long and _WORD.findall(Path(other).stem) != _WORD.findall(Path(file).stem)):
                raise JudderError(f"covers the same time as {other}; name one sensor's file, or {IGNORE_TIMES}")
        if len(self._spans) > 2:
            del self._spans[list(self._spans)[1]]
        self._spans[file] = start, end
