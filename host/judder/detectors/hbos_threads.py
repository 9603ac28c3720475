"""Working on several columns at once. NumPy releases the interpreter's lock while it sorts and gathers."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_ROWS_WORTH_THREADS = 50_000
_MOST_THREADS = 4  # each holds a few copies of its column


def each_column(job: Callable[[int], T], columns: int, rows: int) -> Iterator[T]:
    """`job` of each column's position, in order."""
    if columns == 1 or rows < _ROWS_WORTH_THREADS:
        yield from map(job, range(columns))
    else:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            yield from threads.map(job, range(columns))
