"""Choosing a panel's plan on the fitting part: which members, in which steps, and when to end early.

A policy is scored by its Lagrangian: the share that it accepts, less a price for its errors and a price for its calls.
Whether an answer is right is taken mostly from the whole panel's model, which is less noisy than one label.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.candidates import Goal
from saucepan.certify.rounds import rounded_down
from saucepan.certify.weights import Votes
from saucepan.core.plans import Bounds, Step

# What the calls of the whole panel are worth, in sessions accepted. A plan is made for each.
CALL_PRICES = (0.02, 0.05, 0.1, 0.2, 0.4)
# Without an escalation cost, the plan is the cheapest that accepts within this share of sessions of the best.
NEAR_THE_BEST = 0.025
# How much the label counts in judging an answer, beside the whole panel's model.
LABEL_WEIGHT = 0.4
# A further step must gain this much, since it adds a wait.
STEP_PRICE = 0.001
# One wrong answer is never priced above this many accepted ones.
HIGHEST_ERROR_PRICE = 30.0
LOWEST_PROBABILITY = 0.01
# A threshold below zero accepts every answer in the end, and lowers the price of errors further.
LOOSE_THRESHOLDS = (0.0, -0.5, -1.5, -4.0, -10.0)


class Stage(NamedTuple):
    """Where each question stands once some members have been asked. `cost` is their share of the whole panel's.

    `rightness` is the best estimate that this stage's leader is right. `order` sorts the questions from the surest,
    and `cuts` are the places in that order where the probability falls.
    """

    step: Step
    cost: Floats
    probability: Floats
    rightness: Floats
    order: Counts
    cuts: Counts

    def running_total(self, values: Floats) -> Floats:
        """Return the sum of `values` over the questions above each cut."""
        return values[self.order].cumsum()[self.cuts]

    @property
    def levels(self) -> Floats:
        """The probability just above each cut."""
        return self.probability[self.order[self.cuts]]


class Policy(NamedTuple):
    """Stages with their bounds, and what they do with each question."""

    stages: tuple[Stage, ...]
    bounds: tuple[Bounds, ...]
    value: Floats
    accepted: Flags
    wrong: Floats
    cost: Floats


class Prices(NamedTuple):
    """Accepting pays from the probability `threshold` upwards. `errors` and `calls` are prices in accepted sessions."""

    threshold: float
    errors: float
    calls: float

    @classmethod
    def at(cls, threshold: float, calls: float, goal: Goal) -> "Prices":
        return cls(threshold, 1 / max(1 - goal.target - threshold, 1 / HIGHEST_ERROR_PRICE), calls)

    @property
    def min_probability(self) -> float:
        return max(self.threshold, LOWEST_PROBABILITY)

    def ending(self, stage: Stage) -> Policy:
        """Return the policy whose only step is `stage`."""
        accepted = stage.probability >= self.min_probability
        value = accepted * self._gain(stage) - self.calls * stage.cost
        bounds = (Bounds(self.min_probability, self.min_probability),)
        return Policy((stage,), bounds, value, accepted, accepted * (1 - stage.rightness), stage.cost)

    def preceding(self, stage: Stage, later: Policy) -> Policy:
        """Return the policy that asks `stage` first, and goes on to `later` between the bounds that pay best."""
        giving_up = -self.calls * stage.cost - later.value
        levels = np.r_[np.inf, stage.levels]
        upper = levels[np.r_[0, stage.running_total(giving_up + self._gain(stage))].argmax()]
        lower = levels[np.r_[0, stage.running_total(giving_up)].argmin()]
        bounds = Bounds(
            None if upper == np.inf else max(rounded_down(upper), self.min_probability),
            min(rounded_down(min(lower, 1.0)), self.min_probability),
        )
        accepted = stage.probability >= (bounds.accept or np.inf)
        goes_on = ~accepted & (stage.probability >= bounds.give_up)
        return Policy(
            (stage, *later.stages),
            (bounds, *later.bounds),
            np.where(goes_on, later.value - STEP_PRICE, accepted * self._gain(stage) - self.calls * stage.cost),
            np.where(goes_on, later.accepted, accepted),
            np.where(goes_on, later.wrong, accepted * (1 - stage.rightness)),
            np.where(goes_on, later.cost, stage.cost),
        )

    def through(self, stages: Sequence[Stage]) -> Policy:
        policy = self.ending(stages[-1])
        for stage in reversed(stages[:-1]):
            policy = self.preceding(stage, policy)
        return policy

    def best_cut(self, stages: Sequence[Stage], max_steps: int) -> tuple[Stage, ...]:
        """Return those of the nested `stages` that make the best policy, by dynamic programming from the last step."""
        best = [self.ending(stage) for stage in stages]
        for _ in range(min(max_steps, len(stages)) - 1):
            best = [
                max([best[place], *(self.preceding(stage, later) for later in best[place + 1 :])], key=_value)
                for place, stage in enumerate(stages)
            ]
        return max(best, key=_value).stages

    def _gain(self, stage: Stage) -> Floats:
        return self.errors * (stage.rightness - self.threshold) * (stage.probability > 0)


class Forecast(NamedTuple):
    """One plan's candidates from the strictest, the one to test first, and what the test is expected to certify."""

    stages: tuple[Stage, ...]
    candidates: list[tuple[Bounds, ...]]
    first: int
    accepted: float
    cost: float


