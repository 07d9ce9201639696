"""An evaluation as tables of text, for the terminal and the report alike."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import NamedTuple

from saucepan.analysis.alternatives import NOTICEABLE, Comparison
from saucepan.analysis.evaluating import FEWEST_TO_TELL, Evaluation, Interval
from saucepan.certify.results import Result
from saucepan.core.wording import counted, dollars, percent

NAMES = {
    "every_round": "Every round",
    "unanimity": "Unanimity",
    "saucepan": "Saucepan",
    "best_member": "Best single member",
    "plain_vote": "Plain vote",
    "first_round_unanimity": "Unanimity in round 1",
}
MOST_SEGMENTS = 50


class Table(NamedTuple):
    title: str
    heads: list[str]
    rows: list[list[str]]


def headline(summary: Evaluation) -> str:
    debates, questions = counted(summary.debates, "debate"), counted(summary.groups, "question")
    return f"{debates} on {questions}; {summary.accuracy:.1%} ended right."


def gate_sentence(summary: Evaluation) -> str | None:
    """Return the gate in use, and what it achieves on these debates."""
    if (policy := summary.policy) is None:
        return None
    opening, accepted = f"The gate in use is {summary.gate}.", policy.accepted_count
    if policy.accepted_error is None:
        return f"{opening} It accepts no answer."
    if min(accepted, summary.groups) < FEWEST_TO_TELL:
        counts = f"{accepted:,} of {summary.debates:,} answers"
        return f"{opening} It accepts {counts}, which is too few to tell how often it is wrong."
    saving = ""
    if policy.rounds_saved:
        saving = f", and it saves {policy.rounds_saved:.0%} of the rounds"
    elif policy.calls_saved:
        saving = f", for {_spent(policy)}"
    wrong = f"{policy.accepted_error:.0%} are wrong"
    return f"{opening} It accepts {policy.accepted:.0%} of the answers, of which {wrong}{saving}."


def findings(summary: Evaluation) -> list[str]:
    """Return whether Saucepan beats the simple alternatives on these debates, and where its error is highest."""
    lines = _comparison_findings(summary.comparison) if summary.comparison else []
    errors = {name: r.accepted_error or 0 for name, r in summary.segments.items() if r.accepted_count >= FEWEST_TO_TELL}
    if len(errors) > 1:
        worst = max(errors, key=errors.__getitem__)
        lines.append(f"The gate in use is wrong most often in the segment {worst}: {errors[worst]:.1%}.")
    return lines


def _comparison_findings(comparison: Comparison) -> list[str]:
    target, certified = percent(comparison.target_error), {n: each for n, each in comparison.policies.items() if each}
    if not certified:
        return [f"Neither Saucepan nor a simple alternative can be certified at {target} error on these labels."]
    lines = [f"Saucepan cannot be certified at {target} error on these labels."]
    if ours := certified.pop("saucepan", None):
        lines = [f"Certified at {target} error, Saucepan {_achievement(ours)}."]
        if len(asked := comparison.members.get("saucepan", [])) == 1:
            lines.append(f"One model is enough: the plan asks only {asked[0]}.")
    for name, each in certified.items():
        if name in comparison.winners:
            lines.append(f"{_policy_name(name, comparison)} wins: it {_achievement(each)}.")
        elif ours and (each.accepted > ours.accepted + NOTICEABLE or each.spent < ours.spent - NOTICEABLE):
            trade = "spends less but accepts fewer" if each.spent < ours.spent else "accepts more but spends more"
            lines.append(f"{_policy_name(name, comparison)} {trade}: it {_achievement(each)}.")
    return lines if comparison.winners else [*lines, "No simple alternative wins."]


def _achievement(result: Result) -> str:
    return f"accepts {result.accepted:.1%} for {_spent(result)}"


def _spent(result: Result) -> str:
    return f"{result.spent:.0%} of the {'calls' if result.cost_saved is None else 'cost'}"


def _policy_name(name: str, comparison: Comparison) -> str:
    named = name == "best_member" and name in comparison.members
    return f"{NAMES[name]} ({comparison.members[name][0]})" if named else NAMES[name]


def tables(summary: Evaluation) -> list[Table]:
    every, outcome, saved = [], ["Accepted", "Wrong"], ["Calls saved", "Cost saved"]
    if comparison := summary.comparison:
        title = f"Certified at {percent(comparison.target_error)} error, on {comparison.held_out:,} held-out debates"
        policies = {_policy_name(name, comparison): each for name, each in comparison.policies.items()}
        every.append(_results(title, ["Policy", *outcome, "Calls", "Calls saved", "Cost", "Cost saved"], policies))
    if summary.policy:
        rules = {NAMES[name]: each for name, each in {"saucepan": summary.policy, **summary.rules}.items()}
        saves_rounds = any(each.rounds_saved for each in rules.values())
        heads = ["Rule", "Accuracy", *outcome, *["Rounds saved"] * saves_rounds, *saved, "Tokens saved"]
        every.append(_results("Stopping rules", heads, rules))
    segments = dict(islice(summary.segments.items(), MOST_SEGMENTS))
    estimators = [
        [
            name,
            _number(s.auroc),
            _span(s.auroc_interval) if summary.groups >= FEWEST_TO_TELL else "too few to tell",
            _number(s.auarc),
            _number(s.brier),
            _share(s.sauce_not_better if summary.groups >= FEWEST_TO_TELL else None, 0),
        ]
        for name, s in summary.estimators.items()
    ]
    rounds = [
        [str(r.round), f"{r.debates:,}", _share(r.accuracy), _number(r.sauce), _number(r.support)]
        for r in summary.by_round
    ]
    order = [[name, _number(auroc)] for name, auroc in summary.order_test.items()]
    every += [
        _results("The gate in use, by segment", ["Segment", "Debates", *outcome, *saved], segments),
        Table("Estimators", ["Estimator", "AUROC", "95% interval", "AUARC", "Brier", "SAUCE no better"], estimators),
        Table("AUROC by round", ["Round", "Debates", "Accuracy", "sauce", "support"], rounds),
        Table("Order test", ["Rounds", "AUROC"], order if len(rounds) > 1 else []),
    ]
    return [_without_empty_columns(table) for table in every if table.rows]


def _results(title: str, heads: list[str], results: Mapping[str, Result | None]) -> Table:
    uncertified = ["not certified", *["–"] * (len(heads) - 2)]
    rows = [[name, *([_cell(r, head) for head in heads[1:]] if r else uncertified)] for name, r in results.items()]
    return Table(title, heads, rows)


def _cell(result: Result, head: str) -> str:
    """A column shows the field that it is named after. All but three of them are shares."""
    value = getattr(result, "accepted_error" if head == "Wrong" else head.lower().replace(" ", "_"))
    formats: dict[str, Callable[[float], str]] = {"Debates": "{:,}".format, "Calls": "{:.2f}".format, "Cost": dollars}
    return "–" if value is None else formats.get(head, _share)(value)


def _without_empty_columns(table: Table) -> Table:
    kept = [place for place in range(len(table.heads)) if any(row[place] != "–" for row in table.rows)]
    return Table(table.title, [table.heads[i] for i in kept], [[row[i] for i in kept] for row in table.rows])


def remarks(summary: Evaluation) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in summary.unavailable.items():
        by_reason.setdefault(reason, []).append(name)
    lines = [f"Unavailable: {', '.join(names)} ({reason})." for reason, names in by_reason.items()]
    if len(summary.segments) > MOST_SEGMENTS:
        lines.append(f"The table has the {MOST_SEGMENTS} largest segments, and --json has all.")
    if summary.calibration_error is not None:
        lines.append(f"The calibration error of `probability` is {summary.calibration_error:.3f}.")
    return [*lines, *summary.notes]


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _share(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{value:.{digits}%}"


def _span(interval: Interval) -> str:
    return "–" if interval is None else f"{interval[0]:.3f}–{interval[1]:.3f}"
