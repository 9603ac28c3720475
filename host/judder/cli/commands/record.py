from pathlib import Path
from typing import Annotated

import typer

from judder.cli.board_options import PortOption, RangeOption, SecondsOption
from judder.cli.messages import say
from judder.cli.network_options import URL_HELP, CaOption, NodesOption, broker_at, require
from judder.errors import JudderError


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
    mqtt: Annotated[
        str | None,
        typer.Option(metavar="URL", help=f"Record the nodes that publish raw samples to a broker: {URL_HELP}"),
    ] = None,
    nodes: NodesOption = None,
    ca: CaOption = None,
) -> None:
    """Record raw samples from a board, as CSV.

    It reads judder's firmware, or any sketch that prints one line of numbers a sample. Ctrl-C stops it early and keeps
    what has arrived. If --mqtt finds several nodes, each gets a folder in DIR.
    """
    import time

    from judder.board.link import Link
    from judder.board.recording import record
    from judder.board.recording_files import unused_path
    from judder.board.recording_job import RecordingJob
    from judder.cli.board_progress import CHECK_CABLE, progress_bar, report_recording, stop_on_interrupt

    require("--mqtt", mqtt, node=nodes, ca=ca)
    if mqtt is not None and any(option is not None for option in (rate, range, units, columns)):
        raise JudderError("--mqtt takes what the nodes publish; set their --rate and --range with `judder configure`")
    broker = None if mqtt is None else broker_at(mqtt, ca)
    folder = output or unused_path(Path(time.strftime("recording-%Y%m%d-%H%M%S")))
    with stop_on_interrupt() as stop, progress_bar("Recording") as progress:
        job = RecordingJob(folder, seconds, rate, range, units, columns, progress, stop)
        if broker:
            from judder.network.recording import record_nodes

            recordings = list(record_nodes(broker, job, nodes or ()).values())
        else:
            with Link(port, baud) as link:
                recordings = [record(link, job)]
    *others, last = sorted(recordings, key=lambda recorded: bool(recorded.cut_short))
    remedy = "check its power and Wi-Fi, and `judder configure --raw`" if broker else CHECK_CABLE
    for recorded in others:
        try:
            report_recording(recorded, remedy)
        except JudderError as error:
            say(str(error))
    report_recording(last, remedy)
