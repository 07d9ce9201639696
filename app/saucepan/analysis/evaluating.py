"""Scoring every estimator, and the policy, on labelled debates."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from saucepan.analysis import metrics, rules
from saucepan.analysis.alternatives import Comparison, compare
from saucepan.analysis.estimators import ESTIMATORS, Estimator, signal_estimators
from saucepan.analysis.metrics import Ranking, finite, interval
from saucepan.analysis.tuning import Progress
from saucepan.certify import arrays, platt
from saucepan.certify.arrays import Flags, Floats
from saucepan.certify.debates import Debate, no_labels, run_filter
from saucepan.certify.fitting import held_out_probability, shared_settings
from saucepan.certify.results import Result
from saucepan.certify.sampling import fair_sample
from saucepan.core.promise.records import CONFIDENCE
from saucepan.core.session import scored_rounds
from saucepan.errors import Invalid

Interval = tuple[float, float] | None

# An estimator that fewer debates than this lack is scored, with those debates given its median.
MOST_MISSING = 0.1
SLOW_ESTIMATORS = ("matu",)
DEFAULT_TARGET_ERROR = 0.1
SHUFFLE_SEEDS = (0, 1, 2)
# With fewer questions than this, an interval or a chart would show only noise.
FEWEST_TO_TELL = 20


class Scores(Struct, frozen=True):
    """One estimator's figures.

    `sauce_not_better` is the share of resamples in which SAUCE's AUROC does not beat this one's, and
    `auroc_gain_interval` is the interval of this one's AUROC minus SAUCE's.
    """

    auroc: float | None
    auarc: float
    brier: float | None
    auroc_interval: Interval
    auarc_interval: Interval
    brier_interval: Interval
    sauce_not_better: float | None
    auroc_gain_interval: Interval


class RoundScores(Struct, frozen=True):
    """AUROC among the debates that reached a round, on whether that round's leader was right."""

    round: int
    debates: int
    accuracy: float
    sauce: float | None
    support: float | None


class Evaluation(Struct, frozen=True):
    """What `evaluate --json` prints. `gate` names the gate of `policy`, and `segments` splits up its result.

    Those, `rules` and `comparison` need each agent's vote, which the authors' format lacks.
    """

    debates: int
    groups: int
    accuracy: float
    estimators: dict[str, Scores]
    unavailable: dict[str, str]
    calibration_error: float | None
    order_test: dict[str, float | None]
    by_round: list[RoundScores]
    policy: Result | None
    rules: dict[str, Result]
    notes: list[str]
    gate: str | None
    segments: dict[str, Result]
    comparison: Comparison | None


class Evaluated(NamedTuple):
    """An evaluation, with what it was made from. `scores` are what each estimator ranks the debates by."""

    summary: Evaluation
    debates: list[Debate]
    scores: dict[str, Floats]
    right: Flags
    probability: Floats | None


