from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say
from judder.errors import JudderError


def command(
    output: Annotated[Path, options.output("PATH", "The folder to write into; with --arduino, the ZIP to write.")],
    model: Annotated[Path | None, typer.Argument(metavar="MODEL", help="A file from `judder train`.")] = None,
    arduino: Annotated[
        bool, typer.Option("--arduino", help="Write a library for the Arduino IDE, with MODEL in it if one is given.")
    ] = False,
) -> None:
    """Write a model as C headers, or write the Arduino library.

    Beside the headers go the model image and, for an autoencoder, a .tflite.
    """
    if arduino:
        paths = [judder.export_arduino(model, output)]
    elif model:
        paths = judder.export(model, output)
    else:
        raise JudderError("no model: name one, or add --arduino for the library alone")
    for path in paths:
        say(f"Wrote {path} ({path.stat().st_size:,} bytes)")
