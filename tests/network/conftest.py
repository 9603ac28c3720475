import itertools
from contextlib import ExitStack, closing

import pytest

from judder import virtual
from judder.board.link import Link
from judder.network.broker import Broker
from judder.network.configuring import Changes, await_outcome, configure
from support.board import RUNTIMES
from support.broker import Listener, Mosquitto, make_certificates
from support.cable import Running
from support.machines import fan, save


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(thing if hasattr(thing, "__enter__") else closing(thing))


@pytest.fixture
def folder(tmp_path):
    """Makes a new folder."""
    numbers = itertools.count()

    def make():
        (path := tmp_path / str(next(numbers))).mkdir()
        return path

    return make


@pytest.fixture(scope="session", params=RUNTIMES)
def runtime(request):
    return RUNTIMES[request.param]()


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def mosquitto(folder, cleanup):
    return lambda **options: cleanup(Mosquitto(folder(), **options))


@pytest.fixture
def broker(mosquitto):
    return mosquitto()


@pytest.fixture
def listener(broker, cleanup):
    return cleanup(Listener(broker))


@pytest.fixture
def start(folder, cleanup):
    """Starts `judder` in the background."""
    return lambda *arguments: cleanup(Running(folder(), *arguments))


@pytest.fixture
def monitor(start, broker):
    """Starts `judder monitor --mqtt`, and waits until it listens."""

    def listening(*arguments):
        running = start("monitor", "--mqtt", broker.url, "--format", "json", *arguments)
        running.says("listening for nodes")
        return running

    return listening


@pytest.fixture
def serve(folder, cleanup):
    """Serves a virtual board on a healthy fan. With a `broker`, it is online by the time that it is returned."""

    def make(runtime, model=None, broker=None, speed=20, **changes):
        replay = save(folder() / "fan.csv", fan(8192, seed=1))
        board = cleanup(virtual.serve(model, [replay], sensor="msa301", speed=speed, command=runtime))
        if broker or changes:
            with Link(board.port) as link:
                configure(link, Changes(broker=broker and Broker.from_url(broker.url), **changes))
                assert await_outcome(link).state == ("online" if broker else "off")
        return board

    return make
