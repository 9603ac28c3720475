"""Cutting a stream of samples into windows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judder.pipeline import constants
from judder.reading.types import Segment
from judder_export.arrays import Floats

BATCH_SAMPLES = 1 << 16  # enough to hide NumPy's overhead, few enough to stay in the cache


@dataclass(frozen=True)
class Windows:
    samples: Floats  # (windows, axes, samples), in g
    sources: list[str]
    times: Floats  # seconds from the stream's start
    origins: Floats | float = np.nan  # for each window, the date from which its time counts

    @property
    def dates(self) -> Floats:
        """As `Segment.date`."""
        return self.times + self.origins


def milliseconds(window: int, rate: float) -> int:
    """A window's length, as the boards count time."""
    return max(int(1000 * window / rate + 0.5), 1)


class Clock:
    """The time from each window of one stream to the next, given in consecutive batches."""

    def __init__(self, window: int, rate: float) -> None:
        self._window_ms = milliseconds(window, rate)
        self._last = np.inf

    def elapsed(self, times: Floats) -> NDArray[np.intp]:
        """Milliseconds since the start of the window before: the window's own length, unless there was a pause."""
        steps = 1000 * np.diff(times, prepend=self._last)
        self._last = times[-1]
        paused = steps > 1.5 * self._window_ms
        return np.where(paused, np.minimum(steps + 0.5, constants.PAUSE_MAX_MS), self._window_ms).astype(np.intp)


def cut(segments: Iterable[Segment], window: int, rate: float) -> Iterator[Windows]:
    """Batches of whole windows, end to end. What is left over at the end of a segment is dropped.

    `rate` serves for segments that do not carry their own.
    """
    pieces: list[Floats] = []
    sources: list[str] = []
    times: list[float] = []
    origins: list[float] = []
    rest = np.empty((0, 0))
    batch = max(1, BATCH_SAMPLES // window)
    for segment in segments:
        samples, start, rate = segment.samples, segment.start, segment.rate or rate
        if segment.continues and len(rest):
            samples, start = np.concatenate([rest, samples]), start - len(rest) / rate
        count = len(samples) // window
        rest = samples[count * window :]
        for first in range(0, count, batch):
            numbers = range(first, min(first + batch, count))
            pieces.append(samples[first * window : numbers.stop * window].reshape(len(numbers), window, -1))
            sources += [segment.source] * len(numbers)
            times += [start + number * window / rate for number in numbers]
            origins += [segment.date - segment.start] * len(numbers)
            if len(times) >= batch:
                yield _joined(pieces, sources, times, origins)
                pieces, sources, times, origins = [], [], [], []
    if times:
        yield _joined(pieces, sources, times, origins)


def tallied(segments: Iterable[Segment], lengths: Counter[int]) -> Iterator[Segment]:
    """The same segments. `lengths` counts them by their samples, with those that continue each other as one."""
    length = 0
    for segment in segments:
        if length and not segment.continues:
            lengths[length] += 1
        length = length * segment.continues + len(segment.samples)
        yield segment
    lengths[length] += 1


def _joined(pieces: list[Floats], sources: list[str], times: list[float], origins: list[float]) -> Windows:
    samples = np.empty((len(times), pieces[0].shape[2], pieces[0].shape[1]))
    np.concatenate([piece.transpose(0, 2, 1) for piece in pieces], out=samples)
    return Windows(samples, sources, np.array(times), np.array(origins))


def read_ahead(batches: Iterator[Windows]) -> Iterator[Windows]:
    """The same batches, each made on another core while the caller works on the one before."""
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(next, batches, None)
        while (batch := upcoming.result()) is not None:
            upcoming = pool.submit(next, batches, None)
            yield batch
