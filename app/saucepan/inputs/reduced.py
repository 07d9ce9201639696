"""Writing agents that have been read as small inputs, which give the same result when they are read again."""

from collections.abc import Mapping, Sequence
from typing import Any

from saucepan import answers
from saucepan.core.records import Agent, Answer, ParsedRound
from saucepan.core.settings import ReadingOptions

_OPTIONAL = (
    "entropy_source",
    "tokens",
    "mean_logprob",
    "model",
    "error",
    "answer_logprob",
    "signals",
    "input_tokens",
    "output_tokens",
    "cost",
)


def as_inputs(agents: Sequence[Agent], texts: Mapping[str, str]) -> list[dict[str, Any]]:
    """Return the agents as inputs, without their warnings. `texts` gives the text of each answer's key."""
    # A name that one agent was given can be the position of another, but no name may be sent twice.
    distinct = len({agent.name for agent in agents}) == len(agents)
    return [
        ({"agent": agent.name} if distinct or agent.name != str(position) else {})
        | {"answer": None if agent.answer is None else texts[agent.answer], "entropy": agent.entropy}
        | ({} if agent.found_by in (None, "given") else {"found_by": agent.found_by})
        | {name: value for name in _OPTIONAL if (value := getattr(agent, name)) is not None}
        for position, agent in enumerate(agents)
    ]


def reduce_round(parsed: ParsedRound, options: ReadingOptions) -> list[dict[str, Any]]:
    """Return `agents` for a round that was read with `options`. They give the same verdict, warnings included."""
    inputs = as_inputs(parsed.agents, {answer.key: _text_to_send(answer, options) for answer in parsed.answers})
    sources = {answer.key: answer.source for answer in parsed.answers}
    warnings: dict[str | None, list[dict[str, str]]] = {}
    for warning in parsed.warnings:
        warnings.setdefault(warning.agent, []).append({"code": warning.code, "detail": warning.detail})
    widths = iter(parsed.widths)
    for fields, agent in zip(inputs, parsed.agents, strict=True):
        if agent.answer and (source := sources.pop(agent.answer, fields["answer"])) != fields["answer"]:
            fields["answer_text"] = source
        if agent.response_digest:
            fields["response_digest"] = agent.response_digest
        if agent.entropy is None and agent.tokens is not None and not parsed.entropy_waived:
            # Null would say that no entropy was expected.
            del fields["entropy"]
        elif agent.entropy is not None and (width := next(widths, None)):
            fields["alternatives"] = width
        if parsed.warnings or "entropy" not in fields:
            fields["warnings"] = warnings.pop(agent.name, [])
    return inputs


def _text_to_send(answer: Answer, options: ReadingOptions) -> str:
    """Return the answer as it was given, unless only its normalised form is read as the same vote."""
    again = answers.parse(answer.source, options)
    return answer.source if again and again.key == answer.key else answer.shown
