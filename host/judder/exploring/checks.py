"""Faults of a recording itself, which would mislead a model trained on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from judder.exploring.profiles import MEAN, VARIANCE, Profile
from judder.naming import counted, duration
from judder.pipeline import constants
from judder_export.arrays import Floats

SENSOR_RANGES = np.array([2, 4, 8, 16])  # g
PILE_RATIO = 4  # a clean sine's top value is at most 2.4 times as common as the next
FROZEN_SHARE = 0.05  # of the windows
LEVEL_DRIFT = 1.15  # times, in amplitude: beyond the least spread that training gives a feature
OFFSET_DRIFT = 0.035  # g: a tilt of two degrees
DRIFT_WINDOWS_MIN = 20


@dataclass(frozen=True)
class Problem:
    recording: str
    kind: str  # "clipping", "dead axis", "drift" or "too little data"
    detail: str  # what was seen, and the remedy

    def __str__(self) -> str:
        return f"{self.recording}: {self.kind}. {self.detail}"


def find_problems(profile: Profile, healthy: bool) -> list[Problem]:
    checks = {
        "clipping": _clipping(profile),
        "dead axis": _dead_axes(profile),
        "drift": _drift(profile),
        "too little data": _shortness(profile, healthy),
    }
    return [Problem(profile.name, kind, detail) for kind, details in checks.items() for detail in details]


def _clipping(profile: Profile) -> Iterator[str]:
    for axis, samples in zip(profile.recording.axes, profile.recording.samples.T, strict=True):
        values, counts = np.unique(samples, return_counts=True)
        ends = [end for end, way in ((0, -1), (-1, 1)) if _piles_up(way * values[::way], counts[::way])]
        if ends:
            limits = " and ".join(f"{values[end]:.3g} g" for end in ends)
            yield (
                f"{axis} stops at {limits} in {counted(counts[ends].sum(), 'sample')}"
                f" of {len(samples):,}. Set the sensor to a wider range."
            )


def _piles_up(values: Floats, counts: np.typing.NDArray[np.intp]) -> bool:
    """Whether the highest of these ascending values is far commoner than those just under it."""
    if len(values) < 8 or counts[-1] < max(5, PILE_RATIO * counts[-4:-1].max()):
        return False
    if np.abs(abs(values[-1]) / SENSOR_RANGES - 1).min() < 0.03:
        return True
    # A misread byte also repeats one far value, but the signal does not lead up to it.
    amplitude = values[-1] - np.average(values, weights=counts)
    approach = counts[:-1][values[:-1] > values[-1] - amplitude / 4].sum()
    return bool(counts[-1] >= counts.sum() / 200 and approach >= counts[-1] / 20)


def _dead_axes(profile: Profile) -> Iterator[str]:
    for axis, share in zip(profile.recording.axes, (profile.features[VARIANCE] == 0).mean(axis=0), strict=True):
        if share == 1:
            yield f"{axis} never changes within a window. Check the sensor, or leave the axis out with --columns."
        elif share >= FROZEN_SHARE:
            yield f"{axis} holds one value in {share:.0%} of the windows. Check the sensor and its wiring."


def _drift(profile: Profile) -> Iterator[str]:
    if profile.windows < DRIFT_WINDOWS_MIN:
        return
    axes, variance = profile.recording.axes, profile.features[VARIANCE]
    level = _lasting_change(np.log(np.maximum(variance, 1e-30)) / 2) * (variance > 0).all(axis=0)
    if abs(level[worst := np.abs(level).argmax()]) > np.log(LEVEL_DRIFT):
        times = np.exp(level[worst])
        yield (
            f"Vibration on {axes[worst]} ends at {times:.{0 if times >= 10 else 2}f} times its first level. Unless the"
            " machine changed speed or load, record again once it has warmed up."
        )
    offset = _lasting_change(profile.features[MEAN])
    if abs(offset[worst := np.abs(offset).argmax()]) > OFFSET_DRIFT:
        yield (
            f"The mean of {axes[worst]} moves by {1000 * offset[worst]:+.0f} mg from start to end, so the sensor tilted"
            " or its offset crept. Check that it is firmly fixed."
        )


def _lasting_change(rows: Floats) -> Floats:
    """From the first fifth to the last in each column, or 0 where the scatter could explain it."""
    count = len(rows) // 5
    first, last = rows[:count], rows[-count:]
    change = np.median(last, axis=0) - np.median(first, axis=0)
    error = np.sqrt((first.var(axis=0, ddof=1) + last.var(axis=0, ddof=1)) / count)
    return np.where(np.abs(change) > 4 * error, change, 0)


def _shortness(profile: Profile, healthy: bool) -> Iterator[str]:
    amount = f"It has {counted(profile.windows, 'window')} in {duration(profile.seconds)}."
    if healthy and (profile.windows < constants.ENOUGH_WINDOWS or profile.seconds_read < constants.ENOUGH_SECONDS):
        yield f"{amount} To train on it, record 5 minutes or more, and a few hundred windows."
    elif profile.windows < constants.ENOUGH_OF_A_MODE:
        yield f"{amount} Record {constants.ENOUGH_OF_A_MODE} windows or more, or its figures may be luck."
