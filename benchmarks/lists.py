"""The stores' lists, searches and counts, on a small store and on a large one."""

import asyncio
import contextlib
import functools
import random
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from benchmarks.measuring import Figure, medians
from saucepan.store import Query, Store, open_store
from tests.harness.redis_servers import Redis
from tests.harness.sessions import session, with_outcome

SIZES = (1000, 100_000)
PAGES = {
    "the list": Query(),
    "a filtered list": Query(action="escalate", profile="default", labelled=False),
    "a search that matches every id": Query(id_prefix="q-"),
    "a search for one id": Query(id_prefix="q-000777"),
    "the review queue": Query(review=True),
}


async def _fill(store: Store, count: int) -> None:
    kinds = [
        session("q", answers, audit_rate=audit_rate, max_rounds=max_rounds)
        for answers in ("AAA", "AAB", "ABC")
        for audit_rate in (0, 0, 0, 1)
        for max_rounds in (1, 3)
    ]
    kinds += [with_outcome(each) for each in kinds[::3]]
    chance = random.Random(0)

    async def save(numbers: range) -> None:
        for number in numbers:
            created_at = kinds[0].created_at - timedelta(milliseconds=number)
            await store.save("t", replace(chance.choice(kinds), id=f"q-{number:06}", created_at=created_at), None)

    await asyncio.gather(*(save(range(first, count, 20)) for first in range(20)))


def lists(folder: Path) -> Iterator[Figure]:
    with Redis(folder) as few, Redis(folder) as many, asyncio.Runner() as runner:
        for kind, urls in (("Redis", [few.url, many.url]), ("SQLite", [f"sqlite:///{folder}/{n}.db" for n in SIZES])):
            with contextlib.ExitStack() as stack:
                stores = [open_store(url) for url in urls]
                for store, size in zip(stores, SIZES, strict=True):
                    stack.callback(lambda store=store: runner.run(store.close()))
                    runner.run(_fill(store, size))
                reads = {name: lambda store, q=query: store.page("t", q, None, 50) for name, query in PAGES.items()}
                reads["counting the review queue"] = lambda store: store.count("t", Query(review=True))
                for name, read in reads.items():
                    works = (functools.partial(lambda r, s: runner.run(r(s)), read, store) for store in stores)
                    quick, slow = medians(*works, repeats=101)
                    detail = f"{slow * 1e3:.2f} ms against {quick * 1e3:.2f}"
                    yield Figure(f"{kind}, {name}, at 100,000 sessions against 1,000", slow / quick, detail, at_most=2)
