"""`saucepan evaluate`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from saucepan.cli import terminal
from saucepan.cli.files import check_target, pretty, read_profile, write
from saucepan.cli.matcher import DEFAULT_SECONDS, MatcherModel, MatcherSeconds, MatcherUrl, model_judge
from saucepan.cli.offline import Agents, Logs, SettingsFile, load, require_extra
from saucepan.errors import Invalid
from saucepan.inputs.histories import agent_columns, as_panel

if TYPE_CHECKING:
    from saucepan.analysis.estimators import Estimator

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"


def evaluate(
    logs: Logs,
    agents: Agents = None,
    settings: SettingsFile = None,
    target_error: Annotated[
        float | None,
        Option(help="Compare the alternatives at this certified error.", show_default="the profile's, or 0.1"),
    ] = None,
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
    """Compare the policy with simple alternatives, and score SAUCE and the baselines, on labelled debates."""
    if embedding_model and not matu:
        raise Invalid("--embedding-model needs --matu")
    if target_error is not None and not 0 < target_error < 1:
        raise Invalid("--target-error is a fraction between 0 and 1: write 10% as 0.1")
    require_extra()
    check_target(report, *logs)
    from saucepan.analysis import evaluating, tables

    judge = model_judge(matcher_url, matcher_model, matcher_seconds)
    columns, embedding_model = agent_columns(agents), embedding_model or DEFAULT_EMBEDDING_MODEL
    extra = {"matu": _matu(embedding_model)} if matu else {}
    debates = load(logs, as_panel(read_profile(settings), columns), judge, columns, keep_texts=matu)
    evaluated = evaluating.evaluate(debates, terminal.progress, extra, target_error)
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
        terminal.show("\n".join([*tables.findings(evaluated.summary), tables.headline(evaluated.summary), ""]))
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
