"""What becomes of the rows of a recording that are no samples, or that look wrong."""

from collections import Counter

import numpy as np

from judder.errors import JudderError
from judder.reading.blocks import Row
from judder.reading.chunks import Chunk
from judder.reading.clock import Lost
from judder.reading.notes import Tally, quote
from judder.reading.types import Floats, ReadOptions

_LEFT_OUT = {
    Row.TEXT: "passed over {n} line{s} of text amid the samples",
    Row.EMPTY: "left out {n} row{s} with no acceleration",
    Row.MISSING: "left out {n} row{s} with a NaN or a missing value",
    Row.GARBLED: "left out {n} unreadable row{s}",
}


def sort_out(chunk: Chunk, rows: Floats, tally: Tally, is_first: bool) -> tuple[np.ndarray, Lost]:
    """The rows that are samples, and where others may have been lost. `is_first` is true until a stream has samples."""
    time = chunk.format.time
    interruptions_are_usual = np.isin(rows, (Row.TEXT, Row.EMPTY)).sum() > max(np.sum(rows == Row.SAMPLE) / 2, 5)
    if is_first and not interruptions_are_usual and Row.TEXT in rows[:4] and not time:
        rows[: np.argmax(rows == Row.TEXT)] = Row.TEXT  # numbers in a banner, such as offsets
    kept = np.flatnonzero(rows == Row.SAMPLE)
    for kind, message in _LEFT_OUT.items():
        if len(found := np.flatnonzero(rows == kind)):
            line = chunk.text.split(b"\n", found[0] + 1)[found[0]].decode(errors="replace")
            where = f"line {chunk.lines[found[0]]}, {quote(line)}"
            if kind == Row.GARBLED and len(found) > max(5, len(kept) / 4):
                raise JudderError(f"{len(found):,} rows are not plain numbers, from {where}; fix them first")
            tally.add(message, len(found), where, chunk.file)
    # A prompt or another sensor's row may have cost samples, unless a clock would show that, or most samples have one.
    text_is_harmless = interruptions_are_usual or (time and not time.is_arrival)
    losses = np.flatnonzero(rows >= (Row.MISSING if text_is_harmless else Row.TEXT))
    return kept, Counter(np.searchsorted(kept, losses).tolist())


def check_rows(values: Floats, options: ReadOptions, tally: Tally) -> None:
    """Look at a stream's first samples for signs that they are not one sensor's, or not all fresh."""
    if len(values) >= 24 and not options.get("columns") and (_take_turns(values, 2) or _take_turns(values, 3)):
        raise JudderError("its rows seem to be several sensors or axes in turn; label them, or give --columns")
    repeats = (np.diff(values[:20_000], axis=0) == 0).all(axis=1)
    if len(repeats) >= 100 and 0.45 < (share := repeats.mean()) < 1:
        tally.add(f"{share:.0%} of the samples repeat the one before; the sensor may be slower than the logger")


def _take_turns(values: Floats, turns: int) -> bool:
    """Whether the rows go round so many points that are far apart, and not about zero as a pure tone's would be."""
    rounds = values[: min(len(values), 120) // turns * turns].reshape(-1, turns, values.shape[1])
    centres = np.median(rounds, axis=0)
    distance, noise = np.ptp(centres, axis=0).max(), np.median(abs(rounds - centres))
    return bool(max(10 * noise, 0.6 * abs(centres).max()) < distance < 8 * abs(centres.mean(axis=0)).max())
