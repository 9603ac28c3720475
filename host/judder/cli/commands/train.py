import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.about import name_from
from judder.cli import options
from judder.cli.messages import say
from judder.errors import JudderError
from judder.files import check_report_path

LAPTOP_OPTIONS = (
    "faulty",
    "report",
    "compare",
    "detector",
    "features",
    "modes",
    "sensitivity",
    "velocity_limits",
    "seed",
)


def command(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Healthy recordings: files or folders.")],
    output: Annotated[Path, options.output("MODEL", "Where to save it.")] = Path("model.judder"),
    faulty: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="A faulty recording, only to evaluate on.")
    ] = None,
    report: options.ReportOption = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Fit all three detectors and set them side by side; save --detector's.")
    ] = False,
    on_board: Annotated[
        bool, typer.Option("--on-board", help="Use the board's own learner, on the virtual board.")
    ] = False,
    name: options.NameOption = None,
    detector: options.DetectorOption = "mahalanobis",
    features: options.FeaturesOption = "spectrum",
    window: options.WindowOption = None,
    modes: options.ModesOption = None,
    sensitivity: options.SensitivityOption = 1.0,
    velocity_limits: options.VelocityLimitsOption = None,
    seed: options.SeedOption = 0,
    rate: options.RateOption = None,
    units: options.UnitsOption = None,
    counts_per_g: options.CountsOption = None,
    columns: options.ColumnsOption = None,
    separator: options.SeparatorOption = None,
) -> None:
    """Learn a model from recordings of a healthy machine."""
    from judder import comparing
    from judder.cli.training_summary import print_summary, stage_reporter
    from judder.model_file import check_model_path
    from judder.states import describe_states

    _check_word_order(paths)
    check_model_path(output)
    if name is None:
        context.params["name"] = "" if output.stem == "model" else name_from(output.stem)
    if on_board:
        options.only_with_the_laptop(context, *LAPTOP_OPTIONS)
        settings = options.passed_on(context, "paths", "output", "on_board", *LAPTOP_OPTIONS)
        model = judder.train_on_board(paths, **settings, tell=say)
        model.save(output)
        print(*describe_states(model.arrays), sep="\n")
        say(f"Saved {output}")
        return
    check_report_path(report)
    if report and os.path.realpath(report) == os.path.realpath(output):
        raise JudderError(f"{report}: is named for both the model and the report; give -o another name")
    settings = options.passed_on(context, "paths", "output", "report", "compare", "on_board", progress=stage_reporter())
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


def _check_word_order(healthy: list[Path]) -> None:
    """A second path after --faulty would be parsed as a healthy one."""
    words = [part for word in sys.argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for option, following in zip(words, words[2:], strict=False):
        if option == "--faulty" and len(healthy) > 1 and Path(following) in healthy:  # as from --faulty bad/*.csv
            raise JudderError(
                f"{following}: follows --faulty, which takes one PATH, and would be learned as healthy;"
                " put the healthy paths first, and give --faulty before each faulty one"
            )
