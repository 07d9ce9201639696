"""A panel's plan as plain data: whom to ask in each step, and how to weigh their votes."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta, Struct

from saucepan.core.digests import option_id
from saucepan.core.limits import MAX_AGENTS, MAX_SIGNALS, Coefficient, Dollars, Share, ShortText

if TYPE_CHECKING:
    from saucepan.core.records import Agent

ANSWER_LOGPROB = "answer_logprob"
OUTPUT_TOKENS = "output_tokens"
MAX_KNOTS = 16
MAX_PRIORS = 256
# A signal may lie this many times its fitted range outside that range.
OUTLYING_RANGES = 3

Knots = Annotated[tuple[Coefficient, ...], Meta(min_length=2, max_length=MAX_KNOTS)]


def sureness_of(agent: "Agent", source: str) -> float | None:
    """Return what an agent reported for `source`, which is `answer_logprob`, `output_tokens` or `signal:NAME`."""
    if source == ANSWER_LOGPROB:
        return agent.answer_logprob
    if source == OUTPUT_TOKENS:
        # A model reasons for longer when it is less sure.
        return None if agent.output_tokens is None else -agent.output_tokens
    return (agent.signals or {}).get(source.removeprefix("signal:"))


class Scale(Struct, frozen=True, forbid_unknown_fields=True):
    """Maps one member's sureness to a score that is comparable between members, by linear interpolation.

    `optional` means that the member sometimes left it out in the fitting part. A vote without it gets the lowest score.
    """

    source: Annotated[str, Meta(pattern=rf"^({ANSWER_LOGPROB}|{OUTPUT_TOKENS}|signal:[\s\S]+)$", max_length=300)]
    values: Knots
    scores: Knots
    optional: bool = False

    def __post_init__(self) -> None:
        if len(self.values) != len(self.scores) or list(self.values) != sorted(self.values):
            raise ValueError("a scale needs values in rising order, and one score for each")

    @property
    def needed(self) -> str:
        """What a caller sends for it."""
        name = self.source.removeprefix("signal:")
        return name if name == self.source else f'"signals": {{"{name}": …}}'

    def is_on_another_scale(self, value: float) -> bool:
        """Return whether a signal lies far outside the fitted values, as 70 does if they run from 0.5 to 1."""
        low, high = self.values[0], self.values[-1]
        margin = OUTLYING_RANGES * (high - low)
        return self.source.startswith("signal:") and not low - margin <= value <= high + margin

    def score(self, agent: "Agent") -> float:
        value, values, scores = sureness_of(agent, self.source), self.values, self.scores
        if value is None or value <= values[0]:
            return scores[0]
        if value >= values[-1]:
            return scores[-1]
        above = bisect_right(values, value)
        part = (value - values[above - 1]) / (values[above] - values[above - 1])
        return scores[above - 1] + part * (scores[above] - scores[above - 1])


class Member(Struct, frozen=True, forbid_unknown_fields=True):
    """One agent of the panel. `models` are those that it answered with, and has null if it named none.

    `cost` is the mean cost of its reply.
    """

    models: Annotated[tuple[ShortText | None, ...], Meta(max_length=256)]
    scales: Annotated[tuple[Scale, ...], Meta(max_length=MAX_SIGNALS + 2)] = ()
    cost: Dollars | None = None


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """The agents that a step adds, and the weights of all who have been asked by then.

    An answer scores `bias`, its prior and its voters' weights. A member's first weight is for its vote, and the others
    multiply its scales' scores. "None of these answers" scores `split` if the voters disagree, and 0 otherwise.
    `priors` is keyed by `option_id`.

    `share` is the expected share of sessions that reach the step, and `cost` that of its calls in one such session.
    """

    agents: Annotated[tuple[ShortText, ...], Meta(min_length=1, max_length=MAX_AGENTS)]
    weights: Annotated[dict[ShortText, tuple[Coefficient, ...]], Meta(max_length=MAX_AGENTS)]
    bias: Coefficient = 0.0
    split: Coefficient = 0.0
    priors: Annotated[dict[str, Coefficient], Meta(max_length=MAX_PRIORS)] = {}
    share: Share = 1.0
    cost: Dollars | None = None


class Bounds(Struct, frozen=True, forbid_unknown_fields=True):
    """A round accepts from the probability `accept`, or never if that is null, and escalates below `give_up`."""

    accept: Share | None
    give_up: Share


class Leader(NamedTuple):
    """The key of the most probable answer, which is None if nobody voted, and its chance of being right."""

    answer: str | None
    probability: float


class Plan(Struct, frozen=True, forbid_unknown_fields=True):
    """`members` is the whole panel. The steps may leave some of them out."""

    members: Annotated[dict[ShortText, Member], Meta(min_length=1, max_length=MAX_AGENTS)]
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=MAX_AGENTS)]

    def __post_init__(self) -> None:
        asked: set[str] = set()
        for number, step in enumerate(self.steps, 1):
            for name in step.agents:
                if name in asked or name not in self.members:
                    raise ValueError(f"step {number} asks {name!r}, who is no member or was asked before")
                asked.add(name)
            sizes = {name: len(weights) for name, weights in step.weights.items()}
            if sizes != {name: 1 + len(self.members[name].scales) for name in asked}:
                raise ValueError(f"step {number} needs a weight for each member so far, and one for each of its scales")

    def weigh(self, step: int, agents: Mapping[str, "Agent"]) -> Leader:
        """Return the leader after `steps[step]`. Agents of later steps are ignored, and a missing one abstains."""
        weighing, scores = self.steps[step], dict[str, float]()
        for name in self.asked_by(step):
            if (agent := agents.get(name)) is None or agent.answer is None:
                continue
            weights = weighing.weights[name]
            score = weights[0]
            for index, scale in enumerate(self.members[name].scales, 1):
                score += weights[index] * scale.score(agent)
            if agent.answer not in scores:
                prior = weighing.priors.get(option_id(agent.answer), 0.0) if weighing.priors else 0.0
                scores[agent.answer] = weighing.bias + prior
            scores[agent.answer] += score
        if not scores:
            return Leader(None, 0.0)
        leader = max(scores, key=scores.__getitem__)
        candidates = [*scores.values(), weighing.split if len(scores) > 1 else 0.0]
        top = max(candidates)
        return Leader(leader, math.exp(scores[leader] - top) / sum(math.exp(score - top) for score in candidates))

    def asked_by(self, step: int) -> list[str]:
        """Return the names of all steps up to and including `steps[step]`."""
        return [name for each in self.steps[: step + 1] for name in each.agents]

    def changed_model(self, agents: Iterable["Agent"]) -> str | None:
        """Return a message if a voter answered with another model than the plan was fitted on."""
        for agent in agents:
            member = self.members.get(agent.name)
            if member and agent.answer is not None and agent.model not in member.models:
                return f"it has not seen {agent.name} answer with {agent.model or 'no model named'}"
        return None

    def missing_sureness(self, step: int, agents: Mapping[str, "Agent"]) -> str | None:
        """Return a message if a vote lacks a sureness that `weigh` relies on, or has it on another scale."""
        for name in self.steps[step].agents:
            if (agent := agents.get(name)) and agent.answer is not None:
                for scale in self.members[name].scales:
                    value = sureness_of(agent, scale.source)
                    if value is None and not scale.optional:
                        return f"it needs {scale.needed} from {name}"
                    if value is not None and scale.is_on_another_scale(value):
                        low, high = scale.values[0], scale.values[-1]
                        return f"{name}'s {scale.source} is {value:g}, but it was fitted on {low:g} to {high:g}"
        return None
