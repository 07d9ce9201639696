"""The console's pages, on a small store and on a large one: python -m benchmarks.console [SESSIONS]"""

import asyncio
import functools
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Caller, Figure, medians
from saucepan.core.records import Session
from saucepan.store import open_store
from tests.harness.redis_servers import Redis
from tests.harness.service import Service
from tests.harness.sessions import empty_session, with_outcome, with_round

FEW = 1000
# Each list has a full page of matches in both stores, so that the two times are for the same work.
PAGES = {
    "The list": "/",
    "A filtered list": "/?action=escalate&profile=default",
    "A search for the beginning of an id": "/?q=q-1",
    "A search for a whole id": "/?q=q-777.",
    "A search with no match": "/?q=q-x",
    "The review page": "/review",
}


def _session(number: int, chance: random.Random) -> Session:
    session = empty_session(f"q-{number}.", audit_rate=0.1)
    for answers in chance.choices(("AAA", "AAB", "ABC", "BBB"), k=chance.randint(1, 3)):
        session = with_round(session, answers)
    return with_outcome(session) if chance.random() < 0.3 else session


async def _fill(url: str, count: int) -> None:
    store, chance = open_store(url), random.Random(0)
    for start in range(0, count, 100):
        await asyncio.gather(*(store.save("default", _session(n, chance), None) for n in range(start, start + 100)))
    await store.close()


def _fetch(caller: Caller, path: str) -> None:
    status, content = caller.request("GET", path, Cookie=f"saucepan_reviewer={'0' * 16}")
    assert status == 200 and (b"/sessions/q-" in content) != path.endswith("x"), content


def _compare(folder: Path, store: str, urls: list[str], many: int) -> Iterator[Figure]:
    for url, count in zip(urls, (FEW, many), strict=True):
        asyncio.run(_fill(url, count))
    with Service(folder, urls[0]) as small, Service(folder, urls[1]) as large:
        for name, path in PAGES.items():
            fetches = (functools.partial(_fetch, Caller(each.port), path) for each in (small, large))
            quick, slow = medians(*fetches, repeats=101)
            detail = f"{slow * 1e3:.1f} ms against {quick * 1e3:.1f}"
            yield Figure(f"{name} on {store}, {many:,} sessions against {FEW:,}", slow / quick, detail, at_most=2)


def pages(folder: Path, many: int = 100_000) -> Iterator[Figure]:
    with Redis(folder) as small, Redis(folder) as large:
        yield from _compare(folder, "Redis", [small.url, large.url], many)
    yield from _compare(folder, "SQLite", [f"sqlite:///{folder}/{name}.db" for name in ("small", "large")], many)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for figure in pages(Path(temporary), *map(int, sys.argv[1:])):
            print(figure, flush=True)
