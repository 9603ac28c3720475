"""Recordings as the file that the emulated world replays: x, y and z in g, as 32-bit floats."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from judder.virtual.sensors import COUNTS
from judder_export.arrays import Floats

PRINTED = 1.1e-6  # g: a count that was written with six decimals is still that count


class Replay:
    """Writes the file, and notes meanwhile which real sensors could have given these very samples."""

    def __init__(self, path: Path, axes: Sequence[str]) -> None:
        self.path = path
        self.length = 0  # samples
        self.peak = 0.0  # g
        self.longest_hold = 0  # samples in a row that equal the one before
        self.counts = {count for ranges in COUNTS.values() for count in ranges.values()}  # that divide every sample
        self._columns = ["xyz".index(axis) for axis in axes]
        path.write_bytes(b"")

    def add(self, samples: Floats) -> None:
        """Append samples of (n, axes)."""
        self.length += len(samples)
        self.peak = max(self.peak, float(samples.max()), -float(samples.min()))
        self.counts = {count for count in self.counts if _divides(count, samples[:16]) and _divides(count, samples)}
        if self.counts:
            moves = np.flatnonzero(np.r_[True, np.diff(samples, axis=0).any(axis=1), True])
            self.longest_hold = max(self.longest_hold, int(np.diff(moves).max()))
        triples = np.zeros((len(samples), 3), np.float32)
        triples[:, self._columns] = samples
        with self.path.open("ab") as file:
            triples.tofile(file)


def _divides(count: float, samples: Floats) -> bool:
    counts = samples / count
    counts -= np.rint(counts)
    return bool(np.abs(counts).max() * count <= PRINTED)
