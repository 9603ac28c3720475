from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judder.cli.messages import say
from judder.cli.options import Format
from judder.verdicts import Verdict

if TYPE_CHECKING:
    from judder.board.events import Event


def command(
    ports: Annotated[
        list[str] | None,
        typer.Option(
            "--port",
            metavar="PORT",
            envvar="JUDDER_PORT",
            help="A serial port or pyserial URL; repeat it for more boards. Found by itself when one is plugged in.",
        ),
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after N windows.")] = None,
    format: Annotated[
        Format | None, typer.Option(help="Print a row for each window, as a pipe gets, instead of the live view.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also append each verdict and notice to this CSV file.")
    ] = None,
) -> None:
    """Show live verdicts from one board or several. Ctrl-C stops it."""
    import os
    import signal
    import sys
    from contextlib import closing, suppress

    from judder.board.fleet import Fleet
    from judder.board.log import logged
    from judder.board.sources import SerialSource, merge
    from judder.cli.rows import print_verdicts

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the terminal is put back
    sources = [SerialSource(port) for port in dict.fromkeys(ports or [""])]
    fleet = Fleet(source.name for source in sources)
    with suppress(KeyboardInterrupt), closing(merge(sources)) as heard:
        events = fleet.follow(_first(heard, count))
        if log:
            events = logged(events, log)
        if format is None and sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
            from judder.cli.live_view import show_live

            show_live(fleet, events)
        else:
            print_verdicts(_saying_notices(events), format or Format.TABLE, live=True)


def _first(events: Iterable["Event"], verdicts: int | None) -> Iterator["Event"]:
    seen = 0
    for event in events:
        yield event
        seen += isinstance(event, Verdict)
        if seen == verdicts:
            return


def _saying_notices(events: Iterable["Event"]) -> Iterator[Verdict]:
    from judder.board.events import Notice

    for event in events:
        if isinstance(event, Verdict):
            yield event
        elif isinstance(event, Notice):
            say(f"{event.source}: {event.text}")
