"""A panel's candidates: one plan from the fitting part, at each of its thresholds."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from saucepan.certify.arrays import Counts, Floats
from saucepan.certify.candidates import Candidates, Goal
from saucepan.certify.debates import Debate
from saucepan.certify.fitting import fitted_on, require_labels, well_seen
from saucepan.certify.planning import Forecast, Planner
from saucepan.certify.rounds import Decisions, Row, Rows
from saucepan.certify.weights import LEAST_PRESENT, Votes, fit_scales
from saucepan.core.calibration import Calibration, Certificate
from saucepan.core.plans import Bounds, Member, Plan
from saucepan.core.policy import Stage


def fit_plan(debates: Sequence[Debate], goal: Goal, choose: Callable[[Planner], Forecast] = Planner.best) -> Candidates:
    """Return the candidates of the plan that `choose` picks."""
    (members, votes), settings = _members_and_votes(debates), debates[0].settings
    costs = _costs(debates, list(members)) or {name: np.ones(len(debates)) for name in members}
    # A panel that has asked all of its plan ends, whatever `min_rounds` is.
    max_steps = settings.max_rounds if settings.min_rounds == 1 else 1
    forecast = choose(Planner(votes, costs, goal, max_steps, settings.escalation_cost))
    steps, asked = [], set[str]()
    for stage in forecast.stages:
        steps.append(replace(stage.step, agents=tuple(name for name in stage.step.agents if name not in asked)))
        asked.update(stage.step.agents)
    plan = Plan(members, tuple(steps))
    return Candidates(plan, partial(replay_plan, plan), forecast.candidates, forecast.first)


def weigh_everyone(debates: Sequence[Debate]) -> Calibration:
    """Return a calibration with weights, whose one step asks the whole panel."""
    members, votes = _members_and_votes(debates)
    return as_calibration(Plan(members, (votes.fit(list(members)).step,)), debates, np.ones(len(debates), np.intp))


def replay_plan(plan: Plan, debates: Sequence[Debate], candidates: Sequence[Sequence[Bounds]]) -> list[Decisions]:
    """Return the decisions under each candidate's bounds. Once the plan no longer fits a session, none accepts it."""
    probability, rows = [], list[list[Row]]()
    for debate in debates:
        replies, fits = debate.replies, True
        asked = [[replies[name] for name in step.agents if name in replies] for step in plan.steps]
        rows.append([])
        for step, agents in enumerate(asked):
            fits = fits and not (plan.changed_model(agents) or plan.missing_sureness(step, replies))
            leader, stage = plan.weigh(step, replies), Stage(early=False, last=step + 1 == len(asked), settled=False)
            probability.append(leader.probability if fits else np.nan)
            rows[-1].append(Row(stage, asked[: step + 1], debate.is_right(leader.answer)))
    return Rows(rows).decide(np.array(probability), candidates)


def _members_and_votes(debates: Sequence[Debate]) -> tuple[dict[str, Member], Votes]:
    require_labels(len({debate.group for debate in debates if debate.voted.outcome}))
    settings, members = debates[0].settings, {}
    for name in settings.agents or dict.fromkeys(name for debate in debates for name in debate.replies):
        replies = ((debate.group, debate.replies.get(name)) for debate in debates)
        votes = [(group, reply) for group, reply in replies if reply and reply.answer is not None]
        models = well_seen((group, vote.model or "") for group, vote in votes)
        members[name] = Member(tuple(model or None for model in models), fit_scales([vote for _, vote in votes]))
    # Only declared options mean the same in every question, and only theirs are kept in an audit's record.
    priors = all(debate.settings.answer_kind == "choice" or debate.settings.answer_options for debate in debates)
    return members, Votes(debates, {name: member.scales for name, member in members.items()}, priors=priors)


def _costs(debates: Sequence[Debate], names: Sequence[str]) -> dict[str, Floats] | None:
    """Return each member's cost in each debate, with its mean where that is unknown. It is None if too many are."""
    costs = {}
    for name in names:
        replies = [debate.replies.get(name) for debate in debates]
        cost = np.array([reply.cost if reply else None for reply in replies], np.float64)
        answered = sum(bool(reply and not reply.error) for reply in replies)
        if np.isfinite(cost).sum() < max(LEAST_PRESENT * answered, 1):
            return None
        costs[name] = np.where(np.isnan(cost), np.nanmean(cost), cost)
    return costs if any(cost.any() for cost in costs.values()) else None


def as_calibration(
    plan: Plan, debates: Sequence[Debate], last_step: Counts, certificate: Certificate | None = None
) -> Calibration:
    """Return the plan as a calibration, with the share of `debates` that reached each step and what it cost there."""
    costs, steps = _costs(debates, list(plan.members)), []
    for number, step in enumerate(plan.steps, 1):
        reached = last_step >= number
        cost = None
        if costs and reached.any():
            cost = float(sum(costs[name][reached].mean() for name in step.agents))
        steps.append(replace(step, share=round(float(reached.mean()), 4), cost=cost))
    members = {
        name: replace(member, cost=float(costs[name].mean()) if costs else None)
        for name, member in plan.members.items()
    }
    return Calibration((), fitted_on(debates, len(steps)), certificate, plan=Plan(members, tuple(steps)))
