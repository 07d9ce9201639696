"""Agents that have been read, written again as the small inputs that give the same reading."""

from collections.abc import Mapping, Sequence
from typing import Any

from saucepan.core.records import Agent

_OPTIONAL = ("entropy_source", "tokens", "mean_logprob", "model", "error", "answer_logprob", "signals")


def as_inputs(agents: Sequence[Agent], answers: Mapping[str, str]) -> list[dict[str, Any]]:
    """`answers` gives the text of each answer's key."""
    # A name that one agent was given can be the position of another, but no name may be sent twice.
    distinct = len({agent.name for agent in agents}) == len(agents)
    return [
        ({"agent": agent.name} if distinct or agent.name != str(position) else {})
        | {"answer": None if agent.answer is None else answers[agent.answer], "entropy": agent.entropy}
        | ({} if agent.found_by in (None, "given") else {"found_by": agent.found_by})
        | {name: value for name in _OPTIONAL if (value := getattr(agent, name)) is not None}
        for position, agent in enumerate(agents)
    ]
