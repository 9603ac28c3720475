"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows; json is one object a line.")]
RateOption = Annotated[
    float | None, typer.Option("--rate", metavar="HZ", help="Samples a second, where the file does not say.")
]
UnitsOption = Annotated[
    str | None, typer.Option("--units", metavar="g|mg|m/s2|mm/s2", help="The file's units, where it does not say.")
]
ColumnsOption = Annotated[
    str | None, typer.Option("--columns", metavar="X,Y,Z", help="The columns that hold the axes, by name or number.")
]
