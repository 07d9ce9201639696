"""`saucepan evaluate`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from saucepan.cli import terminal
from saucepan.cli.files import check_target, pretty, read_profile, write
from saucepan.cli.matcher import DEFAULT_SECONDS, MatcherModel, MatcherSeconds, MatcherUrl, model_judge
from saucepan.cli.offline import Logs, SettingsFile, load, require_extra
from saucepan.errors import Invalid

if TYPE_CHECKING:
    from saucepan.analysis.estimators import Estimator

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"


def evaluate(
    logs: Logs,
    settings: SettingsFile = None,
    json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[Path | None, Option(help="Also write one HTML page with charts.")] = None,
    matu: Annotated[bool, Option("--matu", help="Also score the baseline MATU, which is slow.")] = False,
    embedding_model: Annotated[
        str | None,
        Option(help="For --matu: a folder or a Hugging Face repository.", show_default=DEFAULT_EMBEDDING_MODEL),
    ] = None,
    matcher_url: MatcherUrl = None,
    matcher_model: MatcherModel = None,
    matcher_seconds: MatcherSeconds = DEFAULT_SECONDS,
) -> None:
    """Score SAUCE, the baselines and the policy on labelled debates."""
    if embedding_model and not matu:
        raise Invalid("--embedding-model needs --matu")
    require_extra()
    check_target(report, *logs)
    from saucepan.analysis import evaluating, tables

    judge = model_judge(matcher_url, matcher_model, matcher_seconds)
    profile, embedding_model = read_profile(settings), embedding_model or DEFAULT_EMBEDDING_MODEL
    extra = {"matu": _matu(embedding_model)} if matu else {}
    evaluated = evaluating.evaluate(load(logs, profile, judge, keep_texts=matu), terminal.progress, extra)
    if "matu" in evaluated.scores:
        evaluated.summary.notes.append(
            f"`matu` embeds each turn with {embedding_model}, and has one matrix for each agent. That is our reading "
            "for a single debate: the original has one matrix for each of ten runs."
        )
    if json:
        print(pretty(evaluated.summary), end="")
    else:
        if gate := tables.gate_sentence(evaluated.summary):
            terminal.show(gate, "bold")
        terminal.show(tables.headline(evaluated.summary) + "\n")
        for table in tables.tables(evaluated.summary):
            terminal.show(table.title, "bold")
            terminal.table(table.heads, table.rows)
        terminal.show("\n".join(tables.remarks(evaluated.summary)))
    if report:
        from saucepan.analysis.report import render

        write(report, render(evaluated, [log.name for log in logs]))
        terminal.say(f"Wrote {report}.")


def _matu(embedding_model: str) -> "Estimator":
    require_extra("matu")
    from saucepan.analysis.embedding import Embedder
    from saucepan.analysis.matu import matu

    return partial(matu, embed=Embedder(embedding_model).embed)
