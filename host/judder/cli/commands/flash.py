from pathlib import Path
from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import say


def command(
    context: typer.Context,
    model: Annotated[
        Path | None, typer.Argument(metavar="MODEL", help="A model to build in. Without one, the board keeps its own.")
    ] = None,
    port: options.PortOption = None,
    board: Annotated[
        str | None,
        typer.Option(metavar="esp32dev|featheresp32|esp32s3|esp32c3", help="By default, found from the chip."),
    ] = None,
    runtime: options.RuntimeOption = "c",
    sda: Annotated[int | None, typer.Option(metavar="GPIO", help="The sensor's SDA pin, 0 to 48.")] = None,
    scl: Annotated[int | None, typer.Option(metavar="GPIO", help="The sensor's SCL pin, 0 to 48.")] = None,
    sck: Annotated[int | None, typer.Option(metavar="GPIO", help="SPI's clock pin.")] = None,
    mosi: Annotated[int | None, typer.Option(metavar="GPIO", help="SPI's pin to the sensor's SDI.")] = None,
    miso: Annotated[int | None, typer.Option(metavar="GPIO", help="SPI's pin from the sensor's SDO.")] = None,
    cs: Annotated[int | None, typer.Option(metavar="GPIO", help="SPI's chip select pin; -1 for no SPI.")] = None,
    buzzer: Annotated[int | None, typer.Option(metavar="GPIO", help="The buzzer's pin; -1 for none.")] = None,
    led: Annotated[int | None, typer.Option(metavar="GPIO", help="The LED's pin; -1 for none.")] = None,
    yes: options.YesOption = False,
) -> None:
    """Build the firmware and upload it to a board."""
    from judder.cli.board_progress import confirmation, spinner

    with spinner() as show:
        show("Asking the board what it runs now")

        def tell(sentence: str) -> None:
            say(sentence)
            show("")

        flashed = judder.flash(**options.passed_on(context, "yes"), confirm=confirmation(yes), tell=tell, output=show)
    health = flashed.health
    if health is None:
        say(f"Uploaded, but {flashed.port} has not answered yet. Press its reset button, then run `judder monitor`.")
    elif health.state == "no-model" and health.health == "ok":
        say(f"The {flashed.board} runs judder and has found its {health.sensor}. Next: judder learn --seconds 300")
    elif health.trouble:
        say(f"The {flashed.board} runs judder, but reports: {health.trouble}")
    else:
        say(f"The {flashed.board} runs judder, with its {health.sensor} and model {health.model}. Next: judder monitor")
