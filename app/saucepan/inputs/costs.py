"""An agent's tokens and cost: what the caller sent, or else what its response reports."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from saucepan.core.limits import MAX_DOLLARS
from saucepan.core.settings import Price
from saucepan.errors import invalid
from saucepan.inputs.schemas import AgentInput
from saucepan.providers.completion import Completion
from saucepan.providers.prices import cost_of
from saucepan.providers.usage import Usage


class Cost(NamedTuple):
    input_tokens: int | None = None
    output_tokens: int | None = None
    dollars: float | None = None


def agent_cost(
    sent: AgentInput,
    path: str,
    completion: Completion | None,
    choice: int,
    choices: int,
    prices: Mapping[str, Price] | None,
) -> Cost:
    """Return the share of one of a response's `choices`. They have one usage between them, which is split evenly."""
    if completion is None and sent.input_tokens is None and sent.output_tokens is None and sent.usage_share is None:
        return Cost(dollars=sent.cost)
    usage = completion.usage if completion else Usage()
    if sent.input_tokens is not None:
        usage = replace(usage, input_tokens=sent.input_tokens)
    if sent.output_tokens is not None:
        usage = replace(usage, output_tokens=sent.output_tokens, is_incomplete=False)
    if (dollars := sent.cost) is None:
        # The caller may know the model only by a router's alias, so the response's name for it comes first.
        dollars = cost_of(usage, [name for name in (completion and completion.model, sent.model) if name], prices)
    if sent.usage_share:
        choice, choices = sent.usage_share
        if choice >= choices:
            raise invalid(f"{path}usage_share", "must be a choice's index from 0, and then the number of choices")

    def share(tokens: int | None) -> int | None:
        return None if tokens is None else tokens // choices + (choice < tokens % choices)

    dollars = None if dollars is None or dollars > MAX_DOLLARS else dollars / choices
    return Cost(share(usage.input_tokens), share(usage.output_tokens), dollars)
