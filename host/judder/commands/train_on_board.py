"""`judder.train_on_board`."""

from typing import Unpack

from judder.about import checked_name
from judder.commands import Tell, ignore
from judder.errors import JudderError
from judder.inputs import Inputs
from judder.model import Model
from judder.pipeline.features import Quantisation
from judder.reading import ReadOptions, read_all
from judder.states import has_run
from judder.training.checks import check_recordings
from judder.training.options import check_options
from judder.training.ranges import at_coarsest_step
from judder.training.recordings import distinct
from judder.training.sampling import survey
from judder.training.window_length import choose_window
from judder.virtual.learning import learn_on_board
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
    recordings = read_all(distinct(healthy, "train on").values(), **reading)
    window = window or choose_window(recordings[0].rate, [len(s.samples) for r in recordings for s in r.segments])
    for note in [note for recording in recordings for note in recording.notes] + check_recordings(recordings, window):
        tell(note)
    recordings = at_coarsest_step(recordings, window)
    step = Quantisation.of(survey(recordings, window)).step
    model = learn_on_board(recordings, window, step, name, tell)
    if not has_run(model.arrays):
        tell("The recordings look like a sensor's noise alone; check that the machine was running.")
    return model
