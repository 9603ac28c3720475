"""Scoring one column of one series: by HBOS, and against its recent past where the rows have an order."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.detectors.hbos import HBOS
from judder.detectors.hbos_bins import LARGEST, Floats
from judder.tables.events import FEWEST_READINGS, far_clusters, rare_count
from judder.tables.past import Past, Trace
from judder.tables.robust import Mask, quantiles
from judder.tables.series import Rows

# The cut-off allows for changes up to this score, which add up in a wide table. Larger ones must not raise it.
_ORDINARY_CHANGE = 3.0


class Symptom(IntEnum):
    RARE = 0
    HIGH = 1
    LOW = 2
    RISING = 3
    FALLING = 4


@dataclass(frozen=True)
class Readings:
    cells: pl.Series  # Float64 or String
    segment: Rows | None  # as in Series; None leaves the recent past out

    @cached_property
    def values(self) -> Floats:
        return np.asarray(np.clip(self.cells.to_numpy(), -LARGEST, LARGEST))

    @cached_property
    def present(self) -> Mask | slice:
        missing = np.isnan(self.values)
        return ~missing if missing.any() else slice(None)

    @cached_property
    def trace(self) -> Trace | None:
        if self.segment is None or len(self.values[self.present]) < FEWEST_READINGS:
            return None
        return Trace(self.values[self.present], self.segment[self.present])


@dataclass(frozen=True)
class Scored:
    scores: Floats
    symptoms: NDArray[np.int8]
    healthy_scores: Floats  # of the rows that were fitted on; NaN for those kept out of the fit


def score_column(readings: Readings, healthy: Readings, hbos: HBOS, columns: int) -> Scored:
    """`healthy` is the reference, or `readings` itself. `columns` is how many the table has to score."""
    if readings.cells.dtype == pl.String:
        return _score_categories(readings.cells, healthy.cells, hbos)
    faults = far_clusters(healthy.values) | (np.abs(healthy.values) == LARGEST)
    past = None
    if healthy.trace:
        past, excursions = Past.fit(healthy.trace, columns)
        faults[healthy.present] |= excursions
    usual = np.where(faults, np.nan, healthy.values)
    hbos.fit(usual)
    known = usual[~np.isnan(usual)]
    low, high = quantiles(known, 0.25, 0.75) if len(known) else (0, 0)

    def judge(judged: Readings) -> Scored:
        scores, present = hbos.decision_function(judged.values), judged.present
        symptoms = (judged.values > high) * np.int8(Symptom.HIGH) + (judged.values < low) * np.int8(Symptom.LOW)
        ordinary = scores.copy()
        if past and judged.trace:
            level, change = past.score(judged.trace)
            level = np.maximum(level, scores[present])
            moving = np.where(change > 0, np.int8(Symptom.RISING), np.int8(Symptom.FALLING))
            # A reading that is far out of range is "high", however fast it got there.
            symptoms[present] = np.where((np.abs(change) > level) & (level < 10), moving, symptoms[present])
            scores[present] = level + np.abs(change)
            ordinary[present] += np.minimum(np.abs(change), _ORDINARY_CHANGE)
        return Scored(scores, symptoms, ordinary)

    scored = judge(readings)
    ordinary = (scored if healthy is readings else judge(healthy)).healthy_scores
    return Scored(scored.scores, scored.symptoms, np.where(faults, np.nan, ordinary))


def _score_categories(cells: pl.Series, healthy: pl.Series, hbos: HBOS) -> Scored:
    usual, faults = healthy, np.zeros(len(healthy), dtype=bool)
    if healthy is cells:
        counts = healthy.alias("label").drop_nulls().value_counts()
        rare = counts.filter(pl.col("count") <= rare_count(len(healthy)))
        if 0 < rare["count"].sum() <= 3 * rare_count(len(healthy)) and rare.height < counts.height:
            faults = healthy.is_in(rare["label"].to_list()).fill_null(False).to_numpy()
            usual = healthy.filter(~faults)
    scores = hbos.fit(usual).decision_function(cells)
    healthy_scores = np.where(faults, np.nan, scores if healthy is cells else hbos.decision_function(healthy))
    return Scored(scores, np.full(len(cells), Symptom.RARE, dtype=np.int8), healthy_scores)
