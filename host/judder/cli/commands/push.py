from pathlib import Path
from typing import Annotated

import typer

from judder.cli.board_options import PortOption


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `judder train` or `judder learn`.")],
    port: PortOption = None,
) -> None:
    """Give a board a new model, with no rebuild."""
    import judder
    from judder.board.link import Link
    from judder.board.pushing import push
    from judder.cli.board_progress import progress_bar, report_push

    image = judder.load(model).image()
    with Link(port) as link, progress_bar("Pushing") as progress:
        health = push(link, image, progress)
    report_push(health)
