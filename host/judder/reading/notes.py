"""What the reader tells the user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from judder.errors import JudderError


class NoDataError(JudderError):
    """A file holds no samples. In a folder it may be a stray one, which is passed over."""


@contextmanager
def naming(path: str | Callable[[], str]) -> Iterator[None]:
    """Puts the path before each error's message. A loop over many files gives a function for the current one."""
    try:
        yield
    except (OSError, JudderError) as error:
        raise JudderError(f"{path() if callable(path) else path}: {_cause(error)}") from error


def _cause(error: OSError | JudderError) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file or folder; check the path"
    return f"cannot be read ({error.strerror}); check the path" if isinstance(error, OSError) else str(error)


class Tally:
    """Counts of what was worked around. In a message, `{n}` stands for the count and `{s}` for the plural's s."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._events: dict[str, tuple[int, str]] = {}

    def add(self, message: str, count: int = 1, first: str = "", file: str = "") -> None:
        """`file` and `first` say where it happened, and are kept from the first call only."""
        if count:
            first = f"{Path(file).name}, {first}" if file not in ("", self._path) else first
            total, first = self._events.get(message, (0, first))
            self._events[message] = total + count, first

    def notes(self) -> list[str]:
        notes = []
        for message, (count, first) in self._events.items():
            message = message.replace("{n}", f"{count:,}").replace("{s}", "" if count == 1 else "s")
            if first:
                message += f" ({first})" if count == 1 else f" (first: {first})"
            notes.append(f"{self._path}: {message}")
        return notes


def quote(text: str) -> str:
    """A user's text, short and on one line."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
