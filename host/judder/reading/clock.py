"""Placing a stream's samples in time: cutting them at gaps, and resampling those that were unevenly taken."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from judder.errors import JudderError
from judder.reading.chunks import Chunk
from judder.reading.dates import DAY
from judder.reading.folders import TimeSpans
from judder.reading.notes import Tally
from judder.reading.rates import TIME_UNITS, Rates, find_time_unit, is_unix_time, rates_agree
from judder.reading.time_column import TimeColumn
from judder.reading.timing import Timing, analyse
from judder.reading.types import Floats

CARRIED_TIMES = 1024  # timestamps that are analysed again with the next chunk of their file

Lost = dict[int, int]  # by a sample's position in its chunk, the number of damaged rows just before it


class Run(NamedTuple):
    """Evenly spaced samples. The fields are those of a Segment."""

    start: float
    samples: Floats
    continues: bool
    date: float = np.nan


class Clock:
    """Cuts the chunks of one stream into runs. The stream's own time starts at 0, and never steps back."""

    def __init__(self, rates: Rates, tally: Tally) -> None:
        self._rates, self._tally, self._spans = rates, tally, TimeSpans()
        self._next_due = 0.0  # the stream's time at which the next sample is due
        self._offset = 0.0  # from the file's clock to the stream's, in seconds
        self._file = ""
        self._unbroken = False  # whether the last row so far was a sample of this file
        self._unit = 0.0  # of this file's timestamps, in seconds; 0 until it is known
        self._last_times = np.empty(0)  # as written
        self._last_sample = np.empty(0)

    def cut(self, chunk: Chunk, samples: Floats, times: Floats | None, lost: Lost) -> Iterator[Run]:
        if chunk.file != self._file:
            self._file, self._unbroken, self._unit = chunk.file, False, 0.0
        if 0 in lost:
            self._unbroken = False
        if not len(samples):
            return
        column, timing = chunk.format.time, None
        if column and times is not None:
            times = self._after_last_times(times, column) if self._unit else times
            timing = self._analyse(times, column)
        if column and times is not None and timing:
            self._unit = (
                self._unit or column.unit or find_time_unit(timing, times[0], self._rates.expected, self._tally)
            )
            yield from self._cut_by_times(chunk, samples, times, timing, lost)
        else:
            yield from self._cut_by_rate(chunk, samples, lost)
        self._unbroken = len(samples) not in lost

    def _after_last_times(self, times: Floats, column: TimeColumn) -> Floats:
        """The chunk's timestamps, behind the last ones of the chunk before."""
        # Each chunk's dates are parsed afresh. So times of day start on day 0 again, and day and month may be swapped.
        step = times[0] - self._last_times[-1]
        days = round(step / DAY) * DAY
        if column.example and (times[0] < DAY or abs(step - days) < 60):
            times = times - days
        return np.concatenate([self._last_times, times])

    def _analyse(self, times: Floats, column: TimeColumn) -> Timing | None:
        """None if the timestamps cannot give the rate."""
        expected, option = self._rates.expected, self._rates.option
        timing = analyse(times, [1 / expected / unit for unit in TIME_UNITS] if expected else [])
        # Lines may arrive long after their samples were taken.
        if timing and option and column.is_arrival and not rates_agree(1 / timing.period, option, timing.uncertainty):
            self._tally.add("the lines did not arrive at the pace that --rate gives; followed --rate")
            return None
        return timing

    def _cut_by_rate(self, chunk: Chunk, samples: Floats, lost: Lost) -> Iterator[Run]:
        rate = chunk.format.rate or self._rates.option or self._rates.model
        if not rate and len(samples) == 1:
            rate = self._rates.expected
        if not rate:
            why = "too few distinct times" if chunk.format.time else "no time column"
            raise JudderError(f"has {why} to give the sample rate; give --rate HZ")
        self._rates.add(len(samples), rate)
        self._last_times, self._unit = self._last_times[:0], 0.0
        for first, end in pairwise(sorted({0, *lost, len(samples)})):
            yield Run(self._next_due, samples[first:end], continues=self._unbroken and first == 0)
            self._next_due += (end - first + lost.get(end, 0)) / rate

    def _cut_by_times(
        self, chunk: Chunk, samples: Floats, written: Floats, timing: Timing, lost: Lost
    ) -> Iterator[Run]:
        """`written` is the samples' timestamps, behind any that were carried over from the chunk before."""
        rate = self._rates.add(len(samples), self._rate_of(chunk, timing), timing.uncertainty, timing.irregular)
        if timing.jittery:
            self._tally.add("the timestamps are uneven about a steady rate; kept the samples as they are")
        carried = len(written) - len(samples)
        times = written[carried:] * self._unit
        shares_last_clock = len(self._last_times) > 0 and written[0] > self._last_times[-1]
        if not carried and not shares_last_clock:
            self._offset = self._next_due - times[0]
        if not chunk.format.rate:  # each run of `judder record` starts its own clock
            self._spans.add(self._file, float(times[0]), float(times[-1]))
        has_sure_dates = chunk.format.time and not chunk.format.time.is_guessed

        jumps = {int(i) - carried: (written[i] - written[i - 1]) * self._unit for i in timing.breaks if i >= carried}
        for first, end in pairwise(sorted({0, *jumps, *lost, len(samples)})):
            jump = jumps.get(first, 0)
            if jump < 0:
                self._tell_jump("time steps back {n} time{s}", chunk.lines[first], jump)
                self._offset = self._next_due - times[first]
            elif jump and first not in lost and (first or self._unbroken):  # a damaged row has been told already
                self._tell_jump("{n} gap{s} in time", chunk.lines[first], jump)
            continues = self._unbroken and first == 0 and first not in jumps
            start, part = float(times[first]), samples[first:end]
            if timing.irregular:
                start, part = self._resample(times[first:end], part, rate, continues and carried > 0)
            self._next_due = start + self._offset + len(part) / rate
            if len(part):
                date = start if has_sure_dates and is_unix_time(start) else np.nan
                yield Run(float(start + self._offset), part, continues, date)
        self._last_times, self._last_sample = written[-CARRIED_TIMES:], samples[-1]

    def _rate_of(self, chunk: Chunk, timing: Timing) -> float:
        """The measured rate, unless the file states one that fits, or the timestamps know no better than --rate."""
        measured, stated, option = 1 / (timing.period * self._unit), chunk.format.rate, self._rates.option
        if stated and rates_agree(measured, stated, timing.uncertainty):
            return stated
        return option if option and abs(measured / option - 1) < timing.uncertainty else measured

    def _tell_jump(self, message: str, line: int, seconds: float) -> None:
        self._tally.add(message, 1, f"line {line}, {seconds:.3g} s", self._file)

    def _resample(self, times: Floats, samples: Floats, rate: float, continues: bool) -> tuple[float, Floats]:
        """The start on the file's clock, and evenly spaced samples. If it `continues`, they extend the last run."""
        self._tally.add(f"{{n}} samples were unevenly spaced; resampled to {rate:.4g} Hz", len(samples))
        start = times[0]
        if continues:
            times, samples = np.r_[self._last_times[-1] * self._unit, times], np.vstack([self._last_sample, samples])
            start = max(self._next_due - self._offset, times[0])
        elapsed = np.maximum.accumulate(times - start)
        grid = np.arange(np.floor(elapsed[-1] * rate + 1e-6) + 1) / rate
        return float(start), np.column_stack([np.interp(grid, elapsed, axis) for axis in samples.T])
