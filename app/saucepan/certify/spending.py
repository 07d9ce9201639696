"""What a policy spends, against running every debate in full."""

import math
from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from saucepan.certify.debates import Debate, cost_of
from saucepan.certify.rounds import Decisions


class Spending(Struct, frozen=True):
    """`calls` and `cost` are the means of a debate. The costs are None if that of a call is unknown."""

    calls: float
    calls_saved: float
    cost: float | None
    cost_saved: float | None

    @property
    def spent(self) -> float:
        """The share of the full run's cost, or of its calls where costs are unknown."""
        return 1 - (self.calls_saved if self.cost_saved is None else self.cost_saved)

    @classmethod
    def from_totals(cls, debates: Sequence[Debate], calls: float, cost: float) -> Self:
        """Compare these totals with the debates as they were logged, or for a panel, with asking everyone."""
        logged = [[agent for round in debate.voted.rounds for agent in round.agents] for debate in debates]
        full_calls = sum(len(debate.settings.agents or agents) for debate, agents in zip(debates, logged, strict=True))
        full_cost = sum(map(cost_of, logged)) if full_calls == sum(map(len, logged)) else math.nan
        return cls(
            calls=calls / len(debates),
            calls_saved=1 - calls / full_calls,
            cost=None if math.isnan(cost) else cost / len(debates),
            cost_saved=1 - cost / full_cost if full_cost > 0 else None,
        )

    @classmethod
    def of(cls, debates: Sequence[Debate], decisions: Decisions) -> Self:
        return cls.from_totals(debates, decisions.total(decisions.rows.calls), decisions.total(decisions.rows.cost))
