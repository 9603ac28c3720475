"""Recordings of acceleration, as segments of evenly spaced samples in g."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Unpack

import numpy as np

from judder.errors import JudderError
from judder.reading.blocks import blocks_of
from judder.reading.chunks import Chunk, chunks_of
from judder.reading.clock import Clock, Lost
from judder.reading.converters import array_as_csv
from judder.reading.damage import check_rows, sort_out
from judder.reading.notes import Tally, naming
from judder.reading.rates import Rates, rates_agree
from judder.reading.types import Layout, ReadOptions, Recording, Segment, Source, Summary
from judder.reading.units import UnitsResolver, one_g

MAX_SAMPLES_IN_MEMORY = 200_000_000


def read(path: Source, *, model: Layout | None = None, **options: Unpack[ReadOptions]) -> Recording:
    """Read a file, a folder of files in natural order, or an array or frame as if it were a file.

    `options` are those of ReadOptions. `model` fills in what they and the file leave open. Whatever is ambiguous or
    contradictory raises a JudderError.
    """
    notes: list[str] = []
    runs: list[list[Segment]] = []
    count = 0
    for segment in stream(path, model=model, notes=notes, **options):
        if (count := count + len(segment.samples)) > MAX_SAMPLES_IN_MEMORY:
            raise JudderError(f"{_name(path)}: holds over {MAX_SAMPLES_IN_MEMORY:,} samples; use a part of it")
        if not segment.continues:
            runs.append([])
        runs[-1].append(segment)
    return Recording(_name(path), **vars(segment.layout), segments=[*map(_joined, runs)], notes=notes)


def _joined(run: list[Segment]) -> Segment:
    first = run[0]
    samples = np.concatenate([part.samples for part in run]) if len(run) > 1 else first.samples
    return Segment(first.source, first.start, samples, date=first.date)


def stream(
    path: Source, *, model: Layout | None = None, notes: list[str] | None = None, **options: Unpack[ReadOptions]
) -> Iterator[Segment]:
    """The samples that `read` gives, in bounded memory. `notes` is added to when the stream ends."""
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    name = _name(path)
    tally, rates = Tally(name), Rates(options.get("rate"), model.rate if model else None)
    clock, resolver = Clock(rates, tally), UnitsResolver(options, model.units if model else None, tally)
    csv = None if isinstance(path, str | PathLike) else array_as_csv(path)
    latest = None  # the first chunk of the latest file that has samples
    first_units, scale = "", 1.0
    for chunk, (values, times, rows) in blocks_of(chunks_of(name, csv, options, model.axes if model else (), tally)):
        with naming(chunk.file):
            axes, lost = chunk.format.axes, Lost()
            if rows is not None and rows.any():
                kept, lost = sort_out(chunk, rows, tally, is_first=latest is None)
                values, times = values[kept], None if times is None else times[kept]
                chunk = chunk._replace(lines=kept + chunk.lines[0])
            if len(values) and (latest is None or latest.file != chunk.file):
                if latest is None:
                    check_rows(values, options, tally)
                else:
                    _require_same_columns(chunk, latest)
                units = resolver.resolve(chunk.format.units, values)
                latest, first_units, scale = chunk, first_units or units, one_g(units)
            in_g = values[:, : len(axes)] if scale == 1 else values[:, : len(axes)] / scale
            for run in clock.cut(chunk, in_g, times, lost):
                layout = Layout(rates.mean, first_units, axes)
                yield Segment(chunk.file, run.start, run.samples, run.continues, layout.rate, run.date, layout)
    if latest is None:
        raise JudderError(f"{name}: no row has a number for each axis; give a sample on each line, or other --columns")
    if notes is not None:
        notes += tally.notes()


def read_all(
    paths: Iterable[Source | Recording], *, model: Layout | None = None, **options: Unpack[ReadOptions]
) -> list[Recording]:
    """Read each source that is not a recording already, and refuse recordings whose rates or axes disagree."""
    recordings: list[Recording] = []
    for path in paths:
        recordings.append(path if isinstance(path, Recording) else read(path, model=model, **options))
        require_layout(recordings[-1], model or recordings[0].layout, "the model" if model else recordings[0].path)
    return recordings


def summarise(path: Source, **options: Unpack[ReadOptions]) -> Summary:
    """What `read` would understand of a recording, found in bounded memory."""
    notes: list[str] = []
    samples = segments = 0
    for segment in stream(path, notes=notes, **options):
        if not samples:
            first = tuple(segment.samples[0].tolist())
        samples += len(segment.samples)
        segments += not segment.continues
    return Summary(**vars(segment.layout), samples=samples, first=first, segments=segments, notes=notes)


def require_layout(recording: Recording, layout: Layout, owner: str) -> None:
    """Refuse a recording whose axes or rate are not those of `owner`, a file or the model."""
    path, axes, rate = recording.path, ",".join(recording.axes), recording.rate
    if recording.axes != layout.axes:
        raise JudderError(f"{path}: has the axes {axes}, but {owner} has {','.join(layout.axes)}; give --columns")
    if not rates_agree(rate, layout.rate):
        raise JudderError(f"{path}: runs at {rate:.5g} Hz, but {owner} at {layout.rate:.5g} Hz; use one rate")


def _require_same_columns(chunk: Chunk, before: Chunk) -> None:
    sensors = {chunk.format.sensor, before.format.sensor} - {None}
    if chunk.format.axes != before.format.axes or len(sensors) > 1:
        raise JudderError(f"has other columns than {before.file}; keep each kind of file in its own folder")


def _name(source: Source) -> str:
    return str(source) if isinstance(source, str | PathLike) else f"<{type(source).__name__}>"
