"""Counting what the reader had to work around, so that ten thousand files make one line and not ten thousand."""


class Tally:
    """Counts of events. In a message, `{n}` stands for the count and `{s}` for the plural's s."""

    def __init__(self) -> None:
        self._events: dict[str, tuple[int, str]] = {}

    def add(self, message: str, count: int = 1, first: str = "") -> None:
        """Count an event; `first` says where it happened, and is kept from the first call only."""
        if count:
            total, first = self._events.get(message, (0, first))
            self._events[message] = total + count, first

    def notes(self, path: str) -> list[str]:
        return [
            f"{path}: "
            + message.replace("{n}", f"{count:,}").replace("{s}", "s" * (count != 1))
            + (f" ({'first: ' * (count > 1)}{first})" if first else "")
            for message, (count, first) in self._events.items()
        ]


def quote(text: str) -> str:
    """A user's text as it appears in a message: short, and on one line."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
