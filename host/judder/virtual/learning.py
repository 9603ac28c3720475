"""The board's own learner, run over recordings on the virtual board."""

import time
from collections.abc import Callable, Iterable

import numpy as np

from judder.board import protocol
from judder.board.actions import LEARN_SECONDS_MAX, read_image
from judder.board.protocol import Line
from judder.errors import JudderError
from judder.model import Model
from judder.pipeline.windows import Windows
from judder.pipeline.zoom import choose_decimation
from judder.reading import Layout
from judder.virtual.board import VirtualBoard
from judder.virtual.replays import Replay, to_counts, write_windows
from judder.virtual.sensors import GENERIC

VIRTUAL_BOARD_ID = "0"  # a model that is learned here is of no board's machine


def run_learner(
    batches: Iterable[Windows], layout: Layout, window: int, step: float, name: str, tell: Callable[[str], None]
) -> Model:
    """`step` is the g in one count of the sensor that the learner should assume."""
    rate, axes = layout.rate, layout.axes
    with VirtualBoard() as board:
        replay, times = Replay(board.folder / "replay", axes), []
        for batch in batches:
            replay.add_windows(batch)
            times.append(batch.times)
        gains = to_counts(replay, window, step, zoomed=bool(choose_decimation(window, rate)))
        write_windows(board.folder / "windows", gains, np.concatenate(times), window, rate)

        # Commands take time, in which samples pass. Learning outlasts a reset, after which the replay starts again.
        for line in (f"id {VIRTUAL_BOARD_ID}", f"replay {rate!r} 1 replay", f"sensor {GENERIC} 1", "reset", "run 0.2"):
            board.control(line)
        setup = {"window": window, "axes": sum(1 << "xyz".index(axis) for axis in axes), "resolution": f"{step:.8e}"}
        _request(board, "learn", seconds=LEARN_SECONDS_MAX, confirm=1, time=int(time.time()), name=name, **setup)
        for line in (f"replay {rate!r} 0 replay", "windows windows", f"sensor {GENERIC} 1", "reset"):
            board.control(line)
        lines = filter(None, map(protocol.parse, board.stream("play")))
        causes = [line.fields["cause"] for line in lines if line.word == "window"]
        if len(causes) != len(gains):
            raise JudderError(f"the virtual board took {len(causes)} of {len(gains)} windows; please report this")
        if alerts := list(filter(None, causes)):
            tell(f"{len(alerts)} windows were an alert ({alerts[0]}); such a state is learned only if it recurs.")

        # A length that has already passed ends the learning. Without a sensor, no further window joins it meanwhile.
        board.control("fault unplugged")
        _request(board, "learn", seconds=1, confirm=1)
        board.control("run 0.1")
        return Model.from_image(read_image(lambda offset: _request(board, "pull", offset=offset)))


def _request(board: VirtualBoard, command: str, **fields: object) -> Line:
    board.control(f"send {protocol.build(command, **fields).decode().strip()}")
    for _ in range(100):
        for line in filter(None, map(protocol.parse, board.control("run 0.04"))):
            if line.word == "ok":
                return line
            if line.word == "error":
                steady = "the recordings hold no steady running; record for longer"
                raise JudderError(
                    f"the board's learner failed: {steady if command == 'pull' else line.fields['reason']}"
                )
    raise JudderError(f"the virtual board does not answer `{command}`; please report this")
