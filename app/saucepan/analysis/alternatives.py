"""Saucepan's certified policy beside the simple alternatives, each certified in the same way on the same labels."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from saucepan.certify.candidates import Candidates, Goal
from saucepan.certify.certifying import Fit, Study, fit_candidates
from saucepan.certify.debates import Debate
from saucepan.certify.planning import Planner
from saucepan.certify.plans import fit_plan
from saucepan.certify.results import Result
from saucepan.certify.rounds import Decisions, Row, Rows, at_thresholds
from saucepan.core.digests import is_for_fitting
from saucepan.core.plans import Bounds, Plan
from saucepan.core.policy import Stage
from saucepan.core.voting import Tally

# A smaller difference in a share is no reason to prefer a policy.
NOTICEABLE = 0.005


class Comparison(Struct, frozen=True):
    """What each certified policy does on the held-out debates. It is None for one that could not be certified.

    `members` has those that a plan may ask, and `winners` names the alternatives that beat ours.
    """

    target_error: float
    confidence: float
    held_out: int
    policies: dict[str, Result | None]
    members: dict[str, list[str]]
    winners: list[str]


def plain_vote(debates: Sequence[Debate], goal: Goal) -> Candidates:
    shares = sorted({debate.agreement[-1] for debate in debates})
    return Candidates((), partial(_replay_vote, first_round=False), at_thresholds(shares))


def first_round_unanimity(debates: Sequence[Debate], goal: Goal) -> Candidates:
    return Candidates((), partial(_replay_vote, first_round=True), at_thresholds([1.0]))


def _replay_vote(
    debates: Sequence[Debate], candidates: Sequence[Sequence[Bounds]], *, first_round: bool
) -> list[Decisions]:
    """Accept the most common answer: by its share of the votes in the last round, or if the first is unanimous."""
    scores, rows, stage = [], [], Stage(early=False, last=True, settled=True)
    for debate in debates:
        rounds = debate.rounds[:1] if first_round else debate.rounds
        counted = debate.voted.rounds[len(rounds) - 1].tally
        # The stored leader may be a weighted one.
        tally = Tally(counted.votes, counted.listed, counted.team_size, counted.entropy)
        score = tally.unanimous(debate.settings.protocol) if first_round else tally.agreement
        scores.append(score if tally.sharing_lead == 1 else 0.0)
        rows.append([Row(stage, rounds, debate.is_right(tally.leader))])
    return Rows(rows).decide(np.array(scores), candidates)


POLICIES: dict[str, Fit] = {
    "saucepan": fit_candidates,
    "best_member": partial(fit_plan, choose=Planner.single_member),
    "plain_vote": plain_vote,
    "first_round_unanimity": first_round_unanimity,
}


def compare(sample: Sequence[Debate], target: float, confidence: float) -> Comparison:
    """Certify each policy on a fair sample, and measure it on the questions that it was not fitted on."""
    held_out = [each.without_model_outcome() for each in sample if not (each.cut_short or is_for_fitting(each.group))]
    has_rounds = any(len(debate.agreement) > 1 and not debate.settings.is_panel for debate in sample)
    names = [name for name, fit in POLICIES.items() if has_rounds or fit is not first_round_unanimity]
    policies: dict[str, Result | None] = dict.fromkeys(names)
    members = {}
    for name in policies:
        study = Study.of(sample, target, confidence, POLICIES[name])
        if study and (chosen := study.certified(target, confidence)) is not None:
            policies[name] = study.candidates.replay(held_out)[chosen].result(held_out)
            if isinstance(plan := study.candidates.model, Plan):
                members[name] = plan.asked_by(len(plan.steps))
    ours, escalation_cost = policies["saucepan"], sample[0].settings.escalation_cost
    winners = [name for name, each in policies.items() if each and _beats(each, ours, escalation_cost)]
    return Comparison(target, confidence, len(held_out), policies, members, winners)


def _beats(other: Result, ours: Result | None, escalation_cost: float | None) -> bool:
    """Return whether `other` costs less in all or, where escalating has no price, is better and nowhere worse."""
    if ours is None:
        return True
    if escalation_cost is not None:
        more_for_calls = other.cost - ours.cost if other.cost and ours.cost else other.calls - ours.calls
        return more_for_calls < escalation_cost * (other.accepted - ours.accepted - NOTICEABLE)
    gains = (other.accepted - ours.accepted, ours.spent - other.spent)
    return max(gains) > NOTICEABLE and min(gains) >= -NOTICEABLE
