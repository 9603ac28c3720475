from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say


def command(
    output: Annotated[Path, options.output("MODEL", "Where to save it.")] = Path("model.judder"),
    port: options.PortOption = None,
    previous: Annotated[
        bool, typer.Option("--previous", help="The model that was last replaced or undone, instead.")
    ] = False,
) -> None:
    """Save the board's model as a model file."""
    from judder.cli.board_progress import progress_bar

    with progress_bar("Pulling") as progress:
        model = judder.pull(output, port, previous=previous, tell=say, progress=progress)
    say(f"Saved model {model.described} as {output}")
