from contextlib import ExitStack

import pytest

from support.board import RUNTIMES, Board
from support.machines import fan


@pytest.fixture(scope="session", params=RUNTIMES)
def runtime(request):
    """The command that starts a firmware. Every firmware passes every test that uses this."""
    return RUNTIMES[request.param]()


@pytest.fixture
def boot(runtime):
    """Makes a board on a healthy fan, obeys any control lines, and runs it for a second; see `booted`."""
    with ExitStack() as stack:

        def make(sensor="msa301", model=None, *controls, samples=None, rate=200.0):
            board = stack.enter_context(Board(runtime))
            board.feel(fan(8000, seed=1) if samples is None else samples, rate)
            board.build_in(model and model.image())
            for line in (f"sensor {sensor}", *controls):
                board.control(line)
            board.booted = board.run(1)
            return board

        yield make