def evaluate(
    logged: Sequence[Debate],
    progress: Progress = lambda items, _: items,
    extra: Mapping[str, Estimator] | None = None,
    target_error: float | None = None,
) -> Evaluated:
    """Score the labelled debates with every estimator, and with those in `extra` too.

    The alternatives are compared at `target_error`, by default that of the debates' profile or certificate.
    """
    labelled = [debate for debate in logged if debate.right is not None]
    debates = [_as_scored(debate) for debate in labelled]
    if not debates:
        raise no_labels(logged)
    notes = []
    if len(debates) < len(logged):
        notes.append(f"Left out {len(logged) - len(debates):,} debates whose last answer is not labelled.")
    if cut := sum(debate.cut_short for debate in debates):
        notes.append(
            f"{cut:,} debates were cut short. They are scored as they ended, which hides rounds already saved."
        )
    if by_model := sum(bool(d.session and d.session.outcome and d.session.outcome.source == "model") for d in debates):
        notes.append(f"{by_model:,} labels come from a model, so those figures show agreement with that model.")

    right, groups = np.array([debate.right for debate in debates], bool), [debate.group for debate in debates]
    scores, unavailable, probability = _scores(
        debates, ESTIMATORS | signal_estimators(debates) | dict(extra or {}), notes, progress
    )
    estimators = _compare(scores, probability, right, groups, progress)
    sauce = estimators["sauce"]
    if len(set(groups)) < FEWEST_TO_TELL:
        notes.append(f"With under {FEWEST_TO_TELL} labelled questions, there are too few to tell which score works.")
    if sauce.auroc is None:
        notes.append(f"Every debate is {'right' if right[0] else 'wrong'}, so there is nothing to rank.")
    elif len(set(groups)) >= FEWEST_TO_TELL and (sauce.auroc_interval is None or sauce.auroc_interval[0] <= 0.5):
        notes.append(
            "SAUCE is no better than chance on this data: its AUROC's interval reaches 0.5. Do not gate on it."
        )

    sessions = [debate.session for debate in labelled if debate.session]
    voted = len(sessions) == len(labelled)
    endings = [rules.policy(session) for session in sessions]
    summary = Evaluation(
        debates=len(debates),
        groups=len(set(groups)),
        accuracy=float(right.mean()),
        estimators=estimators,
        unavailable=unavailable,
        calibration_error=None if probability is None else metrics.calibration_error(probability, right),
        order_test=_order_test(debates, right),
        by_round=_by_round(debates),
        policy=Result.of(labelled, endings) if voted else None,
        rules={name: Result.of(labelled, [*map(rule, sessions)]) for name, rule in rules.PLAIN_RULES.items() if voted},
        notes=notes,
        gate=rules.gate_name(sessions) if voted else None,
        segments=rules.by_segment(labelled, endings) if voted else {},
        comparison=_comparison(logged, target_error, notes) if voted else None,
    )
    return Evaluated(summary, debates, scores, right, probability)


def _as_scored(debate: Debate) -> Debate:
    """Return a panel that came in several steps as one round, which is how it is scored."""
    if not debate.settings.is_panel or not (session := debate.session) or len(session.rounds) == 1:
        return debate
    one_round = replace(session, rounds=scored_rounds(session, len(session.rounds)))
    return Debate.of(one_round, debate.place, audited=debate.audited, cut_short=debate.cut_short)


def _comparison(logged: Sequence[Debate], target: float | None, notes: list[str]) -> Comparison | None:
    if len({debate.group for debate in logged}) < FEWEST_TO_TELL or not all(debate.session for debate in logged):
        return None
    sample = fair_sample(logged).debates
    try:
        shared_settings(sample)
    except Invalid as error:
        notes.append(f"The alternatives are not compared. {error.detail}.")
        return None
    first = sample[0].voted
    if not first.settings.is_panel and all(len(debate.agreement) == 1 for debate in sample):
        notes.append(
            "These agents answered once. To see what a plan saves, set protocol panel and agents in --settings."
        )
    certificate = first.calibration.certificate if first.calibration else None
    target = (
        target or first.settings.target_error or (certificate.target_error if certificate else DEFAULT_TARGET_ERROR)
    )
    return compare(sample, target, certificate.confidence if certificate else CONFIDENCE)


