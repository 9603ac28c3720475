import typer

import judder
from judder.cli import options
from judder.cli.network_options import CaOption, NodeOption, RemoteOption, chosen_board


def command(
    context: typer.Context,
    port: options.PortOption = None,
    mqtt: RemoteOption = None,
    node: NodeOption = None,
    ca: CaOption = None,
    yes: options.YesOption = False,
) -> None:
    """Tell the board that the machine's present state is normal.

    The board adds that state to its model, which clears the alert. It takes up to two minutes.
    """
    from judder.cli.board_progress import confirmation, progress_bar, report_model

    with progress_bar("Accepting; keep the machine as it is") as progress:
        health = judder.accept(**chosen_board(context), confirm=confirmation(yes), progress=progress)
    report_model(health)
