"""What a search for outliers found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.errors import JudderError

ADDED_COLUMNS = ("score", "outlier", "cause")


@dataclass(frozen=True)
class Episode:
    """A run of outliers, in time order."""

    group: Any  # the value of the `by` column, or None
    start: Any  # values of `Outliers.when`
    end: Any
    first_row: int  # positions in the table, from 0
    last_row: int
    outliers: int
    peak: float  # the highest score
    cause: str


@dataclass(frozen=True)
class Outliers:
    """Everything with a value for each row is in the table's own order."""

    source: str
    table: pl.DataFrame  # typed columns
    cells: pl.DataFrame  # the same, as the file spelled them
    score: NDArray[np.float64]
    outlier: NDArray[np.bool_]
    cause: pl.Series  # empty text where the row is no outlier
    contributions: NDArray[np.float64]  # rows x `columns`; a row's sum is its score
    cutoff: float  # outliers score above it
    episodes: list[Episode]  # none without an order
    columns: list[str]  # those that were scored
    left_out: dict[str, str]  # the others, each with its reason
    order: pl.Series | None  # the time or counter that orders the rows, named after its column
    when: pl.Series | None  # the same, as episodes show it
    by: str | None
    notes: list[str]  # what was decided on the user's behalf

    def frame(self, as_written: bool = False) -> pl.DataFrame:
        """The table with `score`, `outlier` and `cause` added. Its own columns of those names are renamed."""
        table = self.cells if as_written else self.table
        added = (self.score, self.outlier.astype(np.int8), self.cause)
        return table.rename(renamed(table.columns)).hstack(pl.DataFrame(dict(zip(ADDED_COLUMNS, added, strict=True))))

    def episodes_frame(self) -> pl.DataFrame:
        """A row for each episode, led by its `group` if there are groups."""
        if self.when is None:
            raise JudderError(f"{self.source}: episodes need a time or counter column; name one with --order")
        episodes = self.episodes
        first, last = (
            pl.Series([getattr(e, row) for e in episodes], dtype=pl.Int64) for row in ("first_row", "last_row")
        )
        return pl.DataFrame(
            ({"group": self.table[self.by].gather(first)} if self.by else {})
            | {
                "start": self.when.gather(first),
                "end": self.when.gather(last),
                "outliers": pl.Series([e.outliers for e in episodes], dtype=pl.Int64),
                "peak": pl.Series([e.peak for e in episodes], dtype=pl.Float64),
                "cause": pl.Series([e.cause for e in episodes], dtype=pl.String),
            }
        )


def renamed(columns: list[str]) -> dict[str, str]:
    """A free name for each column that has the name of an added one."""
    names = {}
    for name in columns:
        if name in ADDED_COLUMNS:
            names[name] = f"input_{name}"
            while names[name] in columns:
                names[name] = f"input_{names[name]}"
    return names
