from pathlib import Path
from typing import Annotated, Any

import typer

import judder
from judder.cli import options
from judder.cli.messages import say
from judder.cli.report_options import ReportOption
from judder.report_paths import check_report_path


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Healthy recordings: files or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to save it.")] = Path(
        "model.judder"
    ),
    faulty: Annotated[
        list[Path] | None, typer.Option("--faulty", metavar="PATH", help="A faulty recording, only to evaluate on.")
    ] = None,
    report: ReportOption = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Fit all three detectors and set them side by side; save --detector's.")
    ] = False,
    detector: options.DetectorOption = "mahalanobis",
    features: options.FeaturesOption = "spectrum",
    window: options.WindowOption = None,
    modes: options.ModesOption = None,
    sensitivity: options.SensitivityOption = 1.0,
    seed: options.SeedOption = 0,
    rate: options.RateOption = None,
    units: options.UnitsOption = None,
    columns: options.ColumnsOption = None,
) -> None:
    """Learn a model from recordings of a healthy machine."""
    from judder import comparing
    from judder.cli.training_summary import print_summary, stage_reporter

    check_report_path(report)
    settings: dict[str, Any] = {
        "faulty": faulty or (),
        "detector": detector,
        "features": features,
        "window": window,
        "modes": modes,
        "sensitivity": sensitivity,
        "seed": seed,
        "rate": rate,
        "units": units,
        "columns": columns,
        "progress": stage_reporter(),
    }
    comparison = comparing.compare(paths, **settings) if compare else None
    model = comparison.chosen if comparison else judder.train(paths, **settings)
    model.save(output)
    if report:
        from judder.reports import training_report

        training_report(comparison or model, report)
    print_summary(model)
    if comparison:
        from judder.cli.text_tables import print_table
        from judder.reports.comparison import comparison_table

        print()
        print_table(comparison_table(comparison))
    say(f"Saved {output}" + (f" and {report}" if report else ""))
