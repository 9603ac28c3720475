"""Recordings as the file that the emulated world replays: x, y and z in g, as 32-bit floats."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from judder.pipeline.windows import BATCH_SAMPLES, Clock, Windows
from judder.virtual.sensors import ALL_COUNTS
from judder_export.arrays import Floats

FULL_SCALE = 32000  # counts
# A count that was written with six decimals, from a scale with six digits, is still that count.
PRINTED_G, PRINTED_SHARE = 1.1e-6, 3e-6


class Replay:
    """Writes the file, and keeps track of which real sensors could have produced exactly these samples."""

    def __init__(self, path: Path, axes: Sequence[str]) -> None:
        self.path = path
        self.length = 0  # samples
        self.peak = 0.0  # g
        self.longest_repeat = 0  # samples in a row that equal the one before
        self.counts = {count for ranges in ALL_COUNTS.values() for count in ranges.values()}  # that divide every sample
        self._columns = ["xyz".index(axis) for axis in axes]
        path.write_bytes(b"")

    def add_windows(self, batch: Windows) -> None:
        self.add(batch.samples.transpose(0, 2, 1).reshape(-1, len(self._columns)))

    def add(self, samples: Floats) -> None:
        """Append samples of (n, axes)."""
        self.length += len(samples)
        self.peak = max(self.peak, float(samples.max()), -float(samples.min()))
        self.counts = {count for count in self.counts if _divides(count, samples[:16]) and _divides(count, samples)}
        if self.counts:
            moves = np.flatnonzero(np.r_[True, np.diff(samples, axis=0).any(axis=1), True])
            self.longest_repeat = max(self.longest_repeat, int(np.diff(moves).max()))
        triples = np.zeros((len(samples), 3), np.float32)
        triples[:, self._columns] = samples
        with self.path.open("ab") as file:
            triples.tofile(file)


def _divides(count: float, samples: Floats) -> bool:
    counts = samples / count
    counts -= np.rint(counts)
    return bool(np.abs(counts).max() * count <= PRINTED_G + PRINTED_SHARE * np.abs(samples).max())


def write_windows(path: Path, gains: ArrayLike, times: ArrayLike, window: int, rate: float) -> None:
    """The file for the control line `windows`: each window's gain, and the milliseconds of any pause before it."""
    elapsed = Clock(window, rate).elapsed(np.asarray(times))
    np.c_[gains, elapsed - elapsed[0]].astype(np.float32).tofile(path)


def to_counts(replay: Replay, window: int, step: float, zoomed: bool) -> NDArray[np.float32]:
    """Rewrite a replay of whole windows as counts for the generic source, and give the g in a count for each window.

    One scale would round a quiet stretch away beside a loud one, so each window fills the 16 bits by itself. Only
    a zoom, whose views span several windows, needs one scale. `step` is the g in one of the sensor's counts, or 0.
    """
    size, gains = max(1, BATCH_SAMPLES // window) * window * 3, []
    with replay.path.open("r+b") as file:
        while len(flat := np.fromfile(file, np.float32, size)):
            windows = flat.reshape(-1, window * 3).astype(np.float64)
            peaks = np.full(len(windows), replay.peak) if zoomed else np.abs(windows).max(axis=1)
            gain = np.maximum(peaks / FULL_SCALE, 1e-12)
            if step:  # the sensor's own counts stay integers
                gain = np.where(gain < step, step / np.maximum(step // gain, 1), gain)
            file.seek(-flat.nbytes, os.SEEK_CUR)
            (windows / gain[:, None]).astype(np.float32).tofile(file)
            gains.append(gain.astype(np.float32))
    return np.concatenate(gains)
