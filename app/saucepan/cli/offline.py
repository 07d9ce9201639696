"""The arguments and helpers of the commands that read debate logs."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from saucepan.answers.matching import PairJudge
from saucepan.cli.files import pretty, write
from saucepan.cli.terminal import progress, say
from saucepan.core.profiles import Profile
from saucepan.core.settings import merge
from saucepan.errors import Invalid
from saucepan.inputs.histories import Columns, log_or_history

if TYPE_CHECKING:
    from saucepan.certify.debates import Debate

_EXTRAS = {
    "analysis": ("sklearn", "scipy", "matplotlib"),
    "matu": ("tensorly", "onnxruntime", "tokenizers", "huggingface_hub"),
}

Logs = Annotated[list[Path], Argument(help="Debate logs, gzipped or not.", metavar="LOG...")]
Agents = Annotated[
    str | None,
    Option(help="Read a CSV history, with these agents' columns and `gold`. NAME=MODEL also gives an agent's model."),
]
SettingsFile = Annotated[Path | None, Option("--settings", help="A profile file, which overrides the log's settings.")]
OutFile = Annotated[Path | None, Option("--out", help="Write the profile here.", show_default="standard output")]


def require_extra(name: str = "analysis") -> None:
    if not all(map(importlib.util.find_spec, _EXTRAS[name])):
        raise Invalid(f'this command needs the extra `{name}`: in a clone of Saucepan, run pip install ".[{name}]"')


def load(
    paths: list[Path], profile: Profile, judge: PairJudge | None, agents: Columns, *, keep_texts: bool = False
) -> "list[Debate]":
    from saucepan.analysis.logs import budget_warning, read_debates

    lines = (line for path in paths for line in log_or_history(path, agents, merge(profile).reading))
    debates = read_debates(progress(lines, "Reading"), profile, judge, keep_texts=keep_texts)
    if warning := budget_warning(debates):
        say(warning)
    return debates


def emit(profile: Profile, out: Path | None) -> None:
    if out is None:
        print(pretty(profile), end="")
    else:
        write(out, pretty(profile))
        say(f"Wrote {out}.")
