"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from judder.errors import JudderError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option(help="How to print the rows; json is one object a line.")]
RateOption = Annotated[float | None, typer.Option(metavar="HZ", help="Samples a second, where the file does not say.")]
UnitsOption = Annotated[
    str | None, typer.Option(metavar="g|mg|m/s2|mm/s2", help="The file's units, where it does not say.")
]
CountsOption = Annotated[
    float | None, typer.Option(metavar="N", help="For raw counts, in place of --units: how many make 1 g.")
]
SeparatorOption = Annotated[
    str | None, typer.Option(metavar="CHAR|tab|space", help="What separates the cells, where that is in doubt.")
]
ColumnsOption = Annotated[
    str | None, typer.Option(metavar="X,Y,Z", help="The columns that hold the axes, by name or number.")
]
ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts, to open offline.")
]

ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `judder train`.", show_default=False)]
DetectorOption = Annotated[str, typer.Option(metavar="mahalanobis|autoencoder|hbos", help="What scores each window.")]
FeaturesOption = Annotated[str, typer.Option(metavar="spectrum|mad", help="Band energies and MAD, or MAD alone.")]
WindowOption = Annotated[
    int | None, typer.Option(metavar="N", help="Samples in a window.  [default: to suit the recordings]")
]
ModesOption = Annotated[
    int | None, typer.Option(metavar="N", help="Operating modes, such as speeds.  [default: as found]")
]
SensitivityOption = Annotated[
    float, typer.Option(metavar="S", help="Above 1 catches subtler faults, and forgives less drift.")
]
VelocityLimitsOption = Annotated[
    str | None,
    typer.Option(
        metavar="WARNING,DANGER", help="In mm/s; or an ISO 20816-3 group: 1-rigid, 1-flexible, 2-rigid or 2-flexible."
    ),
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same model.")]

RuntimeOption = Annotated[str, typer.Option(metavar="c|micropython", help="Which firmware.")]
PortOption = Annotated[
    str | None,
    typer.Option(
        "--port",  # some versions of typer would take the name from a metavar that spells it
        metavar="PORT",
        envvar="JUDDER_PORT",
        help="A serial port or pyserial URL. Found by itself when one board is plugged in.",
    ),
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead with what may be a slip, without asking.")]
NameOption = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="What the model is of, such as pump-3.  [default: from -o]")
]
DbOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The history.  [default: JUDDER_DB, or ~/.local/share/judder/history.db]"),
]
SecondsOption = Annotated[float, typer.Option(metavar="S", help="How long to record.")]
RangeOption = Annotated[
    float | None, typer.Option(metavar="G", help="The sensor's full scale. By default, as wide as the machine needs.")
]


def output(metavar: str, help: str) -> Any:
    return typer.Option("--output", "-o", metavar=metavar, help=help)


def passed_on(context: typer.Context, *kept: str, **more: Any) -> dict[str, Any]:
    """Keywords for the function that does a command's work: its options that are set, other than `kept`, and `more`."""
    given = {name: value for name, value in context.params.items() if value not in (None, ())}
    return {name: value for name, value in given.items() if name not in kept} | more


def only_with_the_laptop(context: typer.Context, *names: str) -> None:
    """Refuse any of these options that has been set beside --on-board."""
    for parameter in context.command.params:
        if parameter.name in names and context.params[parameter.name] not in (parameter.default, None, ()):
            raise JudderError(f"{parameter.opts[0]} does not go with --on-board, where the board chooses; leave it out")
