"""Choosing the two thresholds from healthy windows that each fit did not see.

A recording shows minutes of a machine that will run for months. So each held-out window is first pushed in a random
direction, as drift will push it, and the thresholds are set on the scores that follow.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judder.pipeline import constants
from judder.pipeline.deviations import Labels, Scored, detector_score, score_against_modes
from judder.pipeline.evidence import Average
from judder.pipeline.judging import Judge
from judder.pipeline.scoring import Scores
from judder.training.fitting import Fit
from judder.training.healthy import Healthy
from judder.training.sampling import spread_evenly
from judder_export.arrays import Floats, ModelArrays


@dataclass(frozen=True)
class Calibration:
    threshold: float
    evidence_threshold: float
    scored: Scored  # each window, by the fit that did not see it
    averages: Floats
    raw_evidence: Floats

    def scores(self, healthy: Healthy, model: ModelArrays) -> list[Scores]:
        """What a board would have said of each training stream, had its detector not been fitted on that part."""
        verdicts = []
        for stream in healthy.streams:
            rows = stream.rows
            scored = Scored._make(column[rows] for column in self.scored)
            columns = Judge(model).judge(
                healthy.measured[rows], healthy.elapsed[rows], scored, self.averages[rows], self.raw_evidence[rows]
            )
            where = {"source": np.array(stream.sources, object), "time": stream.times, "date": stream.dates}
            verdicts.append(Scores(**where, **columns))
        return verdicts


def calibrate(healthy: Healthy, fits: Sequence[Fit], sensitivity: float) -> Calibration:
    """`fits[k]` has not seen fold k."""
    X = healthy.measured.features
    count, features = X.shape
    drift = (constants.DRIFT + constants.DRIFT_SCATTER / np.sqrt(features)) / sensitivity
    scored = Scored(np.empty(count), np.empty(count, np.intp), np.empty(X.shape), np.zeros(count))
    for fold, fit in enumerate(fits):
        for held in np.array_split(np.flatnonzero(healthy.folds == fold), 1 + count // 5000):  # to bound the memory
            found = score_against_modes(X[held], fit.mean, fit.spread, fit.detector, np.zeros_like(fit.mean))
            scored.raw[held], scored.modes[held], scored.deviations[held], _ = found

    def unseen_scores(rows: Floats, folds: Labels) -> Floats:
        scores = np.empty(len(rows))
        for fold, fit in enumerate(fits):
            scores[folds == fold] = detector_score(fit.detector, rows[folds == fold])
        return scores

    def drifted_quantile(rows: Floats, folds: Labels, quantile: float) -> float:
        picked = np.resize(spread_evenly(len(rows), constants.TRIALS), constants.TRIALS)
        pushes = np.sqrt(drift) * np.random.default_rng(0).choice([-1, 1], (constants.TRIALS, features))
        return float(np.quantile(unseen_scores(rows[picked] + pushes, folds[picked]), quantile))

    def averaged(rows: slice | Labels) -> Floats:
        return Average(features).add(scored.deviations[rows], scored.raw[rows] / threshold)

    steady = np.flatnonzero(~healthy.knocks)
    threshold = drifted_quantile(scored.deviations[steady], healthy.folds[steady], constants.SINGLE_QUANTILE)
    full = slice(min(constants.AVERAGED, len(steady)) - 1, None)
    evidence_threshold = drifted_quantile(
        averaged(steady)[full], healthy.folds[steady][full], constants.AVERAGE_QUANTILE
    )
    averages = np.concatenate([averaged(stream.rows) for stream in healthy.streams])
    return Calibration(threshold, evidence_threshold, scored, averages, unseen_scores(averages, healthy.folds))
