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
) -> None:
    """Take back the last learn, accept or push.

    The board returns to the model from before. If it is still learning or accepting, it gives that up instead.
    """
    from judder.cli.board_progress import report_model

    report_model(judder.undo(**chosen_board(context)))
