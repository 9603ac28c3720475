"""The `judder` command. It parses and prints; commands import what they need only when they run."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from judder.cli.messages import printable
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
    "status",
    "accept",
    "undo",
    "silence",
    "pull",
    "serve",
    "history",
    "configure",
    "outliers",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Learn how a healthy machine vibrates, and let an ESP32 raise the alert when that changes.",
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # importing Rich would double the time that --help takes
    )
    app.callback(invoke_without_command=True)(_before_command)
    for name in COMMANDS:
        app.command(name)(importlib.import_module(f"judder.cli.commands.{name}").command)
    return app


def _before_command(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    if version:
        from importlib import metadata

        print("judder", metadata.version("judder"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small; threads only wait for each other
    # The imports make many objects that are never garbage. Searching them takes a fifth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # a file's name may hold anything
    try:
        status = build_app()(prog_name="judder", standalone_mode=False)
        sys.stdout.flush()
    except JudderError as error:
        _refuse(str(error))
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except BrokenPipeError:
        _drop_output()
        status = 1
    except OSError as error:
        _drop_output()
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else f"stopped: {error.strerror or error}")
    except Exception as error:
        if not hasattr(error, "format_message"):  # typer's versions share no public class of usage errors
            raise
        context = getattr(error, "ctx", None)
        _refuse(f"{error.format_message().rstrip('.')} (see {context.command_path if context else 'judder'} --help)")
    sys.exit(status)


def _refuse(message: str) -> NoReturn:
    print("judder:", *map(printable, message.splitlines()), file=sys.stderr)
    sys.exit(2)


def _drop_output() -> None:
    """Give up what stdout cannot take, or Python would fail on it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
