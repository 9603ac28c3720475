"""The C learner alone, built for one target and fed with recordings."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from judder.model import Model
from judder.pipeline.features import Quantisation
from judder.pipeline.windows import Clock, cut
from judder.training.window_length import choose_window
from judder_export.image_reader import from_image
from support import mcu

SOURCES = [Path(__file__).parents[1] / "learner" / "learn_windows.c"]
SOURCES += [path for folder in ("dsp", "detect", "learn") for path in mcu.CORE.glob(f"{folder}/*.c")]
ROW = np.dtype([("level", "u1"), ("saw_running", "?"), ("cause", "S48")])


class Learned(NamedTuple):
    image: bytes
    rows: np.ndarray
    instructions: list[int]

    @property
    def model(self):
        return Model(from_image(self.image))


def learn(program, recordings, base=None, power_cuts=()):
    """`base` is an image to add to, and `power_cuts` are the windows before which the learner is saved and resumed."""
    rate, axes = recordings[0].rate, recordings[0].axes
    lengths = [len(segment.samples) for recording in recordings for segment in recording.segments]
    window = from_image(base).window if base else choose_window(rate, lengths)
    batches = [batch for recording in recordings for batch in cut(recording.segments, window, rate)]
    windows = np.concatenate([batch.samples for batch in batches])
    elapsed = Clock(window, rate).elapsed(np.concatenate([batch.times for batch in batches]))
    step = Quantisation.of(windows[:: len(windows) // 300 + 1]).step
    given = struct.pack("<ffHHI", rate, step, window, sum(1 << "xyz".index(axis) for axis in axes), len(base or b""))
    peak = np.abs(windows).max()
    parts = [given, base or b""]
    for number, (samples, pause) in enumerate(zip(windows, elapsed - elapsed[0], strict=True)):
        count = max(peak / 32000, 1e-9)
        count = step / (step // count) if count < step else count
        parts += [
            struct.pack("<fII", count, pause, number in power_cuts),
            np.rint(samples / count).astype("<i2").tobytes(),
        ]
    result = program.run(b"".join(parts))
    size, rows = int.from_bytes(result.stdout[-4:], "little"), np.frombuffer(result.stdout, ROW, len(windows))
    assert len(result.stdout) == rows.nbytes + size + 4
    return Learned(result.stdout[rows.nbytes : -4], rows, result.instructions)
