import typer

import judder
from judder.cli import options
from judder.cli.messages import print_facts
from judder.cli.network_options import CaOption, NodeOption, RemoteOption, chosen_board


def command(
    context: typer.Context,
    port: options.PortOption = None,
    mqtt: RemoteOption = None,
    node: NodeOption = None,
    ca: CaOption = None,
) -> None:
    """Show a board's state, sensor and model, and any alert."""
    health = judder.status(**chosen_board(context))
    busy = health.state in ("learning", "accepting")
    alert = ", ".join(filter(None, ["yes", health.level, "silenced" if health.silenced else ""]))
    print_facts(
        board=f"{health.board} {health.name}".strip(),
        state=f"{health.state}, {health.progress}% done" if busy else health.state,
        reason=health.reason,
        sensor=f"{health.sensor} at {health.rate:.1f} Hz, {health.health}",
        model=health.model_described,
        machine=health.machine,
        alert=alert if health.alert else "no",
        cause=health.cause,
    )
