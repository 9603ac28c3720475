"""Writing files so that a failure leaves the old one whole."""

import os
import secrets
from pathlib import Path

from judder.errors import JudderError


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content` in one step, creating its folder. Text is written as UTF-8."""
    temporary = path.parent / f".{path.name}.{secrets.token_hex(4)}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise JudderError(f"{path}: cannot be written ({error.strerror}); choose another place") from error
