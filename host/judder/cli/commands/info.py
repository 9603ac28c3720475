from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import print_facts, say

if TYPE_CHECKING:
    from judder.commands.info import ModelSummary
    from judder.reading import Summary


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

    from judder.commands.info import ModelSummary

    summary = judder.info(path, **options.passed_on(context, "path", "format"))
    if not isinstance(summary, ModelSummary):
        for note in summary.notes:
            say(note)
    if format == InfoFormat.JSON:
        print(json.dumps(asdict(summary)))
    elif isinstance(summary, ModelSummary):
        _print_model(summary)
    else:
        _print_recording(summary)


def _print_model(model: "ModelSummary") -> None:
    from judder.about import ORIGINS

    print_facts(name=model.name or "none", id=model.id, date=model.date or "unknown")
    print_facts(origin=ORIGINS.get(model.origin, "unknown"), board=model.board, rate=f"{model.rate:g} Hz")
    print_facts(window=f"{model.window} samples", detector=model.detector, features=model.features)
    if model.velocity_limits:
        print_facts(limits="warning at {:.3g} mm/s, danger at {:.3g}".format(*model.velocity_limits))
    print_facts(**{f"mode {number}": state for number, state in enumerate(model.states, 1)})


def _print_recording(recording: "Summary") -> None:
    print_facts(
        rate=f"{recording.rate:g} Hz",
        units=recording.units,
        axes=" ".join(recording.axes),
        samples=f"{recording.samples} ({recording.samples / recording.rate:.1f} s)",
        first=" ".join(f"{value:.4f}" for value in recording.first) + " g",
        segments=recording.segments,
    )
