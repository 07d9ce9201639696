"""The generated debates and panels, and their offline results. A session's number decides its tenant and its debate."""

import functools
import random
from typing import Any, NamedTuple

from msgspec.structs import replace

from saucepan import Tracker, Verdict

ROUNDS = 10
MEMBERS = list("abcdefghi")
# One session in this many is a panel, whose rounds are the steps that `ask` names.
PANELS_EVERY = 5
TENANTS = ("north", "south")
# Sessions reuse this many debates, which saves computing an offline result for each.
DISTINCT_DEBATES = 997


class Debate(NamedTuple):
    settings: dict[str, Any]
    rounds: list[list[dict[str, Any]]]
    verdicts: list[Verdict]

    @property
    def is_panel(self) -> bool:
        return "agents" in self.settings


def session_id(number: int) -> str:
    return f"q-{number}"


def number_of(id: str) -> int:
    return int(id.removeprefix("q-"))


def tenant_of(number: int) -> str:
    return TENANTS[number % len(TENANTS)]


def api_key(tenant: str) -> str:
    return f"{tenant}-key-for-the-fault-benchmark"


def debate_of(number: int) -> Debate:
    return _debate(number % DISTINCT_DEBATES)


def equals_offline(number: int, round: int, verdict: Verdict) -> bool:
    """Return whether this is the verdict that a `Tracker` gives for that session and round, apart from its time."""
    return verdict == replace(debate_of(number).verdicts[round - 1], session=session_id(number), at=verdict.at)


@functools.cache
def _debate(seed: int) -> Debate:
    panel = {} if seed % PANELS_EVERY else {"protocol": "panel", "agents": MEMBERS, "min_support": 0.5}
    debate = Debate({"max_rounds": ROUNDS} | panel, [], [])
    chance, tracker = random.Random(seed), Tracker(**debate.settings)
    while len(debate.rounds) < ROUNDS and (names := tracker.ask if panel else "abc"):
        agents = [{"agent": name, "answer": chance.choice("AABC"), "entropy": chance.random()} for name in names]
        debate.rounds.append(agents)
        debate.verdicts.append(tracker.add_round(agents))
    return debate
