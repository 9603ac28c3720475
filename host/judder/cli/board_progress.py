"""Showing the progress of work on a board, and ending a recording on Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import typer
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from judder.board.events import Health
from judder.cli.messages import printable, say
from judder.commands import Confirm

_bars: list[Progress] = []  # that are being drawn, and must make way for a question


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done."""
    with _drawn(TextColumn(title, markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()) as update:
        yield lambda share: update(completed=share)


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Gives a function that takes a line to show beside it."""
    with _drawn(SpinnerColumn(), TextColumn("{task.description}", style="dim", markup=False)) as update:
        yield lambda line: update(description=printable(line)[:70])


@contextmanager
def _drawn(*columns: ProgressColumn) -> Iterator[Callable[..., None]]:
    """Draws only on a terminal."""
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, disable=not console.is_interactive) as bar:
        _bars.append(bar)
        try:
            yield partial(bar.update, bar.add_task("", total=1))
        finally:
            _bars.remove(bar)


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """Gives a flag that Ctrl-C or SIGTERM sets, so that neither lands in the middle of a write. A second does."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    handlers = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def confirmation(yes: bool) -> Confirm:
    """Asks on a terminal. Elsewhere only --yes confirms."""

    def ask(reason: str) -> bool:
        with ExitStack() as restart:
            for bar in _bars:
                bar.stop()
                restart.callback(bar.start)
            if not typer.confirm(f"{printable(reason)}. Go ahead?", err=True):
                raise typer.Abort
        return True

    return yes or (sys.stdin.isatty() and ask)


def report_model(health: Health) -> None:
    after = f", but cannot use it yet: {health.trouble}" if health.trouble else ". `judder monitor` shows its verdicts."
    if health.model == "none":
        say(f"{health.source} has no model.")
    else:
        say(f"{health.source} now has model {health.model_described}{after}")
