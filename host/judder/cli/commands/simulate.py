import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import typer

from judder.cli import options
from judder.cli.messages import say
from judder.errors import JudderError


def command(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(metavar="MODEL", help="A file from `judder train`.")] = None,
    replay: Annotated[
        list[str] | None, typer.Option(metavar="PATH...", help="Recordings that the sensor replays: files or folders.")
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Print a port, and loop the replay there until Ctrl-C.")
    ] = False,
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="With --serve: times real time. [default: 1]")
    ] = None,
    control: Annotated[
        bool, typer.Option("--control", help="With --serve: obey lines such as `fault unplugged` on stdin.")
    ] = False,
    socket: Annotated[
        bool, typer.Option("--socket", help="With --serve: a loopback socket instead of a pty, as on Windows.")
    ] = False,
    sensor: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Such as msa301, mpu6050, adxl345-spi, iis3dwb or generic. By default, one that loses nothing.",
        ),
    ] = None,
    runtime: options.RuntimeOption = "c",
    format: options.FormatOption = options.Format.TABLE,
    rate: options.RateOption = None,
    units: options.UnitsOption = None,
    counts_per_g: options.CountsOption = None,
    columns: options.ColumnsOption = None,
    separator: options.SeparatorOption = None,
) -> None:
    """Run the firmware on this computer, as a virtual board.

    Its emulated sensor replays recordings.
    """
    model, paths = _model_and_paths(words or [], replay or [])
    if not serve and (speed is not None or control or socket):
        raise JudderError("--speed, --control and --socket are for a served port; add --serve")
    if not serve and model is None:
        raise JudderError("no model: name one before --replay, or add --serve for a board with none")

    from judder import virtual
    from judder.cli.rows import print_verdicts

    notes: list[str] = []
    settings = options.passed_on(context, "words", "replay", "serve", "control", "socket", "runtime", "format")
    settings |= {"notes": notes, "command": virtual.firmware(runtime, say)}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0 if serve else 143))  # so that temporary files are removed
    if model and not serve:
        print_verdicts(virtual.simulate(model, paths, **settings), format)
        for note in notes:
            say(note)
        return
    with suppress(KeyboardInterrupt), virtual.serve(model, paths, socket=socket, **settings) as board:
        print(board.port, flush=True)
        say("\n".join([*notes, f"Serving until Ctrl-C. Try: judder monitor --port {board.port}"]))
        if control:
            _obey_stdin(board.control)
        board.wait()


def _model_and_paths(words: list[str], replay: list[str]) -> tuple[str | None, list[str]]:
    """An option takes one value, so the further paths of `--replay A B C` arrive as arguments, beside MODEL."""
    if not replay:
        raise JudderError("nothing to replay: add --replay PATH")
    first = next((place for place, word in enumerate(sys.argv) if word.partition("=")[0] == "--replay"), None)
    models = [word for word in words[:1] if word in sys.argv[:first]] or [w for w in words if w.endswith(".judder")]
    if models:
        words.remove(models[0])
    if words and len(replay) > 1:
        raise JudderError("the order of the recordings is unclear; give --replay once, or before each path")
    return models[0] if models else None, replay + words


def _obey_stdin(control: Callable[[str], object]) -> None:
    for line in filter(None, map(str.strip, sys.stdin)):
        try:
            control(line)
        except JudderError as error:
            say(str(error))
            print("error", flush=True)
        else:
            print("ok", flush=True)
