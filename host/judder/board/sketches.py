"""Recording from a sketch that prints its samples as text. The lines are read as a serial capture in a file is."""

import math
import re
import time
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from judder.board import recording_job
from judder.board.link import Link, LinkLostError
from judder.board.recording_files import RecordingFiles
from judder.board.recording_job import Recorded, RecordingJob
from judder.errors import JudderError
from judder.reading import ReadOptions
from judder.reading.blocks import Row, to_block
from judder.reading.captures import as_rows
from judder.reading.columns import Format, find_format
from judder.reading.damage import check_rows
from judder.reading.labels import LABELLED, VALUE
from judder.reading.notes import Tally, naming
from judder.reading.rates import rates_agree
from judder.reading.units import UnitsResolver, one_g

PROOF_LINES = 10  # of one form, before a port is taken for a sketch
TRIAL = 1.0  # seconds held in memory, to learn the columns, the units and roughly the rate
BATCH = 0.1  # seconds of lines that are parsed together
PAUSE = 1.0  # seconds of silence that are a gap

Sample = tuple[int, list[float]]  # its index, which counts lost samples too, and its values


class SketchLines:
    """Collects lines until they prove to be samples."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._forms = Counter[str]()

    def offer(self, raw: bytes) -> bool:
        self.lines.append(line := raw.decode(errors="replace"))
        form = _form(line)
        self._forms[form] += "#" in form and bool(LABELLED.search(line) or not re.search(r"\w\w\w|\ufffd", form))
        if self._forms[form] < PROOF_LINES:
            return False
        # The port may have opened in the middle of the first line. Of a banner, only the axes' names are kept.
        start = next(place for place, line in enumerate(self.lines) if place and _form(line) == form)
        names = [line for line in self.lines[:start] if re.fullmatch(r"(?i)\D*([xz])\b\D*y\b\D*", line)]
        self.lines = names[-1:] + self.lines[start:]
        return True


def _form(line: str) -> str:
    return "".join(VALUE.sub("#", line.replace("#", "")).split())


def record_sketch(link: Link, job: RecordingJob, lines: SketchLines) -> Recorded:
    tally, sketch = Tally(str(job.folder)), _Sketch(link, job)
    options = ReadOptions(units=job.units, counts_per_g=job.counts_per_g, columns=job.columns)
    resolver, job_options = UnitsResolver(options, None, tally), options.copy()
    top = lines.lines + sketch.trial(len(lines.lines))
    if not job.columns and re.fullmatch(r"\W*\d*\.\d+(\W+[\d.]+){1,2}\W*", lines.lines[-1]):
        options["columns"] = "time=none"  # a board counts time in integers, so these are all axes
    rows = as_rows(top, chain(top, sketch.lines()))
    added, *first_rows = islice(rows, len(top) + 1)
    with naming(link.port):
        sketch.format = find_format("".join([added, *first_rows]).encode(), options, (), tally)
        if not (held := sketch.samples(first_rows)):
            raise JudderError("no line has a number for each axis; say which are x, y and z with --columns")
        check_rows(values := np.array([values for _, values in held]), job_options, tally)
        scale = one_g(resolver.resolve(sketch.format.units, values))
        if not (rate := job.rate or sketch.clock.rate):
            raise JudderError("too few lines arrived to measure their rate; give --rate HZ")
    axes = len(sketch.format.axes)
    with RecordingFiles(job.folder, rate, "unknown", axes) as files:
        for batch in chain([held], map(sketch.samples, _batches(rows))):
            for index, sample in batch:
                files.add(index, [[value / scale for value in sample[:axes]]])
            files.rate = job.rate or sketch.clock.rate
    tally.add("{n} gap{s}, from pauses or damaged lines; a new file starts after each", len(files.segments) - 1)
    measured = sketch.clock.rate
    if job.rate and measured and not rates_agree(measured, job.rate):
        tally.add(f"samples arrived at {measured:.1f} a second, not {job.rate:g}; without --rate, the files say so")
    return files.recorded(tally.notes(), sketch.cut_short)


def _batches(rows: Iterator[str]) -> Iterator[list[str]]:
    batch, due = [], time.monotonic() + BATCH
    for row in rows:
        batch.append(row)
        if time.monotonic() > due:
            yield batch
            batch, due = [], time.monotonic() + BATCH
    yield batch


class _Sketch:
    format: Format

    def __init__(self, link: Link, job: RecordingJob) -> None:
        self.link, self.job = link, job
        self.clock = _Clock()
        self.cut_short = ""
        self._index = 0
        self._total = round(job.seconds * job.rate) if job.rate else math.inf
        self._start = self._last_sample = time.monotonic()
        self._arrivals = deque[float | None]()  # of the lines that have not been parsed yet

    def trial(self, earlier: int) -> list[str]:
        """The first lines. The `earlier` ones may have waited in a buffer, so their times say nothing."""
        self._arrivals += [None] * earlier
        return list(self.lines(until=self._start + min(TRIAL, self.job.seconds)))

    def lines(self, until: float = math.inf) -> Iterator[str]:
        job = self.job
        while not job.stop.is_set() and not self.cut_short and (now := time.monotonic()) < until:
            job.progress(done := self._index / self._total if job.rate else (now - self._start) / job.seconds)
            if done >= 1:
                return
            if now - self._last_sample > recording_job.SAMPLE_TIMEOUT:
                self.cut_short = f"{self.link.port}: the sketch has stopped printing samples"
            try:
                if line := self.link.read_raw():
                    self._arrivals.append(time.monotonic())
                    yield line.decode(errors="replace")
            except LinkLostError as error:
                self.cut_short = str(error)

    def samples(self, rows: list[str]) -> list[Sample]:
        if not rows:
            return []
        values, _, kinds = to_block("".join(rows).encode(), len(rows), self.format)
        samples = []
        for place, row in enumerate(rows):
            arrival, kind = self._arrivals.popleft(), Row.SAMPLE if kinds is None else kinds[place]
            if kind == Row.SAMPLE and arrival:
                if (waited := arrival - self._last_sample) > PAUSE and self.clock.rate:
                    self._index += 1 + int(waited * self.clock.rate)
                    self.clock.restart()
                self.clock.tick(self._index, arrival - self._start)
                self._last_sample = arrival
            if kind == Row.SAMPLE and self._index < self._total:
                samples.append((self._index, values[place].tolist()))
            is_message = kind in (Row.BLANK, Row.EMPTY) or (kind == Row.TEXT and not re.search(r"\d", row))
            if kind == Row.SAMPLE or (self._index and not is_message):  # a damaged sample leaves a gap
                self._index += 1
        return samples


class _Clock:
    """The rate of lines, by least squares on their times of arrival, which USB delivers in bursts."""

    def __init__(self) -> None:
        self._spread = self._covariance = 0.0
        self.restart()

    def restart(self) -> None:
        """After a pause, a new straight line with the same slope."""
        self._count, self._mean_index, self._mean_time = 0, 0.0, 0.0

    def tick(self, index: int, seconds: float) -> None:
        self._count += 1
        step = index - self._mean_index
        self._mean_index += step / self._count
        self._mean_time += (seconds - self._mean_time) / self._count
        self._spread += step * (index - self._mean_index)
        self._covariance += step * (seconds - self._mean_time)

    @property
    def rate(self) -> float:
        """0 until it is known."""
        return self._spread / self._covariance if self._covariance > 0 else 0.0
