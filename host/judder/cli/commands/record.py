from pathlib import Path
from typing import Annotated

import typer

from judder.cli.board_options import PortOption, RangeOption, SecondsOption


def command(
    port: PortOption = None,
    seconds: SecondsOption = 60,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="The folder to add files to. By default, a new one."),
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(
            "--rate",
            metavar="HZ",
            help="Samples a second, up to 1000; by default the model's, or 400. For a sketch, the rate it prints at.",
        ),
    ] = None,
    range: RangeOption = None,
    units: Annotated[
        str | None, typer.Option(metavar="g|mg|m/s2|mm/s2", help="A sketch's units, where gravity does not show them.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="1,2,3", help="Which of a sketch's numbers are x, y and z.")
    ] = None,
    baud: Annotated[int, typer.Option(min=1, metavar="N", help="A sketch's baud rate.")] = 115200,
) -> None:
    """Record raw samples from a board, as CSV.

    It reads judder's firmware, or any sketch that prints one line of numbers a sample. Ctrl-C stops it early and keeps
    what has arrived.
    """
    import time

    from judder.board.link import Link
    from judder.board.recording import record
    from judder.board.recording_files import unused_path
    from judder.board.recording_job import RecordingJob
    from judder.cli.board_progress import progress_bar, report_recording, stop_on_interrupt

    folder = output or unused_path(Path(time.strftime("recording-%Y%m%d-%H%M%S")))
    with stop_on_interrupt() as stop, progress_bar("Recording") as progress:
        job = RecordingJob(folder, seconds, rate, range, units, columns, progress, stop)
        with Link(port, baud) as link:
            recorded = record(link, job)
    report_recording(recorded)
