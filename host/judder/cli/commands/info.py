from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import print_facts, say


class InfoFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


def command(
    context: typer.Context,
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A recording, as a file or a folder of files; or a model.")
    ],
    rate: options.RateOption = None,
    units: options.UnitsOption = None,
    counts_per_g: options.CountsOption = None,
    columns: options.ColumnsOption = None,
    separator: options.SeparatorOption = None,
    format: Annotated[InfoFormat, typer.Option(help="How to print it.")] = InfoFormat.TABLE,
) -> None:
    """Describe a recording or a model, as judder understands it."""
    import json
    from dataclasses import asdict

    from judder.about import ORIGINS
    from judder.commands.info import ModelSummary

    summary = judder.info(path, **options.passed_on(context, "path", "format"))
    for note in () if isinstance(summary, ModelSummary) else summary.notes:
        say(note)
    if format == InfoFormat.JSON:
        print(json.dumps(asdict(summary)))
        return
    if isinstance(summary, ModelSummary):
        print_facts(name=summary.name or "none", id=summary.id, date=summary.date or "unknown")
        print_facts(origin=ORIGINS.get(summary.origin, "unknown"), board=summary.board, rate=f"{summary.rate:g} Hz")
        print_facts(window=f"{summary.window} samples", detector=summary.detector, features=summary.features)
        if summary.velocity_limits:
            print_facts(limits="warning at {:.3g} mm/s, danger at {:.3g}".format(*summary.velocity_limits))
        print_facts(**{f"mode {number}": state for number, state in enumerate(summary.states, 1)})
        return
    print(f"rate      {summary.rate:g} Hz")
    print(f"units     {summary.units}")
    print(f"axes      {' '.join(summary.axes)}")
    print(f"samples   {summary.samples} ({summary.samples / summary.rate:.1f} s)")
    print(f"first     {' '.join(f'{value:.4f}' for value in summary.first)} g")
    print(f"segments  {summary.segments}")
