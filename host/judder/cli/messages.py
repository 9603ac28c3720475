"""Progress and messages, which go to stderr so that stdout holds only data."""

import sys


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
