from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judder.cli.board_options import PortOption, Runtime, RuntimeOption
from judder.cli.messages import printable, say

if TYPE_CHECKING:
    from judder.board.flashing import Flashed


def command(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A model to build in. Without one, learn or push later.")
    ] = None,
    port: PortOption = None,
    board: Annotated[
        str | None,
        typer.Option(metavar="esp32dev|featheresp32|esp32s3|esp32c3", help="By default, found from the chip."),
    ] = None,
    runtime: RuntimeOption = Runtime.C,
    sda: Annotated[int | None, typer.Option(min=0, max=48, metavar="GPIO", help="The sensor's SDA pin.")] = None,
    scl: Annotated[int | None, typer.Option(min=0, max=48, metavar="GPIO", help="The sensor's SCL pin.")] = None,
    buzzer: Annotated[int | None, typer.Option(min=-1, max=48, metavar="GPIO", help="-1 for none.")] = None,
    led: Annotated[int | None, typer.Option(min=-1, max=48, metavar="GPIO", help="-1 for none.")] = None,
) -> None:
    """Build the firmware and upload it to a board."""
    given = {"sda": sda, "scl": scl, "buzzer": buzzer, "led": led}
    pins = {name: pin for name, pin in given.items() if pin is not None}
    flashed = {Runtime.C: _flash_c, Runtime.MICROPYTHON: _flash_micropython}[runtime](model, port, board, pins)
    health = flashed.health
    if health is None:
        say(f"Uploaded, but {flashed.port} has not answered yet. Press its reset button, then run `judder monitor`.")
    elif health.state == "no-model" and health.health == "ok":
        say(f"The {flashed.board} runs judder and has found its {health.sensor}. Next: judder learn --seconds 300")
    elif health.trouble:
        say(f"The {flashed.board} runs judder, but reports: {health.trouble}")
    else:
        say(f"The {flashed.board} runs judder, with its {health.sensor} and model {health.model}. Next: judder monitor")


def _flash_c(model: Path | None, port: str | None, board: str | None, pins: dict[str, int]) -> "Flashed":
    from rich.console import Console
    from rich.text import Text

    import judder
    from judder.board.flashing import flash

    header = judder.load(model).header() if model else None
    with Console(stderr=True).status("") as status:

        def show(line: str) -> None:
            status.update(Text(printable(line)[:70], style="dim"))

        def stage(sentence: str) -> None:
            say(sentence)
            show("")

        return flash(header, port=port, board=board, pins=pins, stage=stage, progress=show)


def _flash_micropython(model: Path | None, port: str | None, board: str | None, pins: dict[str, int]) -> "Flashed":
    import judder
    from judder.board.micropython import flash

    return flash(judder.load(model).image() if model else None, port=port, board=board, pins=pins, stage=say)
