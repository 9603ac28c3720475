"""The `judder` command. It parses and prints; commands import what they need only when they run."""

import importlib
import importlib.util
import os
import sys

import typer

from judder.errors import JudderError

COMMANDS = (
    "demo",
    "info",
    "explore",
    "train",
    "score",
    "export",
    "simulate",
    "flash",
    "record",
    "push",
    "learn",
    "monitor",
    "configure",
    "outliers",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Learn how a healthy machine vibrates, and let an ESP32 raise the alert when that changes.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # importing Rich would double the time that --help takes
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        if importlib.util.find_spec(f"judder.cli.commands.{name}"):
            app.command(name)(importlib.import_module(f"judder.cli.commands.{name}").command)
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small; threads only wait for each other
    try:
        build_app()(prog_name="judder")
    except JudderError as error:
        print("judder:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
