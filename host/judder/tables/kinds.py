"""Recognising the columns that hold no readings: times, counters, IDs and labels."""

import numpy as np
import polars as pl

from judder.tables.names import (
    COUNTER_WORDS,
    ID_WORDS,
    LABEL_WORDS,
    TIME_NAMES,
    TIME_UNITS,
    TIME_WORDS,
    names_a_device,
    words_of,
)

TIME, COUNTER, ID, LABEL, EMPTY = "time", "counter", "ID", "label", "empty"

_ENOUGH_ROWS = 20  # with fewer, values that never repeat or that step evenly may well be chance


def kind_of(column: pl.Series) -> str | None:
    """Why the column is no reading, if it is not."""
    words = words_of(column.name)
    present = (column.fill_nan(None) if column.dtype.is_float() else column).drop_nulls()
    if present.is_empty():
        return EMPTY
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return "neither numbers nor text"
    if LABEL_WORDS.intersection(words) and present.n_unique() <= 3:
        return LABEL
    named_time = bool(TIME_NAMES.intersection(words)) and set(words) <= TIME_NAMES | TIME_UNITS
    if named_time or column.dtype in (pl.Datetime, pl.Date, pl.Time):
        return TIME
    if column.dtype.is_numeric():
        return _kind_of_numbers(present, words)
    if ID_WORDS.intersection(words):
        return ID
    if not column.dtype.is_temporal() and len(present) >= _ENOUGH_ROWS and present.n_unique() > len(present) / 2:
        return "ID or free text"
    return None


def _kind_of_numbers(present: pl.Series, words: list[str]) -> str | None:
    values = present.cast(pl.Float64).to_numpy()
    with np.errstate(invalid="ignore"):
        steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if falls > rises:  # newest first
        steps, rises, falls = -steps, falls, rises
    integers = bool((values == np.round(values)).all())
    one_way = rises >= 2 and falls <= rises / 10  # a few resets are allowed
    if one_way and TIME_WORDS.intersection(words):
        return TIME
    if one_way and integers and COUNTER_WORDS.intersection(words):
        return COUNTER
    named_id = integers and (bool(ID_WORDS.intersection(words)) or names_a_device(words))
    if one_way and (named_id or not words or len(values) >= _ENOUGH_ROWS):
        step = np.median(steps)
        # Counters step exactly; a clock that jitters is told from a rising reading by the size of its values.
        slack = 0.5 if integers and values.min() >= 1e9 else 1e-6
        if step > 0 and np.mean(np.abs(steps - step) <= slack * step) >= 0.9:
            return COUNTER
    if integers and len(values) >= _ENOUGH_ROWS and np.ptp(values) == len(values) - 1 == present.n_unique() - 1:
        return COUNTER if COUNTER_WORDS.intersection(words) else ID  # shuffled
    return ID if named_id else None
