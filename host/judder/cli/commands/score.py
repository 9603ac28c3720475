from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say
from judder.files import check_report_path


def command(
    context: typer.Context,
    model: options.ModelArgument,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Recordings: files or folders.")],
    format: options.FormatOption = options.Format.TABLE,
    report: options.ReportOption = None,
    rate: options.RateOption = None,
    units: options.UnitsOption = None,
    counts_per_g: options.CountsOption = None,
    columns: options.ColumnsOption = None,
    separator: options.SeparatorOption = None,
) -> None:
    """Score recordings on the laptop, a row for each window."""
    from judder.cli.rows import print_verdicts

    check_report_path(report)
    loaded = judder.load(model)
    notes = loaded.advice
    settings = options.passed_on(context, "model", "paths", "format", "report", notes=notes)
    if report:  # written before the rows are printed, so that `| head` cannot cut it off
        from judder.reports import score_report

        scored = [(str(path), loaded.score(path, **settings)) for path in paths]
        score_report(loaded, scored, report, notes)
    batches = [scores for _, scores in scored] if report else loaded.score_batches(paths, **settings)
    print_verdicts((verdict for batch in batches for verdict in batch), format)
    for note in notes:
        say(note)
    if report:
        say(f"Saved {report}")
