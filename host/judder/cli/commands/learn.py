from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say
from judder.cli.network_options import CaOption, NodeOption, RemoteOption, chosen_board

LAPTOP_OPTIONS = (
    "output",
    "earlier",
    "range",
    "detector",
    "features",
    "window",
    "modes",
    "sensitivity",
    "velocity_limits",
    "seed",
)


def command(
    context: typer.Context,
    port: options.PortOption = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to record, or to learn on the board.")] = 300,
    on_board: Annotated[
        bool, typer.Option("--on-board", help="Tell the board to learn by itself, and return at once.")
    ] = False,
    mqtt: RemoteOption = None,
    node: NodeOption = None,
    ca: CaOption = None,
    name: options.NameOption = None,
    yes: options.YesOption = False,
    output: Annotated[
        Path | None,
        options.output(
            "MODEL", "A .judder file to save, or a folder for it. The recording goes beside it.  [default: a new name]"
        ),
    ] = None,
    earlier: Annotated[
        list[Path] | None, typer.Option("--with", metavar="PATH", help="An earlier healthy recording to train on too.")
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="Samples a second.  [default: the old model's, or the sensor's usual]"),
    ] = None,
    range: options.RangeOption = None,
    detector: options.DetectorOption = "mahalanobis",
    features: options.FeaturesOption = "spectrum",
    window: options.WindowOption = None,
    modes: options.ModesOption = None,
    sensitivity: options.SensitivityOption = 1.0,
    velocity_limits: options.VelocityLimitsOption = None,
    seed: options.SeedOption = 0,
) -> None:
    """Record a healthy machine, and give the board a model of it."""
    from judder.cli.board_progress import confirmation, progress_bar, report_model, stop_on_interrupt
    from judder.cli.training_summary import print_summary

    confirm = confirmation(yes)
    if on_board or (mqtt, node, ca) != (None, None, None):
        options.only_with_the_laptop(context, *LAPTOP_OPTIONS)
        health = judder.learn_on_board(
            **chosen_board(context), seconds=seconds, name=name, rate=rate, confirm=confirm, tell=say
        )
        say(f"{health.source} is learning; keep the machine running well. `judder status` shows how far it is.")
        return
    with stop_on_interrupt() as stop, progress_bar("Learning; keep the machine running well") as progress:
        learned = judder.learn(
            **options.passed_on(context, "on_board", "yes"), confirm=confirm, tell=say, progress=progress, stop=stop
        )
    if learned is None:
        raise typer.Exit(130)
    print_summary(learned.model)
    report_model(learned.health)
