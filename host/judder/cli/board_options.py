"""Options of the commands that talk to a board."""

from enum import StrEnum
from typing import Annotated

import typer


class Runtime(StrEnum):
    C = "c"
    MICROPYTHON = "micropython"


RuntimeOption = Annotated[Runtime, typer.Option(help="Which firmware.")]
PortOption = Annotated[
    str | None,
    typer.Option(
        "--port",
        metavar="PORT",
        envvar="JUDDER_PORT",
        help="A serial port or pyserial URL. Found by itself when one board is plugged in.",
    ),
]
SecondsOption = Annotated[float, typer.Option("--seconds", metavar="S", help="How long to record.")]
RangeOption = Annotated[
    float | None,
    typer.Option("--range", metavar="G", help="The sensor's full scale. By default, as wide as the machine needs."),
]
