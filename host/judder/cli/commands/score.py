from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say


def command(
    model: options.ModelArgument,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Recordings: files or folders.")],
    format: options.FormatOption = options.Format.TABLE,
    rate: options.RateOption = None,
    units: options.UnitsOption = None,
    columns: options.ColumnsOption = None,
) -> None:
    """Score recordings on the laptop, a row for each window."""
    from judder.cli.rows import print_verdicts

    loaded = judder.load(model)
    notes: list[str] = []
    batches = (
        batch
        for path in paths
        for batch in loaded.score_batches(path, rate=rate, units=units, columns=columns, notes=notes)
    )
    print_verdicts((verdict for batch in batches for verdict in batch), format)
    for note in notes:
        say(note)
