"""`saucepan evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from saucepan.cli import terminal
from saucepan.cli.files import check_target, pretty, read_profile, write
from saucepan.cli.matcher import DEFAULT_SECONDS, MatcherModel, MatcherSeconds, MatcherUrl, model_judge
from saucepan.cli.offline import Logs, SettingsFile, load, require_extra


def evaluate(
    logs: Logs,
    settings: SettingsFile = None,
    json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[Path | None, Option(help="Also write one HTML page with charts.")] = None,
    matcher_url: MatcherUrl = None,
    matcher_model: MatcherModel = None,
    matcher_seconds: MatcherSeconds = DEFAULT_SECONDS,
) -> None:
    """Score SAUCE, the baselines and the policy on labelled debates."""
    require_extra()
    check_target(report, *logs)
    from saucepan.analysis import evaluating, tables

    judge = model_judge(matcher_url, matcher_model, matcher_seconds)
    evaluated = evaluating.evaluate(load(logs, read_profile(settings), judge), terminal.progress)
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
