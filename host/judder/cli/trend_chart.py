"""Drawing recent scores against the threshold, in block characters."""

import math
from collections.abc import Sequence

from rich.text import Text

BLOCKS = " ▁▂▃▄▅▆▇█"
ASCII_BLOCKS = " ...:::##"
LABEL_WIDTH = 13


def chart(scores: Sequence[float], width: int, half_height: int, ascii_only: bool) -> list[Text]:
    """Rows from the top, newest score on the right. The threshold is a line across the middle."""
    blocks, axis = (ASCII_BLOCKS, "|") if ascii_only else (BLOCKS, "│")
    columns = max(1, width - LABEL_WIDTH)
    scores = scores[-columns:]
    top = _top(scores)
    eighths = [max(1, math.ceil(_height(score, top) * 16 * half_height)) for score in scores]
    labels = {2 * half_height - 1: f"{top:g}", half_height: "threshold 1", 0: "0"}
    rows = []
    for row in reversed(range(2 * half_height)):
        empty = "_" if row == half_height else " "
        text = Text.assemble((f"{labels.get(row, ''):>{LABEL_WIDTH - 2}} {axis}", "dim"), no_wrap=True)
        text.append(empty * (columns - len(scores)), "dim")
        for score, level in zip(scores, eighths, strict=True):
            filled = min(8, level - 8 * row)
            text.append(*((blocks[filled], _colour(score)) if filled > 0 else (empty, "dim")))
        rows.append(text)
    return rows


def sparkline(scores: Sequence[float], width: int, ascii_only: bool) -> Text:
    """One row, in which the threshold is at half height."""
    blocks, scores = ASCII_BLOCKS if ascii_only else BLOCKS, scores[-width:]
    marks = [(blocks[max(1, math.ceil(8 * _height(score, 10)))], _colour(score)) for score in scores]
    return Text.assemble(" " * (width - len(scores)), *marks)


def _top(scores: Sequence[float]) -> float:
    peak = max((score for score in scores if math.isfinite(score)), default=0)
    return float(10 ** math.ceil(math.log10(min(max(peak, 10), 1e9))))


def _height(score: float, top: float) -> float:
    """0 to 1: linear up to the threshold, and logarithmic above it, where a fault can score thousands."""
    if score <= 1:
        return max(score, 0) / 2
    return min(1, 0.5 + math.log(score, top) / 2)


def _colour(score: float) -> str:
    return "green" if score <= 1 else "red"
