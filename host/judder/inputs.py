"""What the functions that take recordings accept."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from judder.errors import JudderError
from judder.reading import Recording, Source

Input = Source | Recording  # one stream: a file, a folder, an array, a data frame, or the result of `judder.read`
Inputs = Input | Iterable[Input]


def as_list(inputs: Any, needed_to: str = "") -> list[Input]:
    """One stream or several, as a list. With `needed_to`, such as "score", an empty list is refused."""
    several = isinstance(inputs, Iterable) and not isinstance(inputs, str | Mapping) and not hasattr(inputs, "shape")
    streams = list(inputs) if several else [inputs]
    if needed_to and not streams:
        raise JudderError(f"there is nothing to {needed_to}; give at least one recording")
    return streams


def name_of(stream: Input) -> str:
    if isinstance(stream, Recording):
        return stream.path
    return str(stream) if isinstance(stream, str | PathLike) else f"<{type(stream).__name__}>"


def is_pipe(stream: Input) -> bool:
    """A pipe cannot be read a second time."""
    return isinstance(stream, str | PathLike) and Path(stream).is_fifo()


def unscored(stream: Input, lengths: Mapping[int, int], window: int) -> list[str]:
    """A note on the samples that fill no window, if they matter. `lengths` counts the segments of each length."""
    short = sum(count for length, count in lengths.items() if length < window)
    left_over = sum(length % window * count for length, count in lengths.items())
    share = left_over / max(sum(length * count for length, count in lengths.items()), 1)
    if not short and (share < 0.1 or left_over < window):
        return []
    stretches = "stretch" if short == 1 else "stretches"
    where = f"{short:,} {stretches} shorter than" if short else "the ends of stretches, which do not fill"
    return [f"{name_of(stream)}: {share:.1%} of the samples were not scored, in {where} a window of {window} samples"]


def too_short(stream: Input, window: int, remedy: str = "record for longer") -> JudderError:
    return JudderError(
        f"{name_of(stream)}: too little data, with no stretch as long as a window of {window} samples; {remedy}"
    )
