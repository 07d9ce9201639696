"""The agents of a run: each one's name, model and server."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from saucepan.errors import Invalid
from saucepan.providers.chat import ChatClient


class Member(NamedTuple):
    model: str
    server: ChatClient


def numbered(members: Sequence[Member]) -> dict[str, Member]:
    """Return a debate's agents, which are named 1, 2 and so on."""
    return {str(number): member for number, member in enumerate(members, 1)}


def panel_of(members: Sequence[Member], names: Sequence[str] | None) -> dict[str, Member]:
    """Return a panel's members by name. `names` are the profile's, and by default each has its model's."""
    seen, by_model = Counter[str](), dict[str, Member]()
    for member in members:
        seen[member.model] += 1
        by_model[member.model if seen[member.model] == 1 else f"{member.model}#{seen[member.model]}"] = member
    if names is None or set(names) == set(by_model):
        return by_model
    if len(names) == len(members) and by_model.keys().isdisjoint(names):
        return dict(zip(names, members, strict=True))
    raise Invalid(
        f"the profile's panel is {', '.join(names)}; give one --model for each, by that name or in that order"
    )
