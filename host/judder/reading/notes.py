"""What the reader tells the user: counts of what it worked around, in one line however many files it read."""

from pathlib import Path

from judder.errors import JudderError


class NoDataError(JudderError):
    """The file holds no data at all. In a folder it may be a stray file."""


class Tally:
    """Counts of events. In a message, `{n}` stands for the count and `{s}` for the plural's s."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._events: dict[str, tuple[int, str]] = {}

    def add(self, message: str, count: int = 1, first: str = "", file: str = "") -> None:
        """Count an event. `file` and `first` say where it happened, and are kept from the first call only."""
        if count:
            if file and file != self._path:
                first = Path(file).name + f", {first}" * bool(first)
            total, first = self._events.get(message, (0, first))
            self._events[message] = total + count, first

    def notes(self) -> list[str]:
        return [
            f"{self._path}: "
            + message.replace("{n}", f"{count:,}").replace("{s}", "s" * (count != 1))
            + (f" ({'first: ' * (count > 1)}{first})" if first else "")
            for message, (count, first) in self._events.items()
        ]


def quote(text: str) -> str:
    """A user's text as it appears in a message: short, and on one line."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
