"""Recordings of acceleration, as segments of evenly spaced samples in g."""

from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Unpack

import numpy as np

from judder.errors import JudderError
from judder.reading.blocks import Chunk, Row, blocks_of, chunks_of
from judder.reading.clock import Clock, Lost, rates_agree
from judder.reading.notes import Tally, naming, quote
from judder.reading.sources import array_as_csv
from judder.reading.types import Floats, Layout, ReadOptions, Recording, Segment, Source, Summary
from judder.reading.units import UnitsResolver, one_g

MAX_SAMPLES_IN_MEMORY = 200_000_000

_LEFT_OUT = {
    Row.TEXT: "passed over {n} line{s} of text amid the samples",
    Row.EMPTY: "left out {n} row{s} with no acceleration",
    Row.MISSING: "left out {n} row{s} with a NaN or a missing value",
    Row.GARBLED: "left out {n} unreadable row{s}",
}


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
    joined = (np.concatenate([part.samples for part in run]) if run[1:] else run[0].samples for run in runs)
    segments = [Segment(s.source, s.start, samples, date=s.date) for (s, *_), samples in zip(runs, joined, strict=True)]
    return Recording(_name(path), **vars(segment.layout), segments=segments, notes=notes)


def stream(
    path: Source, *, model: Layout | None = None, notes: list[str] | None = None, **options: Unpack[ReadOptions]
) -> Iterator[Segment]:
    """The samples that `read` gives, in bounded memory. `notes` is added to when the stream ends."""
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    csv, tally = None if isinstance(path, str | PathLike) else array_as_csv(path), Tally(name := _name(path))
    clock = Clock(options.get("rate"), model.rate if model else None, tally)
    resolver = UnitsResolver(options, model.units if model else None, tally)
    last, first_units, scale = None, "", 1.0  # last: the first chunk of the latest file with samples
    for chunk, (values, times, rows) in blocks_of(chunks_of(name, csv, options, model.axes if model else (), tally)):
        with naming(chunk.file):
            axes, lost = chunk.format.axes, Lost()
            if rows is not None and rows.any():
                kept, lost = _sort_out(chunk, rows, tally, is_first=not last)
                values, times = values[kept], times if times is None else times[kept]
                chunk = chunk._replace(lines=kept + chunk.lines[0])
            if len(values) and not (last and last.file == chunk.file):
                if not last:
                    check_rows(values, options, tally)
                elif axes != last.format.axes or len({chunk.format.sensor, last.format.sensor} - {None}) > 1:
                    raise JudderError(f"has other columns than {last.file}; keep each kind of file in its own folder")
                units = resolver.resolve(chunk.format.units, values)
                last, first_units, scale = chunk, first_units or units, one_g(units)
            in_g = values[:, : len(axes)] if scale == 1 else values[:, : len(axes)] / scale
            for start, samples, continues, date in clock.cut(chunk, in_g, times, lost):
                layout = Layout(clock.rate, first_units, axes)
                yield Segment(chunk.file, start, samples, continues, layout.rate, date, layout)
    if not last:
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


def check_rows(values: Floats, options: ReadOptions, tally: Tally) -> None:
    """Refuse rows that take turns between points which are far apart, and not about zero as a pure tone's would be."""
    for turns in (2, 3) if len(values) >= 24 and not options.get("columns") else ():
        rounds = values[: min(len(values), 120) // turns * turns].reshape(-1, turns, values.shape[1])
        centres = np.median(rounds, axis=0)
        apart, noise = np.ptp(centres, axis=0).max(), np.median(abs(rounds - centres))
        if max(10 * noise, 0.6 * abs(centres).max()) < apart < 8 * abs(centres.mean(axis=0)).max():
            raise JudderError("its rows seem to be several sensors or axes in turn; label them, or give --columns")
    repeats = (np.diff(values[:20_000], axis=0) == 0).all(axis=1)
    if len(repeats) >= 100 and 0.45 < (share := repeats.mean()) < 1:
        tally.add(f"{share:.0%} of the samples repeat the one before; the sensor may be slower than the logger")


def _name(source: Source) -> str:
    return str(source) if isinstance(source, str | PathLike) else f"<{type(source).__name__}>"


def _sort_out(chunk: Chunk, rows: Floats, tally: Tally, is_first: bool) -> tuple[np.ndarray, Lost]:
    """The rows that are samples, and where others may have been lost."""
    format, interruptions = chunk.format, np.isin(rows, (Row.TEXT, Row.EMPTY)).sum()
    is_usual = interruptions > max(np.sum(rows == Row.SAMPLE) / 2, 5)
    if is_first and not is_usual and Row.TEXT in rows[:4] and format.time is None:
        rows[: np.argmax(rows == Row.TEXT)] = Row.TEXT  # numbers in a banner, such as offsets
    kept = np.flatnonzero(rows == Row.SAMPLE)
    for kind, message in _LEFT_OUT.items():
        if len(found := np.flatnonzero(rows == kind)):
            line = chunk.text.split(b"\n", found[0] + 1)[found[0]].decode(errors="replace")
            where = f"line {chunk.lines[found[0]]}, {quote(line)}"
            if kind == Row.GARBLED and len(found) > max(5, len(kept) / 4):
                raise JudderError(f"{len(found):,} rows are not plain numbers, from {where}; fix them first")
            tally.add(message, len(found), where, chunk.file)
    # A prompt or another sensor's row may have cost samples, unless a clock says not, or most samples have one.
    mildest = Row.MISSING if is_usual or (format.time is not None and not format.received) else Row.TEXT
    return kept, Counter(np.searchsorted(kept, np.flatnonzero(rows >= mildest)).tolist())
