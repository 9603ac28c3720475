"""A virtual board on a serial port, for `monitor`, `record`, `push` and `learn` to talk to."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from judder.errors import JudderError
from judder.model import Model
from judder.reading import Recording, read_all
from judder.virtual.board import VirtualBoard
from judder.virtual.fitting import fit_real_sensor
from judder.virtual.replays import Replay
from judder.virtual.sensors import GENERIC, checked
from judder_export.image import WINDOW_MAX

HEADROOM = 4  # times the replay's peak, for a model that is pushed later and has seen more


@contextmanager
def serve(
    model: Model | None,
    paths: Iterable[str | Path],
    *,
    speed: float = 1.0,
    sensor: str | None = None,
    rate: float | None = None,
    units: str | None = None,
    columns: str | Sequence[str] | None = None,
    notes: list[str] | None = None,
    command: Sequence[str | Path] | None = None,
) -> Iterator[VirtualBoard]:
    """A board with `model` built in, whose machine loops the recordings at `speed` times real time.

    Open its `port`, and cause faults with its `control`. `command` is as for VirtualBoard.
    """
    sensor = checked(sensor)
    if not 0 < speed < math.inf:
        raise JudderError(f"--speed {speed:g}: must be above 0")
    recordings = read_all(paths, rate=rate, units=units, columns=columns, model=model.layout if model else None)
    if notes is not None:
        notes += [note for recording in recordings for note in recording.notes]
    rate = recordings[0].rate
    with VirtualBoard(command) as board:
        board.build_in(model.image() if model else None)
        replay, stride = _write(board.folder / "replay", recordings, model)
        del recordings
        if sensor == GENERIC or not fit_real_sensor(board, replay, rate, sensor):
            reach = max(HEADROOM * replay.peak, model.arrays.peak if model else 0) or 1
            board.control(f"sensor {GENERIC} {reach / 32768!r}")
        board.control(f"replay {rate!r} {stride} {replay.path.name}")
        board.control("reset")
        board.serve(speed)
        yield board


def _write(path: Path, recordings: list[Recording], model: Model | None) -> tuple[Replay, int]:
    """The replay, and the stride that keeps the board's windows off the seams between its files."""
    segments = [segment.samples for recording in recordings for segment in recording.segments]
    common = math.gcd(*map(len, segments))
    stride = model.window if model else common if common <= WINDOW_MAX else 1
    replay = Replay(path, recordings[0].axes)
    for samples in segments:
        if len(samples) >= stride:
            replay.add(samples[: len(samples) // stride * stride])
    if not replay.length:
        raise JudderError(
            f"{recordings[0].path}: too little data, with no stretch as long as the model's window of {stride} samples;"
            " record for longer"
        )
    return replay, stride
