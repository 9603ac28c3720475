"""Small synthetic recordings, written in many ways, for the reader's tests."""

import numpy as np

G = 9.80665


def vibration(count=400, seed=0):
    """Three axes in g, with gravity, to four decimals."""
    return np.random.default_rng(seed).normal([0.05, -0.2, 0.97], 0.03, (count, 3)).round(4)


def as_lines(*columns, separator=",", format="{:.4f}"):
    return [separator.join(map(format.format, row)) for row in np.column_stack(columns).tolist()]


def write(path, *parts, end="\n"):
    """Write lines and lists of lines to a file."""
    lines = [line for part in parts for line in ([part] if isinstance(part, str) else part)]
    path.write_bytes(("\n".join(lines) + end).encode())
    return path


def timed(path, times, samples, header="time (s),x,y,z"):
    return write(path, header, as_lines(times, samples, format="{:.9f}"))


def lengths(recording):
    return [len(segment.samples) for segment in recording.segments]


def said(recording):
    return "\n".join(recording.notes)
