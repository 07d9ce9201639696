"""An evaluation as tables of text, for the terminal and the report alike."""

from typing import NamedTuple

from saucepan.analysis.alternatives import NOTICEABLE, Certified, Comparison
from saucepan.analysis.evaluating import FEWEST_TO_TELL, Evaluation, Interval
from saucepan.certify.spending import Spending
from saucepan.core.wording import counted, dollars, percent

NAMES = {
    "policy": "Saucepan",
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
        if ours.members and len(ours.members) == 1:
            lines.append(f"One model is enough: the plan asks only {ours.members[0]}.")
    for name, each in certified.items():
        if name in comparison.winners:
            lines.append(f"{_policy_name(name, each)} wins: it {_achievement(each)}.")
        elif ours and each.accepted > ours.accepted + NOTICEABLE:
            lines.append(f"{_policy_name(name, each)} accepts more but spends more: it {_achievement(each)}.")
        elif ours and each.spent < ours.spent - NOTICEABLE:
            lines.append(f"{_policy_name(name, each)} spends less but accepts fewer: it {_achievement(each)}.")
    return lines if comparison.winners else [*lines, "No simple alternative wins."]


def _achievement(policy: Certified) -> str:
    return f"accepts {policy.accepted:.1%} for {_spent(policy)}"


def _spent(spending: Spending) -> str:
    return f"{spending.spent:.0%} of the {'calls' if spending.cost_saved is None else 'cost'}"


def _policy_name(name: str, policy: Certified | None) -> str:
    return NAMES[name] + (f" ({policy.members[0]})" if name == "best_member" and policy and policy.members else "")


def _comparison_table(comparison: Comparison) -> Table:
    rows = [
        [_policy_name(name, each), _share(each.accepted), _share(each.accepted_error), *_spending(each)]
        if each
        else [NAMES[name], "not certified", *["–"] * 5]
        for name, each in comparison.policies.items()
    ]
    title = f"Certified at {percent(comparison.target_error)} error, on {comparison.held_out:,} held-out debates"
    return Table(title, ["Policy", "Accepted", "Wrong", "Calls", "Calls saved", "Cost", "Cost saved"], rows)


def _spending(each: Spending) -> list[str]:
    cost = "–" if each.cost is None else dollars(each.cost)
    return [f"{each.calls:.2f}", _share(each.calls_saved), cost, _share(each.cost_saved)]


def tables(summary: Evaluation) -> list[Table]:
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
    replays = {"policy": summary.policy, **summary.rules} if summary.policy else {}
    saves_rounds = any(r.rounds_saved for r in replays.values())
    rules = [
        [
            NAMES[name],
            *map(_share, (r.accuracy, r.accepted, r.accepted_error)),
            *map(_share, (r.rounds_saved if saves_rounds else None, r.calls_saved, r.tokens_saved, r.cost_saved)),
        ]
        for name, r in replays.items()
    ]
    segments = [
        [name, f"{r.debates:,}", *map(_share, (r.accepted, r.accepted_error, r.calls_saved, r.cost_saved))]
        for name, r in list(summary.segments.items())[:MOST_SEGMENTS]
    ]
    rounds = [
        [str(r.round), f"{r.debates:,}", _share(r.accuracy), _number(r.sauce), _number(r.support)]
        for r in summary.by_round
    ]
    order = [[name, _number(auroc)] for name, auroc in summary.order_test.items()]
    saved = ["Rounds saved", "Calls saved", "Tokens saved", "Cost saved"]
    every = [
        *([_comparison_table(summary.comparison)] if summary.comparison else []),
        Table("Stopping rules", ["Rule", "Accuracy", "Accepted", "Wrong", *saved], rules),
        Table(
            "The gate in use, by segment",
            ["Segment", "Debates", "Accepted", "Wrong", "Calls saved", "Cost saved"],
            segments,
        ),
        Table("Estimators", ["Estimator", "AUROC", "95% interval", "AUARC", "Brier", "SAUCE no better"], estimators),
        Table("AUROC by round", ["Round", "Debates", "Accuracy", "sauce", "support"], rounds),
        Table("Order test", ["Rounds", "AUROC"], order if len(rounds) > 1 else []),
    ]
    return [_without_empty_columns(table) for table in every if table.rows]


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
