"""Refusing recordings that nothing sound can be learned from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from judder.errors import JudderError
from judder.inputs import too_short, unscored
from judder.pipeline import constants
from judder.reading.types import Recording
from judder.training.sampling import count_windows, survey


def check_recordings(recordings: Sequence[Recording], window: int) -> list[str]:
    """Refuse too little data, and a dead sensor. Returns notes on lesser troubles."""
    counts = [count_windows(recording, window) for recording in recordings]
    if 0 in counts:
        raise too_short(recordings[counts.index(0)], window, "record for longer, or give a smaller --window")
    if sum(counts) < (needed := constants.WINDOWS_MIN):
        raise JudderError(
            f"{recordings[0].path}: too little data, {sum(counts)} windows of {window} samples where {needed} are"
            f" needed; record at least {np.ceil(needed * window / recordings[0].rate):.0f} s, and better 5 minutes"
        )
    notes = []
    for recording in recordings:
        notes += _check_sensor(recording, window)
        notes += unscored(recording, Counter(len(segment.samples) for segment in recording.segments), window)
    return notes


def _check_sensor(recording: Recording, window: int) -> list[str]:
    """A model would take a dead sensor for a steady machine."""
    frozen = np.mean(np.ptp(survey([recording], window), axis=2).max(axis=1) == 0)
    if frozen > 0.5:
        raise JudderError(
            f"{recording.path}: no axis changes in {frozen:.0%} of its windows, so the sensor was dead or frozen;"
            " check its wiring, and record again"
        )
    if frozen:
        return [f"{recording.path}: no axis changes in {frozen:.1%} of its windows; check the sensor's wiring"]
    return []