def _scores(
    debates: Sequence[Debate], estimators: Mapping[str, Estimator], notes: list[str], progress: Progress
) -> tuple[dict[str, Floats], dict[str, str], Floats | None]:
    """Return each estimator's scores, why the others are unavailable, and each debate's probability."""
    scores, unavailable, probability = {}, {}, None
    for name, estimator in estimators.items():
        each_debate = progress(debates, name) if name in SLOW_ESTIMATORS else debates
        values = ranks = np.array([estimator(debate) for debate in each_debate], np.float64)
        if name == "probability" and all(debate.session and not debate.session.calibration for debate in debates):
            try:
                values, ranks = held_out_probability(debates)
                notes.append("No calibration was given, so `probability` is fitted here and scored on held-out groups.")
            except Invalid:
                unavailable[name] = "there is no calibration, and too few questions to fit one"
                continue
        missing = np.isnan(values)
        if missing.mean() > MOST_MISSING:
            lack = "a calibration that fits" if name == "probability" else "the inputs"
            unavailable[name] = f"{missing.sum():,} of {len(debates):,} debates lack {lack}"
            continue
        if missing.any():
            notes.append(f"{missing.sum():,} debates have no `{name}`, and are given its median.")
        scores[name] = np.where(missing, np.nanmedian(ranks), ranks)
        if name == "probability":
            probability = np.where(missing, np.nanmedian(values), values)
    return scores, unavailable, probability


def _compare(
    scores: dict[str, Floats], probability: Floats | None, right: Flags, groups: list[str], progress: Progress
) -> dict[str, Scores]:
    folds, draws = arrays.folds(groups), metrics.resamples(groups)
    compared: dict[str, Scores] = {}
    for name in progress(list(scores), "Scoring"):
        ranking, errors = Ranking(scores[name], right), np.full(len(right), np.nan)
        if name == "probability" and probability is not None:
            errors = (probability - right) ** 2
        elif folds.any():
            errors = (platt.held_out(scores[name][:, None], right, folds) - right) ** 2
        aurocs, auarcs, briers = np.array([(*ranking.areas(w), (w * errors).sum() / w.sum()) for w in draws]).T
        if name == "sauce":
            sauce_aurocs = aurocs
        defined, (auroc, auarc) = np.isfinite(aurocs), ranking.areas()
        not_better = sauce_aurocs[defined] <= aurocs[defined] + 1e-12
        compared[name] = Scores(
            auroc=finite(auroc),
            auarc=auarc,
            brier=finite(float(np.mean([errors[folds == fold].mean() for fold in np.unique(folds)]))),
            auroc_interval=interval(aurocs),
            auarc_interval=interval(auarcs),
            brier_interval=interval(briers),
            sauce_not_better=float(not_better.mean()) if name != "sauce" and defined.any() else None,
            auroc_gain_interval=interval(aurocs - sauce_aurocs) if name != "sauce" else None,
        )
    return compared


def _order_test(debates: Sequence[Debate], right: Flags) -> dict[str, float | None]:
    """Return SAUCE's AUROC on the same signals in another order. If it is no lower, order tells nothing here."""

    def auroc(orders: list[list[int]]) -> float | None:
        states = (
            run_filter((d.agreement[i] for i in order), (d.entropy[i] for i in order), d.settings.filter)
            for d, order in zip(debates, orders, strict=True)
        )
        return metrics.auroc(np.array([each[-1].confidence for each in states]), right)

    forward = [list(range(len(debate.agreement))) for debate in debates]
    shufflers = map(random.Random, SHUFFLE_SEEDS)
    shuffled = [auroc([shuffler.sample(order, len(order)) for order in forward]) for shuffler in shufflers]
    return {
        "forward": auroc(forward),
        "reversed": auroc([order[::-1] for order in forward]),
        "shuffled": finite(float(np.array(shuffled, np.float64).mean())),
    }


def _by_round(debates: Sequence[Debate]) -> list[RoundScores]:
    rows = []
    for index in range(max(len(debate.agreement) for debate in debates)):
        reached = [d for d in debates if index < len(d.agreement) and d.right_at(index + 1) is not None]
        if not reached:
            continue
        right = np.array([debate.right_at(index + 1) for debate in reached], bool)
        sauce = metrics.auroc(np.array([debate.states[index].confidence for debate in reached]), right)
        supports = np.array([debate.session.rounds[index].support for debate in reached if debate.session])
        support = metrics.auroc(supports, right) if len(supports) == len(reached) else None
        rows.append(RoundScores(index + 1, len(reached), float(right.mean()), sauce, support))
    return rows
