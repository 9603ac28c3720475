import importlib.util
import time
from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.board_options import PortOption, RangeOption, SecondsOption
from judder.cli.messages import say
from judder.errors import JudderError


def command(
    port: PortOption = None,
    seconds: SecondsOption = 300,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="MODEL",
            help="A .judder file to save, or a folder for it. The recording goes beside it.  [default: a new name]",
        ),
    ] = None,
    earlier: Annotated[
        list[Path] | None, typer.Option("--with", metavar="PATH", help="An earlier healthy recording to train on too.")
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option("--rate", metavar="HZ", help="Samples a second, up to 1000.  [default: the old model's, or 400]"),
    ] = None,
    range: RangeOption = None,
    detector: options.DetectorOption = "mahalanobis",
    features: options.FeaturesOption = "spectrum",
    window: options.WindowOption = None,
    modes: options.ModesOption = None,
    sensitivity: options.SensitivityOption = 1.0,
    seed: options.SeedOption = 0,
) -> None:
    """Record a healthy machine, train on it, and give the board the model."""
    from judder.board.link import Link
    from judder.board.pushing import push
    from judder.board.recording import record_firmware
    from judder.board.recording_files import unused_path
    from judder.board.recording_job import RecordingJob
    from judder.cli.board_progress import progress_bar, report_push, report_recording, stop_on_interrupt
    from judder.cli.training_summary import print_summary, stage_reporter
    from judder.model_file import check_model_path
    from judder.reading import read_all
    from judder.training.trainer import check_options
    from judder_export.image import WINDOW_MAX

    # Whatever can be refused is refused before the minutes of recording.
    check_options(detector, features, window, modes, sensitivity, seed)
    if window and window > WINDOW_MAX:
        raise JudderError(f"cannot use --window {window}: a board holds {WINDOW_MAX} samples at most")
    if detector == "autoencoder" and not importlib.util.find_spec("tensorflow"):
        raise JudderError("training an autoencoder needs TensorFlow; run `pip install 'judder[autoencoder]'`")
    others = read_all(earlier or [], rate=rate)
    if output is None or output.suffix != ".judder":
        output = unused_path((output or Path()) / time.strftime("learned-%Y%m%d-%H%M%S.judder"))
    check_model_path(output)
    folder = unused_path(output.with_name(f"{output.stem}-recording"))
    rate = others[0].rate if others else rate

    with Link(port) as link:
        health = link.health()
        with stop_on_interrupt() as stop, progress_bar("Recording; keep the machine running well") as progress:
            job = RecordingJob(folder, seconds, rate, range, progress=progress, stop=stop)
            recorded = record_firmware(link, job, health)
        report_recording(recorded)
        if stop.is_set():
            say(f"Stopped; the board is as it was. To use this much: judder train {folder}, then judder push.")
            raise typer.Exit(130)
        model = judder.train(
            [folder, *others],
            detector=detector,
            features=features,
            window=window,
            modes=modes,
            sensitivity=sensitivity,
            seed=seed,
            progress=stage_reporter(),
        )
        model.save(output)
        print_summary(model)
        say(f"Saved {output}")
        with progress_bar("Pushing") as progress:
            health = push(link, model.image(), progress)
    report_push(health)
