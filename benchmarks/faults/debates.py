"""The generated debates and their offline results. A session's number decides its tenant and its debate."""

import functools
import random
from typing import Any, NamedTuple

from msgspec.structs import replace

from saucepan import Tracker, Verdict

ROUNDS = 10
SETTINGS = {"max_rounds": ROUNDS}
TENANTS = ("north", "south")
# Sessions reuse this many debates, which saves computing an offline result for each.
DISTINCT_DEBATES = 997


class Debate(NamedTuple):
    rounds: list[list[dict[str, Any]]]
    verdicts: list[Verdict]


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
    chance, tracker = random.Random(seed), Tracker(**SETTINGS)
    rounds = [
        [{"agent": name, "answer": chance.choice("AABC"), "entropy": chance.random()} for name in "abc"]
        for _ in range(ROUNDS)
    ]
    return Debate(rounds, [tracker.add_round(agents) for agents in rounds])
