from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Healthy recordings: files or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to save it.")] = Path(
        "model.judder"
    ),
    faulty: Annotated[
        list[Path] | None, typer.Option("--faulty", metavar="PATH", help="A faulty recording, only to evaluate on.")
    ] = None,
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
    from judder.cli.training_summary import print_summary, stage_reporter

    model = judder.train(
        paths,
        faulty=faulty or (),
        detector=detector,
        features=features,
        window=window,
        modes=modes,
        sensitivity=sensitivity,
        seed=seed,
        rate=rate,
        units=units,
        columns=columns,
        progress=stage_reporter(),
    )
    model.save(output)
    print_summary(model)
    say(f"Saved {output}")
