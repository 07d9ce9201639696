"""The command line's entry point, and its exit statuses."""

import importlib
import os
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from saucepan.errors import RequestError, SaucepanError

UNAVAILABLE = 1
BAD_INPUT = 2

# Each is a function, or a `Typer` of subcommands, with the same name as its module in this package.
COMMANDS = (
    "serve",
    "demo",
    "replay",
    "report",
    "debate",
    "evaluate",
    "calibrate",
    "tune",
    "check-indexes",
    "labels",
)


def _version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print(f"saucepan {metadata.version('saucepan')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Running confidence, and advice to continue, stop or escalate, for multi-agent LLM debates."""


def _app(commands: Iterable[str]) -> typer.Typer:
    app = typer.Typer(callback=_options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name in commands:
        identifier = name.replace("-", "_")
        command = getattr(importlib.import_module(f"saucepan.cli.{identifier}"), identifier)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # The database, logs, labels and reports all hold users' text, so every file that a command creates is private.
    os.umask(0o077)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # Importing every command is slow, and only the help and a misspelt name need them all.
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    try:
        _app(named or COMMANDS)(prog_name="saucepan")
    except SaucepanError as error:
        from saucepan.cli.terminal import say

        say(f"saucepan: {error}")
        sys.exit(BAD_INPUT if isinstance(error, RequestError) else UNAVAILABLE)
