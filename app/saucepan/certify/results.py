"""What a policy accepts and spends, against running every debate in full."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from saucepan.certify.debates import Debate
from saucepan.core.records import Agent


class Ending(NamedTuple):
    """How a policy ends one debate: the agents of each round that it runs, and what becomes of the answer."""

    rounds: Sequence[Sequence[Agent]]
    accepted: bool
    right: bool | None


class Result(Struct, frozen=True):
    """Shares of `debates`, and the mean `calls` and `cost` of one. The costs are None if that of a call is unknown.

    An answer that is not known to be right counts as wrong.
    """

    debates: int
    accuracy: float
    accepted: float
    accepted_error: float | None
    rounds_saved: float
    calls: float
    calls_saved: float
    tokens_saved: float | None
    cost: float | None
    cost_saved: float | None

    @property
    def accepted_count(self) -> int:
        return round(self.accepted * self.debates)

    @property
    def spent(self) -> float:
        """The share of the full run's cost, or of its calls where costs are unknown."""
        return 1 - (self.calls_saved if self.cost_saved is None else self.cost_saved)

    @classmethod
    def of(cls, debates: Sequence[Debate], endings: Sequence[Ending]) -> "Result":
        """Compare the endings with the debates as they were logged, or for a panel, with asking everyone."""
        used = [agent for ending in endings for agents in ending.rounds for agent in agents]
        logged = [agent for debate in debates for agents in debate.rounds for agent in agents]
        full_calls = sum(len(debate.settings.agents or ()) or sum(map(len, debate.rounds)) for debate in debates)
        cost, full_cost = _cost(used), _cost(logged) if full_calls == len(logged) else math.nan
        wrong = [not ending.right for ending in endings if ending.accepted]
        # A panel's members answer once, so it saves calls and no rounds.
        pairs = [(e.rounds, d.rounds) for d, e in zip(debates, endings, strict=True) if not d.settings.is_panel]
        return cls(
            debates=len(debates),
            accuracy=sum(bool(ending.right) for ending in endings) / len(debates),
            accepted=len(wrong) / len(debates),
            accepted_error=sum(wrong) / len(wrong) if wrong else None,
            rounds_saved=1 - sum(len(run) for run, _ in pairs) / sum(len(full) for _, full in pairs) if pairs else 0.0,
            calls=len(used) / len(debates),
            calls_saved=1 - len(used) / full_calls,
            tokens_saved=1 - _tokens(used) / _tokens(logged) if _tokens(logged) else None,
            cost=None if math.isnan(cost) else cost / len(debates),
            cost_saved=1 - cost / full_cost if full_cost > 0 else None,
        )


def _cost(agents: Iterable[Agent]) -> float:
    return math.fsum(math.nan if agent.cost is None else agent.cost for agent in agents)


def _tokens(agents: Iterable[Agent]) -> int:
    return sum(agent.tokens or agent.output_tokens or 0 for agent in agents)
