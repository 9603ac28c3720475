"""`judder.learn`."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from judder.about import checked_name, name_from
from judder.board.actions import settled_health
from judder.board.events import Health
from judder.board.link import Link
from judder.board.recording import record_firmware
from judder.board.recording_job import RecordingJob
from judder.commands import Confirm, Progress, Tell, ignore, require_confirmation
from judder.commands.pull import keep_beside, model_of
from judder.commands.push import push_described
from judder.commands.record import report
from judder.errors import JudderError
from judder.files import unused_path
from judder.inputs import Inputs, as_list
from judder.model import Model, load
from judder.model_file import check_model_path, keep_replaced
from judder.naming import counted
from judder.states import dropped_states, has_run
from judder.training.excerpts import read_excerpts
from judder.training.options import check_options
from judder.training.trainer import train
from judder.training.velocity import parse_velocity_limits
from judder_export.image import WINDOW_MAX


class Learned(NamedTuple):
    model: Model
    path: Path  # of the model file; the recording is beside it
    health: Health  # the board's, with the new model


def learn(
    port: str | None = None,
    *,
    seconds: float = 300,
    output: str | Path | None = None,
    earlier: Inputs = (),
    rate: float | None = None,
    range: float | None = None,
    name: str | None = None,
    confirm: Confirm = False,
    tell: Tell = ignore,
    progress: Progress = ignore,
    stop: threading.Event | None = None,
    **options: Any,
) -> Learned | None:
    """Record a healthy machine, train on it, save the model and give it to the board.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        seconds: How long to record, above 0 and up to a million; 300 by default.
        output: A .judder file to save, or a folder for it. By default a new name, in the working folder.
        earlier: Healthy recordings to train on too, as for `judder.train`; none by default.
        rate: Samples a second, from 1. By default that of `earlier`, of the board's model, or usual for the sensor.
        range: The sensor's full scale in g. By default, as wide as the machine needs.
        name: What the model is of, in up to 32 ASCII characters. By default that of `output`, or of the board's model.
        confirm: True to go ahead though the board is in alert or the machine never ran, or a function that is given the
            reason and decides. By default those raise ConfirmationError.
        tell: Called with a sentence at each step.
        progress: Called with the share that is done, from 0 to 1: first of the recording, and then of the push.
        stop: Set it to give up. The recording is kept, the board stays as it was, and the result is None.
        options: `detector`, `features`, `window`, `modes`, `sensitivity` and `seed`, as for `judder.train`.
    """
    # Whatever can be refused is refused before the minutes of recording.
    checked_name(name)
    check_options(**{option: value for option, value in options.items() if option != "velocity_limits"})
    parse_velocity_limits(options.get("velocity_limits"), options.get("features", "spectrum"))
    if (options.get("window") or 0) > WINDOW_MAX:
        raise JudderError(f"cannot use --window {options['window']}: a board holds {WINDOW_MAX} samples at most")
    if options.get("detector") == "autoencoder" and not find_spec("tensorflow"):
        raise JudderError("training an autoencoder needs TensorFlow; run `pip install 'judder[autoencoder]'`")
    others = read_excerpts(as_list(earlier), options.get("window"), rate=rate)
    if (path := Path(output or "")).suffix != ".judder":
        path = unused_path(path / time.strftime("learned-%Y%m%d-%H%M%S.judder"))
    elif name is None:
        name = name_from(path.stem)
    check_model_path(path)
    folder, stop = unused_path(path.with_name(f"{path.stem}-recording")), stop or threading.Event()
    job = RecordingJob(folder, seconds, others[0].rate if others else rate, range, progress=progress, stop=stop)

    with Link(port) as link:
        health = settled_health(link)
        if health.alert:
            require_confirmation(f"{link.port}: the board is in alert, so this might learn a fault as normal", confirm)
        report([record_firmware(link, job, health)], tell)
        model = None if stop.is_set() else train([folder, *others], progress=tell, **options)
        if model is None or stop.is_set():
            tell(f"Stopped; the board is as it was. To use this much: judder train {folder}, then judder push.")
            return None
        if not has_run(model.arrays):
            reason = f"the machine never ran in {folder}, so the model would be of a stop"
            require_confirmation(f"{link.port}: {reason}", confirm)
        about = replace(model.about, name=name or health.model_name or health.name, board=health.board)
        model = replace(model, arrays=replace(model.arrays, about=about))
        _keep_old_models(model_of(link), model, path, tell)
        model.save(path)
        tell(f"Saved {path}")
        return Learned(model, path, push_described(link, model, progress))


def _keep_old_models(old: Model | None, new: Model, path: Path, tell: Tell) -> None:
    """The one in the file and the one on the board, which are often the same. Says which states are being dropped."""
    in_file = None
    if kept := keep_replaced(path):
        tell(f"Kept the old {path.name} as {kept}")
        with suppress(JudderError):
            in_file = load(kept)
            old = in_file if not old or old.id == in_file.id else old
    if old and old is not in_file:
        keep_beside(old, path, tell)
    if old and (dropped := dropped_states(old.arrays, new.arrays)):
        heading = f"Dropping {counted(len(dropped), 'state')} of the old model, unless you add --with:"
        tell("\n  ".join([heading, *dropped]))
