"""What the reader takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_VALUE = 1e12  # beyond this, a reading is noise on the line, and its powers would overflow
AXES = ("x", "y", "z")
Floats = NDArray[np.float64]
Source = str | PathLike[str] | ArrayLike  # a path, or an array or frame with a row for each sample


class ReadOptions(TypedDict, total=False):
    """The command line's options. Each is None by default, which leaves it to the file."""

    rate: float | None  # Hz, up to 1,000,000
    units: str | None  # g, mg, m/s2 or mm/s2
    counts_per_g: float | None  # for raw counts, in place of units
    columns: str | Sequence[str] | None  # one to three, by name or by number from 1
    separator: str | None  # one character, tab or space


@dataclass(frozen=True)
class Layout:
    """A recording's rate in Hz, the units of its files, and its axes in the order x, y, z."""

    rate: float
    units: str
    axes: tuple[str, ...]


@dataclass(frozen=True)
class Segment:
    """Evenly spaced samples with no gap, from one file. Only `stream` sets `continues`, `rate` and `layout`."""

    source: str
    start: float  # seconds from the stream's start
    samples: Floats  # (n, axes), in g
    continues: bool = False  # directly follows the segment before
    rate: float | None = None
    date: float = np.nan  # of the first sample, in seconds since 1970 by the file's own clock, if it has dates
    layout: Layout | None = None


@dataclass(frozen=True)
class Recording:
    """One stream: a file, or a folder of files. `units` are the files'; the samples are in g."""

    path: str
    rate: float
    units: str
    axes: tuple[str, ...]
    segments: list[Segment]
    notes: list[str]  # gaps, NaNs and so on

    @property
    def layout(self) -> Layout:
        return Layout(self.rate, self.units, self.axes)

    @property
    def samples(self) -> Floats:
        """All the segments, joined."""
        return np.concatenate([segment.samples for segment in self.segments])


@dataclass(frozen=True)
class Summary(Layout):
    """A recording without its samples."""

    samples: int
    first: tuple[float, ...]  # the first sample, in g
    segments: int
    notes: list[str]