class Planner:
    """Makes plans from the fitting part. `costs` has each member's costs, in the unit of `escalation_cost`."""

    def __init__(
        self, votes: Votes, costs: dict[str, Floats], goal: Goal, max_steps: int, escalation_cost: float | None
    ) -> None:
        self._max_steps, self._escalation_cost = max_steps, escalation_cost
        self._votes, self._costs, self._goal = votes, costs, goal
        self._whole_cost = float(sum(cost.mean() for cost in costs.values()))
        chances = votes.fit(list(costs)).chances
        labels = np.where(votes.right | votes.wrong, votes.right, chances)
        self._rightness = (1 - LABEL_WEIGHT) * chances + LABEL_WEIGHT * labels
        self._stage: Callable[[frozenset[str]], Stage] = functools.cache(self._fit_stage)

    def everyone(self) -> Forecast:
        return self._forecast([self._stage(frozenset(self._costs))], 0.0)

    def single_member(self) -> Forecast:
        """Return the plan of the one member that is expected to have most accepted."""
        alone = [self._forecast([self._stage(frozenset([name]))], 0.0) for name in self._costs]
        return max(alone, key=lambda forecast: (forecast.accepted, _skill(forecast.stages[0])))

    def best(self) -> Forecast:
        """Return the plan with the least calls plus escalations, or else the cheapest that accepts nearly the most."""
        goal, everyone = self._goal, self.everyone()
        shares = {name: max(cost.mean() / self._whole_cost, 1e-6) for name, cost in self._costs.items()}
        orders = [self._greedy_order(shares)]
        if len(set(shares.values())) > 1:
            orders.append(self._greedy_order(dict.fromkeys(self._costs, 1.0)))
        escalation = None if self._escalation_cost is None else self._escalation_cost / self._whole_cost
        forecasts = [everyone, self.single_member()]
        for calls in (*CALL_PRICES, *([1 / escalation] if escalation else [])):
            cuts = {
                tuple(stage.step.agents for stage in cut): cut
                for threshold in self._likely_thresholds(everyone.stages[0])
                for order in orders
                for cut in [Prices.at(threshold, calls, goal).best_cut(order, self._max_steps)]
            }
            forecasts += [self._forecast(cut, calls) for cut in cuts.values()]
        most = max(forecast.accepted for forecast in forecasts)
        if escalation is not None:
            # With no certificate every session asks the whole panel, so a plan must at least be likely to get one.
            likely = [forecast for forecast in forecasts if forecast.accepted >= most / 4]
            return min(likely, key=lambda forecast: forecast.cost - escalation * forecast.accepted)
        near = [forecast for forecast in forecasts if forecast.accepted >= max(most - NEAR_THE_BEST, 0.9 * most)]
        return min(near, key=lambda forecast: forecast.cost)

    def _fit_stage(self, names: frozenset[str]) -> Stage:
        step, _, leader, probability = self._votes.fit([name for name in self._costs if name in names])
        rightness = self._rightness[np.arange(len(leader)), leader] * (probability > 0)
        order = np.argsort(-probability, kind="stable")
        cuts = np.flatnonzero(np.r_[np.diff(probability[order]) < 0, True])
        cost = np.sum([self._costs[name] for name in step.agents], axis=0) / self._whole_cost
        return Stage(step, cost, probability, rightness, order, cuts)

    def _greedy_order(self, costs: dict[str, float]) -> list[Stage]:
        """Return nested stages, each of which adds the member that gains most for its cost."""
        stages, asked, skill = list[Stage](), frozenset[str](), 0.0
        while options := {name: self._stage(asked | {name}) for name in costs if name not in asked}:
            gains = {name: (_skill(stage) - skill) / costs[name] for name, stage in options.items()}
            stages.append(options[max(gains, key=gains.__getitem__)])
            asked, skill = frozenset(stages[-1].step.agents), _skill(stages[-1])
        return stages

    def _likely_thresholds(self, everyone: Stage) -> tuple[float, ...]:
        """Return the threshold that the whole panel could certify, and looser ones if that accepts nearly all."""
        accepted = (everyone.cuts + 1) / len(everyone.order)
        margins = self._margins(accepted, everyone.running_total(1 - everyone.rightness) / len(everyone.order))
        last = np.flatnonzero(margins >= min(0, margins.max()))[-1]
        return (everyone.levels[last], *(LOOSE_THRESHOLDS[::2] if accepted[last] > 0.9 else ()))

    def _forecast(self, stages: Sequence[Stage], calls: float) -> Forecast:
        percentiles = np.quantile(stages[-1].probability, np.linspace(0, 1, 101), method="lower")
        thresholds = sorted({*map(rounded_down, percentiles), *LOOSE_THRESHOLDS}, reverse=True)
        policies = (Prices.at(threshold, calls, self._goal).through(stages) for threshold in thresholds)
        means = {each.bounds: (each.accepted.mean(), each.wrong.mean(), each.cost.mean()) for each in policies}
        accepted, wrong, cost = np.array(list(means.values())).T
        # Testing begins with the candidate that is most likely to pass, and moves on to those that accept more.
        margins = self._margins(accepted, wrong)
        first = margins.argmax()
        reached = np.minimum.accumulate(norm.cdf(margins[first:]))
        chosen = reached - np.r_[reached[1:], 0]
        expected_cost = np.average(cost[first:], weights=chosen) if chosen.any() else cost[first]
        return Forecast(tuple(stages), list(means), int(first), float(chosen @ accepted[first:]), float(expected_cost))

    def _margins(self, accepted: Floats, wrong: Floats) -> Floats:
        """Return by how many standard errors a test is expected to pass, given these shares of the sessions."""
        target, confidence, questions = self._goal
        spread = np.sqrt(np.maximum(accepted, 1e-12) * target * (1 - target) / questions)
        margins = (target * accepted - wrong) / spread - norm.ppf(confidence)
        return np.where(accepted > 0, margins, -np.inf)


def _skill(stage: Stage) -> float:
    """Return how well a stage finds right answers and knows it: a constant less its Brier score, plus its accuracy."""
    return float(np.mean(stage.probability * (2 * stage.rightness - stage.probability)))


def _value(policy: Policy) -> float:
    return float(policy.value.sum())
