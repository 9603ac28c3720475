from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `judder train` or `judder learn`.")],
    port: options.PortOption = None,
    yes: options.YesOption = False,
) -> None:
    """Give a board a new model, with no rebuild."""
    from judder.cli.board_progress import confirmation, progress_bar, report_model

    with progress_bar("Pushing") as progress:
        health = judder.push(model, port, confirm=confirmation(yes), tell=say, progress=progress)
    report_model(health)
