"""The command line's entry point, and its exit statuses."""

import sys
from importlib import metadata
from typing import Annotated

import typer

from saucepan.cli import calibrate, check_indexes, debate, demo, evaluate, labels, replay, serve, tune
from saucepan.cli.terminal import say
from saucepan.errors import RequestError, SaucepanError

UNAVAILABLE = 1
BAD_INPUT = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    serve.serve,
    demo.demo,
    replay.replay,
    debate.debate,
    evaluate.evaluate,
    calibrate.calibrate,
    tune.tune,
    check_indexes.check_indexes,
):
    app.command()(command)
app.add_typer(labels.labels, name="labels")


def _version(asked: bool) -> None:
    if asked:
        print(f"saucepan {metadata.version('saucepan')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Running confidence, and advice to continue, stop or escalate, for multi-agent LLM debates."""


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="saucepan")
    except SaucepanError as error:
        say(f"saucepan: {error}")
        sys.exit(BAD_INPUT if isinstance(error, RequestError) else UNAVAILABLE)
