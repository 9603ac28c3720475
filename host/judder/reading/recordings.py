"""Recordings of acceleration."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from judder.errors import JudderError
from judder.reading.types import AXES, Layout, Recording, Segment

G = {"g": 1.0, "mg": 1000.0, "m/s2": 9.80665, "mm/s2": 9806.65}


def read(
    path: str | Path,
    *,
    rate: float | None = None,
    units: str | None = None,
    columns: str | None = None,
    model: Layout | None = None,
) -> Recording:
    files = sorted(Path(path).glob("*.csv"), key=lambda f: (len(f.name), f.name)) if Path(path).is_dir() else [Path(path)]
    tables = []
    for file in files:
        try:
            lines = [line for line in file.read_text().splitlines() if line and line[0] != "#"]
            header = lines[0][0].isalpha()
            table = np.loadtxt(lines[header:], delimiter=",", ndmin=2)
        except (OSError, ValueError, IndexError) as error:
            raise JudderError(f"{file}: {error}") from error
        if lines[0].startswith("time"):
            rate = rate or (len(table) - 1) / float(table[-1, 0] - table[0, 0])
            table = table[:, 1:]
        tables.append(table)
    rate = rate or (model.rate if model else None)
    if not rate:
        raise JudderError(f"{path}: the sample rate is not stated; give --rate HZ")
    gravity = float(np.linalg.norm(tables[0].mean(axis=0)))
    units = units or next((name for name, size in G.items() if 0.7 < gravity / size < 1.4), model and model.units)
    if not units:
        raise JudderError(f"{path}: the units are not stated; give --units")
    segments, start = [], 0.0
    for file, table in zip(files, tables, strict=True):
        segments.append(Segment(str(file), start, table / G[units]))
        start += len(table) / rate
    return Recording(str(path), rate, units, AXES[: tables[0].shape[1]], segments, [])


def stream(path: str | Path, *, notes: list[str], **options: Any) -> Iterator[Segment]:
    yield from read(path, **options).segments


def read_all(paths: Iterable[str | Path], **options: Any) -> list[Recording]:
    return [read(path, **options) for path in paths]
