"""`judder.train_on_board`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

import numpy as np

from judder.about import checked_name
from judder.commands import Tell, ignore
from judder.errors import JudderError
from judder.inputs import Inputs, is_pipe
from judder.model import Model
from judder.pipeline.features import Quantisation
from judder.pipeline.windows import Windows, cut
from judder.reading import ReadOptions, Recording, read
from judder.states import has_run
from judder.training.checks import check_recordings
from judder.training.excerpts import Excerpt, read_excerpts, segments_of
from judder.training.options import check_options
from judder.training.ranges import at_coarsest_step
from judder.training.recordings import distinct, settle_window
from judder.training.sampling import survey
from judder.virtual.learning import run_learner
from judder_export.image import WINDOW_MAX


def train_on_board(
    healthy: Inputs,
    *,
    window: int | None = None,
    name: str | None = None,
    tell: Tell = ignore,
    **reading: Unpack[ReadOptions],
) -> Model:
    """Run the board's own learner over recordings, on the virtual board. It needs a C compiler.

    Args:
        healthy: Recordings, as for `judder.train`. The learner sees them once, in this order.
        window: Samples in a window, from 16 to 1024. By default it suits the recordings.
        name: What the model is of, in up to 32 ASCII characters; none by default.
        tell: Called with each remark on the recordings.
        reading: `rate`, `units`, `counts_per_g`, `columns` and `separator`, as for `judder.train`.
    """
    check_options(window=window)
    if (window or 0) > WINDOW_MAX:
        raise JudderError(f"cannot use --window {window}: a board holds {WINDOW_MAX} samples at most")
    name = checked_name(name) or ""
    given = distinct(healthy, "train on").values()
    # The settings come from excerpts, and the learner then gets every window in a second reading.
    sources = [read(one, **reading) if not isinstance(one, Recording) and is_pipe(one) else one for one in given]
    excerpts = read_excerpts(sources, window, **reading)
    layout = excerpts[0].layout
    window, surveyed = settle_window(excerpts, window)
    for note in [note for one in excerpts for note in one.notes] + check_recordings(surveyed, window):
        tell(note)
    rounded = at_coarsest_step(surveyed, window)
    step = Quantisation.of(survey(rounded, window)).step

    def batches() -> Iterator[Windows]:
        for source, excerpt in zip(sources, excerpts, strict=True):
            streamed = (segment for _, segment in segments_of(source, **reading))
            for batch in cut(streamed if isinstance(excerpt, Excerpt) else excerpt.segments, window, layout.rate):
                yield batch if rounded is surveyed else replace(batch, samples=np.round(batch.samples / step) * step)

    model = run_learner(batches(), layout, window, step, name, tell)
    if not has_run(model.arrays):
        tell("The recordings look like a sensor's noise alone; check that the machine was running.")
    return model
