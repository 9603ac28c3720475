"""The last steps for a batch of scored windows: their rise, the alarm, and the cause of each alert."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from judder.pipeline import constants
from judder.pipeline.alarm import CHANGED, OK, Alarm, Observation, Reason
from judder.pipeline.causes import MACHINE_STOPPED, SENSOR_MOVED, Causes, sized
from judder.pipeline.deviations import Labels, Scored
from judder.pipeline.evidence import Flags, Vote
from judder.pipeline.features import Measurements
from judder.pipeline.rise import Rise, ZoomedRise
from judder.pipeline.verdicts import LEVELS
from judder.pipeline.windows import milliseconds
from judder_export.arrays import Floats, Limits, ModelArrays

Columns = dict[str, NDArray[Any]]
Row = tuple[str, int, str | None]  # the machine's state, the level, and the cause unless the deviations give it


class Judge:
    """The state of one stream, given in consecutive batches."""

    def __init__(self, model: ModelArrays) -> None:
        self._model = model
        self._causes = Causes(model)
        self._last_burst = ""
        self._vote, self._alert = Vote(), False  # for a model without limits
        if model.limits:
            self._rise = Rise(model.limits)
            self._alarm = Alarm(model.limits, milliseconds(model.window, model.rate))
        self._zoomed_rise = ZoomedRise(model.zoom.mask) if model.zoom else None

    @property
    def steady(self) -> bool:
        """Whether the baseline may follow the last windows."""
        return bool(self._model.limits) and self._alarm.machine.steady

    def judge(self, measured: Measurements, elapsed: Labels, scored: Scored, averages: Floats, raw: Floats) -> Columns:
        """`raw` is the detector's score of the `averages`."""
        score, evidence = scored.raw / self._model.threshold, raw / self._model.evidence_threshold
        anomalous = score > 1
        if limits := self._model.limits:
            rise, rows = self._with_limits(limits, measured, elapsed, scored.modes, anomalous, evidence)
        else:
            rise, rows = np.full(len(score), np.nan), list(map(self._by_vote, anomalous.tolist(), evidence.tolist()))
        machine, level, causes = (np.array(column, object) for column in zip(*rows, strict=True))
        alert = level.astype(bool)
        for i in np.flatnonzero(alert):
            if causes[i] is None:
                deviations = scored.deviations[i] if anomalous[i] else averages[i]
                causes[i] = self._causes.of_deviations(deviations, scored.modes[i])
            if causes[i].endswith(" dB") and not anomalous[i]:
                causes[i] += " on average"
        return {
            "score": score,
            "alert": alert,
            "cause": causes,
            "machine": machine,
            "level": np.array(LEVELS, object)[level.astype(np.intp)],
            "rise": np.maximum(rise, 0),
            "velocity": measured.velocity,
            "evidence": evidence,
            "mode": scored.modes,
        }

    def _by_vote(self, anomalous: bool, evidence: float) -> Row:
        self._vote.add(anomalous)
        self._alert = self._vote.changed(evidence, self._alert)
        return ("", CHANGED, None) if self._alert else ("", OK, "")

    def _with_limits(
        self, limits: Limits, measured: Measurements, elapsed: Labels, modes: Labels, anomalous: Flags, evidence: Floats
    ) -> tuple[Floats, list[Row]]:
        rises, loudness = self._rise.add(measured, elapsed), measured.loudness(limits.floor)
        views = self._zoomed_rise.add(measured.zoomed) if self._zoomed_rise else None
        tops = np.max(views, axis=2) if views else np.full((len(elapsed), 2), float(constants.RISE_LOWEST))
        zoomed_rise = tops[:, :-1].max(axis=1)
        columns: Columns = {
            "elapsed": elapsed,
            "anomalous": anomalous,
            "evidence": evidence,
            "loudness": loudness,
            "mode": modes,
            "above_mode": loudness - limits.mode_loudness[modes],
            "rise": np.maximum(rises.averaged.max(axis=1), zoomed_rise),
            "single_rise": rises.single.max(axis=1),
            "velocity": rises.velocity,
            "turned": _turned(measured, limits),
            "zoomed_rise": zoomed_rise,
            "repeat_rise": tops[:, -1],
        }
        rows = []
        for i, window in enumerate(map(Observation, *(columns[name].tolist() for name in Observation._fields))):
            machine, level, reason = self._alarm.add(window)
            if self._alarm.bursts.began:
                self._last_burst = self._causes.of_rises(rises.single[i])
            view = views[i] if views else None
            cause = self._cause(reason, rises.averaged[i], view, measured.velocity[i]) if reason else ""
            rows.append((machine, level, cause))
        return columns["rise"], rows

    def _cause(self, reason: Reason, rises: Floats, view: Floats | None, velocity: float) -> str | None:
        match reason:
            case Reason.MOVED:
                return SENSOR_MOVED
            case Reason.STOPPED:
                return MACHINE_STOPPED
            case Reason.VELOCITY:
                return f"velocity {velocity:.1f} mm/s"
            case Reason.RISE:
                return self._causes.of_rises(rises, view)
            case Reason.BURSTS:
                return f"{self._last_burst} in bursts"
            case Reason.SUDDEN_RISE:
                return sized("overall", self._alarm.sudden.size)
        return None


def _turned(measured: Measurements, limits: Limits) -> Flags:
    """Whether gravity is outside the learned orientation."""
    lowest, highest = limits.orientation
    doubt = measured.mad / 2  # a median is no surer than this, where a tone is aliased to near 0 Hz
    return np.asarray(((measured.median + doubt < lowest) | (measured.median - doubt > highest)).any(axis=1))
