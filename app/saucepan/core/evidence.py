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


def leader_evidence(
    first_round: Sequence[Agent], this_round: Sequence[Agent], leader: str | None, team_size: int
) -> dict[str, float]:
    """Return the calibration's inputs that come from single agents, by name. One that is unknown is NaN."""
    sure = conviction(first_round, leader, team_size)
    evidence = {"conviction": math.nan if sure is None else sure}
    signals: dict[str, list[float]] = {}
    for agent in this_round:
        if agent.signals and agent.answer == leader:
            for name, value in agent.signals.items():
                signals.setdefault(f"signal:{name}", []).append(value)
    evidence |= {name: sum(values) / len(values) for name, values in signals.items()}

    voters = [agent for agent in first_round if agent.model and agent.answer is not None]
    measured = {agent.model for agent in voters if agent.answer_logprob is not None}
    for agent in voters:
        side = "with" if agent.answer == leader else "against"
        votes, sureness = f"{side}:{agent.model}", f"{side}_nines:{agent.model}"
        evidence[votes] = evidence.get(votes, 0.0) + 1 / team_size
        if agent.answer_logprob is not None:
            evidence[sureness] = evidence.get(sureness, 0.0) + nines(agent.answer_logprob) / team_size
        elif agent.model not in measured:
            # Zero would read a sure dissent as a hesitant one.
            evidence[sureness] = math.nan
    return evidence
