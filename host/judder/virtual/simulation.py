"""The firmware's own verdicts on recordings, at full speed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from judder.board import protocol
from judder.errors import JudderError
from judder.inputs import Inputs, as_list
from judder.model import Model, load
from judder.pipeline.verdicts import Verdict
from judder.pipeline.windows import Windows
from judder.virtual.board import VirtualBoard
from judder.virtual.replays import Replay, to_counts, write_windows
from judder.virtual.sensor_choice import attach_real_sensor
from judder.virtual.sensors import GENERIC, checked


def simulate(
    model: str | Path | Model,
    sources: Inputs,
    *,
    sensor: str | None = None,
    command: Sequence[str | Path] | None = None,
    **options: Any,
) -> Iterator[Verdict]:
    """Run the firmware on recordings, and yield its verdict on each window that `Model.score` scores.

    Args:
        model: A model that a board can run, or the path of one.
        sources: One recording or a list, as for `Model.score`. Each has a new board, with no drift saved.
        sensor: One that docs/simulate.md lists, such as "msa301", "iis3dwb" or "generic", even if it rounds the
            samples. By default, one that loses nothing.
        command: What to run, from `judder.virtual.firmware`. By default, the C firmware.
        options: `notes` and the options for reading, as for `Model.score`.
    """
    model = load(model)
    sensor, image = checked(sensor), model.image()
    for source in as_list(sources, "replay"):
        with VirtualBoard(command) as board:
            board.build_in(image)
            yield from _play(board, model, model.windows(source, **options), sensor)


def _play(board: VirtualBoard, model: Model, batches: Iterable[Windows], sensor: str | None) -> Iterator[Verdict]:
    """Only whole windows are replayed, end to end, so the board's windows are the laptop's."""
    replay = Replay(board.folder / "replay", model.layout.axes)
    labels: list[tuple[str, float]] = []
    for batch in batches:
        replay.add_windows(batch)
        labels += zip(batch.sources, batch.times.tolist(), strict=True)
    real = sensor != GENERIC and attach_real_sensor(board, replay, model.layout.rate, sensor)
    board.control(f"replay {model.layout.rate!r} 0 {replay.path.name}")
    gains = np.ones(len(labels), np.float32)
    if not real:
        gains = to_counts(replay, model.window, model.arrays.resolution, bool(model.arrays.zoom))
        board.control(f"sensor {GENERIC} 1")
    write_windows(board.folder / "windows", gains, [time for _, time in labels], model.window, model.layout.rate)
    board.control("windows windows")
    board.control("reset")

    scored, trouble = 0, "the board gave too few verdicts"
    for line in filter(None, map(protocol.parse, board.stream("play"))):
        if scored == len(labels):
            continue
        if line.word == "window":
            source, time = labels[scored]
            scored += 1
            yield protocol.typed(Verdict, line.fields, source=source, time=time)
        elif "reason" in line.fields:
            trouble = line.fields["reason"]
            break
    if scored < len(labels):
        source, time = labels[scored]
        raise JudderError(f"{source}: at {time:.2f} s the virtual board says: {trouble}; try --sensor {GENERIC}")
