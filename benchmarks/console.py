"""The console's pages, on a small store and on a large one."""

import asyncio
import functools
import random
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.measuring import Caller, Figure, medians
from benchmarks.rounds import on_redis
from saucepan.core.records import Matches, Session
from saucepan.core.session import add_round, new_session
from saucepan.core.settings import ReadingOptions, Settings
from saucepan.reading.documents import UnparsedOutcome
from saucepan.reading.objects import agent_inputs
from saucepan.reading.rounds import read_round
from saucepan.steps import apply_outcome
from saucepan.store import open_store
from tests.harness.service import votes

READINGS = [
    read_round(agent_inputs(votes(*answers)), ReadingOptions("auto")) for answers in ("AAA", "AAB", "ABC", "BBB")
]


def _session(number: int, chance: random.Random) -> Session:
    now = datetime.now(UTC)
    session = new_session(f"q-{number}", Settings(audit_rate=0.1), None, now)
    for reading in chance.choices(READINGS, k=chance.randint(1, 3)):
        session = add_round(session, reading, Matches(), final=False, now=now).session
    labelled = chance.random() < 0.3
    return apply_outcome(session, UnparsedOutcome("A", True, True), now=now).session if labelled else session


async def _fill(url: str, count: int) -> None:
    store, chance = open_store(url), random.Random(0)
    for start in range(0, count, 500):
        await asyncio.gather(*(store.save("default", _session(n, chance), None) for n in range(start, start + 500)))
    await store.close()


def pages(folder: Path) -> Iterator[Figure]:
    with on_redis(folder) as (small, few), on_redis(folder) as (large, many):
        asyncio.run(_fill(few.url, 1000))
        asyncio.run(_fill(many.url, 100_000))
        for path in ("/", "/?action=escalate&profile=default", "/review"):
            fetches = (functools.partial(Caller(each.port).ok, "GET", path) for each in (small, large))
            quick, slow = medians(*fetches, repeats=101)
            detail = f"{slow * 1e3:.1f} ms against {quick * 1e3:.1f}"
            yield Figure(f"{path} at 100,000 sessions against 1,000", slow / quick, detail, at_most=2)
