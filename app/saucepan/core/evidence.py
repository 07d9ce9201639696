"""Evidence about the leading answer itself: how sure its voters were before they heard the others."""

import math
from collections.abc import Sequence

from saucepan.core.records import Agent

MAX_NINES = 6


def nines(logprob: float) -> float:
    """Return the number of nines in a probability, as a share of six: 0.9 gives 1/6, and 0.999 gives 1/2."""
    doubt = max(-math.expm1(logprob), 10.0**-MAX_NINES)
    return -math.log10(doubt) / MAX_NINES


def conviction(first_round: Sequence[Agent], leader: str | None, team_size: int) -> float | None:
    """Return the nines of round 1's voters for the present leader, over the team size.

    Later rounds are left out because an agent copies an answer that it has read with near certainty, right or wrong.
    """
    logprobs = [(agent.answer, agent.answer_logprob) for agent in first_round if agent.answer_logprob is not None]
    if not logprobs:
        return None
    return sum(nines(logprob) for answer, logprob in logprobs if answer == leader) / team_size
