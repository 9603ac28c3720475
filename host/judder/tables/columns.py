"""Scoring one column of one series: by HBOS, and against its recent past where the rows have an order."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.detectors.hbos import HBOS
from judder.detectors.hbos_bins import LARGEST, Floats
from judder.tables.events import Mask, islands, rare_count, thinned
from judder.tables.past import FEWEST_READINGS, Past, Trace
from judder.tables.series import Rows


class Symptom(IntEnum):
    RARE = 0
    HIGH = 1
    LOW = 2
    RISING = 3
    FALLING = 4


@dataclass(frozen=True)
class Readings:
    cells: pl.Series  # Float64 or String
    stretch: Rows | None  # as in Series; None leaves the recent past out

    @cached_property
    def values(self) -> Floats:
        return np.asarray(np.clip(self.cells.to_numpy(), -LARGEST, LARGEST))

    @cached_property
    def present(self) -> Mask | slice:
        missing = np.isnan(self.values)
        return ~missing if missing.any() else slice(None)

    @cached_property
    def trace(self) -> Trace | None:
        if self.stretch is None or len(self.values[self.present]) < FEWEST_READINGS:
            return None
        return Trace(self.values[self.present], self.stretch[self.present])


@dataclass(frozen=True)
class Scored:
    scores: Floats
    symptoms: NDArray[np.int8]
    healthy_scores: Floats  # by HBOS alone, of the rows that were fitted on; NaN for those set aside


def score_column(readings: Readings, healthy: Readings, hbos: HBOS, columns: int) -> Scored:
    """`healthy` is the reference, or `readings` itself. `columns` is how many the table has to score."""
    if readings.cells.dtype == pl.String:
        return _score_categories(readings.cells, healthy.cells, hbos)
    aside = islands(healthy.values, columns) | (np.abs(healthy.values) == LARGEST)
    past = None
    if healthy.trace:
        past, events = Past.fit(healthy.trace)
        aside[healthy.present] |= events
    usual = np.where(aside, np.nan, healthy.values)
    scores = hbos.fit(usual).decision_function(readings.values)
    healthy_scores = np.where(aside, np.nan, scores if healthy is readings else hbos.decision_function(usual))

    sample = thinned(usual[~np.isnan(usual)])
    low, high = np.quantile(sample, [0.25, 0.75]) if len(sample) else (0, 0)
    symptoms = (readings.values > high) * np.int8(Symptom.HIGH) + (readings.values < low) * np.int8(Symptom.LOW)
    if past and readings.trace:
        present = readings.present
        level, change = past.score(readings.trace)
        level = np.maximum(level, scores[present])
        moving = np.where(change > 0, np.int8(Symptom.RISING), np.int8(Symptom.FALLING))
        # A reading that is far out of range is "high", however fast it got there.
        symptoms[present] = np.where((np.abs(change) > level) & (level < 10), moving, symptoms[present])
        scores[present] = level + np.abs(change)
    return Scored(scores, symptoms, healthy_scores)


def _score_categories(cells: pl.Series, healthy: pl.Series, hbos: HBOS) -> Scored:
    usual, aside = healthy, np.zeros(len(healthy), dtype=bool)
    if healthy is cells:
        counts = healthy.alias("label").drop_nulls().value_counts()
        rare = counts.filter(pl.col("count") <= rare_count(len(healthy)))
        if 0 < rare["count"].sum() <= 3 * rare_count(len(healthy)) and rare.height < counts.height:
            aside = healthy.is_in(rare["label"].to_list()).fill_null(False).to_numpy()
            usual = healthy.filter(~aside)
    scores = hbos.fit(usual).decision_function(cells)
    healthy_scores = np.where(aside, np.nan, scores if healthy is cells else hbos.decision_function(healthy))
    return Scored(scores, np.full(len(cells), Symptom.RARE, dtype=np.int8), healthy_scores)
