"""What a policy's decisions take, against running every debate in full."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from saucepan.certify.debates import Debate, cost_of
from saucepan.certify.rounds import Decisions


class Spending(NamedTuple):
    """`calls` and `cost` are the means of a debate. The costs are None if any call's is unknown."""

    calls: float
    calls_saved: float
    cost: float | None
    cost_saved: float | None

    @classmethod
    def of(cls, debates: Sequence[Debate], decisions: Decisions) -> "Spending":
        logged = [agent for debate in debates for round in debate.voted.rounds for agent in round.agents]
        calls, cost = (float(decisions.spent(each).sum()) for each in (decisions.rows.calls, decisions.rows.cost))
        full_cost = cost_of(logged)
        return cls(
            calls=calls / len(debates),
            calls_saved=1 - calls / len(logged),
            cost=None if math.isnan(cost) else cost / len(debates),
            cost_saved=1 - cost / full_cost if full_cost > 0 else None,
        )
