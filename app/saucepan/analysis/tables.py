"""An evaluation as tables of text, for the terminal and the report alike."""

from typing import NamedTuple

from saucepan.analysis.evaluating import FEWEST_TO_TELL, Evaluation, Interval
from saucepan.core.wording import counted

RULE_NAMES = {
    "policy": "Saucepan",
    "every_round": "Every round",
    "unanimity": "Unanimity",
}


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
    opening, accepted = f"The gate in use is {summary.gate}.", round(policy.accepted * summary.debates)
    if policy.accepted_error is None:
        return f"{opening} It accepts no answer."
    if min(accepted, summary.groups) < FEWEST_TO_TELL:
        counts = f"{accepted:,} of {summary.debates:,} answers"
        return f"{opening} It accepts {counts}, which is too few to tell how often it is wrong."
    saving = f", and it saves {policy.rounds_saved:.0%} of the rounds" if policy.rounds_saved else ""
    wrong = f"{policy.accepted_error:.0%} are wrong"
    return f"{opening} It accepts {policy.accepted:.0%} of the answers, of which {wrong}{saving}."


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
    rules = [
        [
            RULE_NAMES[name],
            *map(_share, (r.accuracy, r.rounds_saved, r.tokens_saved, r.accepted, r.accepted_error)),
        ]
        for name, r in replays.items()
    ]
    rounds = [
        [str(r.round), f"{r.debates:,}", _share(r.accuracy), _number(r.sauce), _number(r.support)]
        for r in summary.by_round
    ]
    order = [[name, _number(auroc)] for name, auroc in summary.order_test.items()]
    every = [
        Table(
            "Estimators",
            ["Estimator", "AUROC", "95% interval", "AUARC", "Brier", "SAUCE no better"],
            estimators,
        ),
        Table(
            "Stopping rules",
            ["Rule", "Accuracy", "Rounds saved", "Tokens saved", "Accepted", "Wrong among accepted"],
            rules,
        ),
        Table("AUROC by round", ["Round", "Debates", "Accuracy", "sauce", "support"], rounds),
        Table("Order test", ["Rounds", "AUROC"], order if len(rounds) > 1 else []),
    ]
    return [table for table in every if table.rows]


def remarks(summary: Evaluation) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in summary.unavailable.items():
        by_reason.setdefault(reason, []).append(name)
    lines = [f"Unavailable: {', '.join(names)} ({reason})." for reason, names in by_reason.items()]
    if summary.calibration_error is not None:
        lines.append(f"The calibration error of `probability` is {summary.calibration_error:.3f}.")
    return [*lines, *summary.notes]


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _share(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{value:.{digits}%}"


def _span(interval: Interval) -> str:
    return "–" if interval is None else f"{interval[0]:.3f}–{interval[1]:.3f}"
