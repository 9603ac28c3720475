"""The option that asks a command for a page."""

from pathlib import Path
from typing import Annotated

import typer

ReportOption = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Also write a page with charts, to open offline.")
]
