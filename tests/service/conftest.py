from contextlib import ExitStack, closing

import pytest

from judder import virtual
from support.broker import Listener, Mosquitto
from support.machines import fan, trained
from support.service import Served, Started, Webhook


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(thing if hasattr(thing, "__enter__") else closing(thing))


@pytest.fixture
def broker(cleanup, tmp_path):
    return cleanup(Mosquitto(tmp_path / "broker"))


@pytest.fixture
def publisher(broker, cleanup):
    return cleanup(Listener(broker, "nothing"))


@pytest.fixture
def webhook(cleanup):
    return cleanup(Webhook())


@pytest.fixture
def board(cleanup):
    """Serves a virtual board on a healthy fan, by default with a model of it."""

    def make(model=trained, speed=20, **options):
        replay = [fan(8192, seed=1)]
        return cleanup(virtual.serve(model and model(), replay, sensor="msa301", rate=200, speed=speed, **options))

    return make


@pytest.fixture
def serve(cleanup, tmp_path):
    """Starts the command `judder serve`, each time on the same history."""
    return lambda *arguments: cleanup(Served(tmp_path, *arguments))


@pytest.fixture
def start(cleanup, tmp_path):
    """Starts `judder.serve` in this process, by default each time on the same history."""
    return lambda *ports, db=tmp_path / "history.db", **options: cleanup(Started(*ports, db=db, **options))
