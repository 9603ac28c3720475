"""The one error that judder raises for bad input."""


class JudderError(Exception):
    """Bad input. The message is one line that names the file, the cause and the remedy."""
