"""Recordings that one sensor made at different ranges."""

from dataclasses import replace

import numpy as np

from judder.pipeline.features import Quantisation
from judder.reading.types import Recording
from judder.training.sampling import survey

STEP_WINDOWS = 100  # of each recording, in which its step is looked for


def at_coarsest_step(recordings: list[Recording], window: int) -> list[Recording]:
    """A board keeps to one range, wide enough for the loudest mode, so quiet modes are learned at its step too."""
    steps = [_step(recording, window) for recording in recordings] if len(recordings) > 1 else [0.0]
    if not any(0 < step < max(steps) / 1.5 for step in steps):
        return recordings
    return [_rounded(recording, max(steps)) for recording in recordings]


def _step(recording: Recording, window: int) -> float:
    """In g, or 0 unless the samples are plainly whole counts."""
    windows = survey([recording], window, STEP_WINDOWS)
    step = Quantisation.of(windows).resolution
    return step if step and np.abs(windows / step - np.round(windows / step)).max() < 0.2 else 0.0


def _rounded(recording: Recording, step: float) -> Recording:
    segments = [replace(segment, samples=np.round(segment.samples / step) * step) for segment in recording.segments]
    note = f"{recording.path}: rounded to steps of {1000 * step:.3g} mg, those of the recording with the widest range"
    return replace(recording, segments=segments, notes=[*recording.notes, note])
