"""The cells of one line, and what each holds. For the few lines that are sniffed; polars parses the rest."""

import csv
import re
from contextlib import suppress
from enum import Enum

from judder.reading.dates import is_moment
from judder.reading.numerals import is_missing, is_number

# What the Arduino IDE and PlatformIO's `time` filter put before each line.
STAMP = r"^(\d\d:\d\d:\d\d[.,]\d+) -?> ?"
# `X: 0.12 Y: 0.30 Z: 9.81`, as sensor libraries' examples print, or `x:0.12,y:0.30` for the Arduino plotter.
LABELLED_NUMBER = r"([A-Za-z][A-Za-z0-9_]{0,30}) ?[:=]\s*([-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|nan|inf))"
LABELS = ":"  # stands for that layout where a separator is expected


class Kind(Enum):
    NUMBER = "number"
    MOMENT = "moment"
    TEXT = "text"
    EMPTY = "empty"


TYPED = (Kind.NUMBER, Kind.MOMENT)


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if separator == LABELS:
        return [number for _, number in re.findall(LABELLED_NUMBER, line)]
    if '"' in line:
        with suppress(csv.Error):
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)]


def kind_of(cell: str) -> Kind:
    if is_number(cell):
        return Kind.NUMBER
    return Kind.EMPTY if is_missing(cell) else Kind.MOMENT if is_moment(cell) else Kind.TEXT
