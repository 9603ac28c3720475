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
