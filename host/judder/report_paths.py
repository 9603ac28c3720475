"""Where a page may be written. Light to import, so that a command can check before it does any work."""

from pathlib import Path

from judder.errors import JudderError
from judder.files import check_writable


def check_report_path(path: str | Path | None) -> None:
    """A slip such as `--report *.csv` must not replace a recording."""
    if path is None:
        return
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise JudderError(f"{path}: a report is a web page; give a name that ends in .html")
    check_writable(Path(path))
