"""Picking some of the recordings' windows, where all of them would cost time and change little."""

from collections.abc import Sequence

import numpy as np

from judder.pipeline import constants
from judder.pipeline.deviations import Labels
from judder.reading.types import Recording
from judder_export.arrays import Floats


def spread_evenly(total: int, most: int) -> Labels:
    """Up to `most` row numbers from all over, at random so that a machine's cycle cannot fall in step with them."""
    return np.sort(np.random.default_rng(0).permutation(total)[:most])


def count_windows(recording: Recording, window: int) -> int:
    return sum(len(segment.samples) // window for segment in recording.segments)


def pick_windows(recordings: Sequence[Recording], window: int, rows: Labels) -> Floats:
    """The samples of some windows, numbered through all the recordings."""
    segments = [segment.samples for recording in recordings for segment in recording.segments]
    firsts = np.cumsum([0, *(len(samples) // window for samples in segments)])
    owners = np.searchsorted(firsts, rows, "right") - 1
    starts = (rows - firsts[owners]) * window
    return np.array([segments[owner][start : start + window].T for owner, start in zip(owners, starts, strict=True)])


def survey(recordings: Sequence[Recording], window: int, most: int | None = None) -> Floats:
    """The samples of up to `most` windows from all over; by default enough to find the sensor's step."""
    total = sum(count_windows(recording, window) for recording in recordings)
    return pick_windows(recordings, window, spread_evenly(total, most or constants.SURVEYED_MAX))
