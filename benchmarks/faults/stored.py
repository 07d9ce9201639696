"""Compares what the list and the export hold with what was posted."""

from collections.abc import Iterator

import httpx
import msgspec

from benchmarks.faults import debates
from saucepan import Verdict


class _Listed(msgspec.Struct):
    session: str
    rounds: list[Verdict]


class _Page(msgspec.Struct):
    sessions: list[_Listed]
    next: str | None


def listed(http: httpx.Client) -> Iterator[tuple[int, bool]]:
    """Yield the number of each session in the list, and whether it has exactly the offline verdicts."""
    query: dict[str, int | str | None] = {"limit": 200}
    while query.get("cursor", "first page"):
        page = msgspec.json.decode(http.get("/v1/sessions", params=query).raise_for_status().content, type=_Page)
        query["cursor"] = page.next
        for each in page.sessions:
            number, verdicts = debates.number_of(each.session), enumerate(each.rounds, 1)
            whole = len(each.rounds) == len(debates.debate_of(number).rounds)
            yield number, whole and all(debates.equals_offline(number, *pair) for pair in verdicts)


def exported(http: httpx.Client) -> Iterator[tuple[int, bool]]:
    """Yield the number of each session in the export, and whether it has exactly the agents that were posted."""
    with http.stream("GET", "/v1/export") as response:
        for line in map(msgspec.json.decode, response.raise_for_status().iter_lines()):
            rounds = [
                [{name: agent[name] for name in ("agent", "answer", "entropy")} for agent in round["agents"]]
                for round in line["rounds"]
            ]
            number = debates.number_of(line["id"])
            yield number, rounds == debates.debate_of(number).rounds
