"""Saucepan's certified policy beside the simple alternatives, each certified in the same way on the same labels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from saucepan.certify.arrays import Floats
from saucepan.certify.candidates import Goal, by_p_value
from saucepan.certify.certifying import Fit, Study, fit_candidates
from saucepan.certify.debates import Debate, cost_of
from saucepan.certify.planning import Planner
from saucepan.certify.plans import Plans
from saucepan.certify.rounds import Decisions, Rows, at_thresholds
from saucepan.certify.spending import Spending
from saucepan.core.digests import is_for_fitting
from saucepan.core.plans import Bounds
from saucepan.core.policy import Stage
from saucepan.core.voting import Tally

# A smaller difference in a share is no reason to prefer a policy.
NOTICEABLE = 0.005


class Certified(Spending, frozen=True):
    """What a certified policy does on the held-out questions. `members` are those that it may ask, if it chooses."""

    accepted: float
    accepted_error: float | None
    members: list[str] | None


class Comparison(Struct, frozen=True):
    """`policies` has None for one that could not be certified. `winners` names the alternatives that beat ours."""

    target_error: float
    confidence: float
    held_out: int
    policies: dict[str, Certified | None]
    winners: list[str]


class Vote(NamedTuple):
    """The candidates that run a fixed number of rounds, and accept the most common answer by a score of its votes."""

    bounds: list[tuple[Bounds, ...]]
    # None runs every round.
    rounds: int | None
    score: Callable[[Tally, Debate], float]

    def replay(self, debates: Sequence[Debate]) -> list[Decisions]:
        scores, right, calls, cost = [], [], [], []
        for debate in debates:
            rounds = debate.voted.rounds[: self.rounds]
            counted, agents = rounds[-1].tally, [agent for round in rounds for agent in round.agents]
            # The stored leader may be a weighted one.
            tally = Tally(counted.votes, counted.listed, counted.team_size, counted.entropy)
            scores.append(self.score(tally, debate) if tally.sharing_lead == 1 else 0.0)
            right.append(debate.is_right(tally.leader))
            calls.append(len(agents))
            cost.append(cost_of(agents))
        last = np.ones(len(debates), bool)
        rows = Rows([1] * len(debates), Stage(~last, last, last), right, calls, cost)
        return [rows.decide(np.array(scores), bounds) for bounds in self.bounds]

    def order(self, p_values: Floats) -> Sequence[int]:
        return by_p_value(p_values)


def plain_vote(debates: Sequence[Debate], goal: Goal) -> Vote:
    shares = sorted({debate.agreement[-1] for debate in debates})
    return Vote(at_thresholds(shares), None, lambda tally, _: tally.agreement)


def first_round_unanimity(debates: Sequence[Debate], goal: Goal) -> Vote:
    return Vote(at_thresholds([1.0]), 1, lambda tally, debate: tally.unanimous(debate.settings.protocol))


POLICIES: dict[str, Fit] = {
    "saucepan": fit_candidates,
    "best_member": partial(Plans.fit, choose=Planner.single_member),
    "plain_vote": plain_vote,
    "first_round_unanimity": first_round_unanimity,
}


def compare(sample: Sequence[Debate], target: float, confidence: float) -> Comparison:
    """Certify each policy on a fair sample, and measure it on the questions that it was not fitted on."""
    held_out = [debate for debate in sample if not debate.cut_short and not is_for_fitting(debate.group)]
    has_rounds = any(len(debate.agreement) > 1 and not debate.settings.is_panel for debate in sample)
    policies = {
        name: _certified(Study.of(sample, target, confidence, fit), held_out, target, confidence)
        for name, fit in POLICIES.items()
        if has_rounds or fit is not first_round_unanimity
    }
    ours, escalation_cost = policies["saucepan"], sample[0].settings.escalation_cost
    winners = [name for name, each in policies.items() if each and _beats(each, ours, escalation_cost)]
    return Comparison(target, confidence, len(held_out), policies, winners)


def _certified(study: Study | None, held_out: Sequence[Debate], target: float, confidence: float) -> Certified | None:
    if study is None or (chosen := study.certified(target, confidence)) is None:
        return None
    debates, candidates = [debate.without_model_outcome() for debate in held_out], study.candidates
    decisions = candidates.replay(debates)[chosen]
    return Certified(
        **asdict(Spending.of(debates, decisions)),
        accepted=float(decisions.accepted.mean()),
        accepted_error=float(1 - decisions.right[decisions.accepted].mean()) if decisions.accepted.any() else None,
        members=candidates.plan.asked_by(len(candidates.plan.steps)) if isinstance(candidates, Plans) else None,
    )


def _beats(other: Certified, ours: Certified | None, escalation_cost: float | None) -> bool:
    """Return whether `other` costs less in all or, where escalating has no price, is better and nowhere worse."""
    if ours is None:
        return True
    if escalation_cost is not None:
        more_for_calls = other.cost - ours.cost if other.cost and ours.cost else other.calls - ours.calls
        return more_for_calls < escalation_cost * (other.accepted - ours.accepted - NOTICEABLE)
    gains = (other.accepted - ours.accepted, ours.spent - other.spent)
    return max(gains) > NOTICEABLE and min(gains) >= -NOTICEABLE
