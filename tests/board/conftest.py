import itertools
from contextlib import ExitStack, closing

import pytest


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def cable(tmp_path, cleanup):
    """Makes a Cable, to a virtual board's port or to nothing."""
    from support.cable import Cable

    names = (f"tty{number}" for number in itertools.count())
    return lambda board=None, name=None: cleanup.enter_context(closing(Cable(tmp_path / (name or next(names)), board)))


@pytest.fixture
def start(tmp_path, cleanup):
    """Starts `judder` in the background, in tmp_path."""
    from support.cable import Running

    return lambda *arguments: cleanup.enter_context(closing(Running(tmp_path, *arguments)))


@pytest.fixture
def board(cleanup):
    """Serves a virtual board on a synthetic fan, with `model` built in if given."""
    from judder import virtual
    from support.machines import fan, recording

    def serve(model=None, sensor="msa301", speed=50):
        return cleanup.enter_context(virtual.serve(model, [recording(fan(8192, seed=1))], sensor=sensor, speed=speed))

    return serve


@pytest.fixture
def change_machine():
    """Makes a served board's sensor feel other samples, at 200 Hz. With `rewind`, recordings start at the first."""
    from judder.virtual.replays import Replay

    def change(board, samples, rewind=False):
        replay = Replay(board.folder / f"replay{len(list(board.folder.iterdir()))}", "xyz")
        replay.add(samples)
        board.control(f"replay 200 {len(samples) if rewind else 1} {replay.path.name}")

    return change
