"""A profile's report, over few sessions and over many."""

import asyncio
import functools
import random
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from benchmarks.measuring import Figure, medians
from saucepan.core.report.counters import SEGMENT_PREFIX
from saucepan.store import Store, open_store
from tests.harness.redis_servers import Redis
from tests.harness.service import Service
from tests.harness.sessions import session, with_outcome

SIZES = (10_000, 100_000)
SEGMENTS = 20


async def _fill(url: str, count: int) -> None:
    store: Store = open_store(url)
    kinds = [session("q", answers, audit_rate=rate) for answers in ("AAA", "ABC") for rate in (0, 0, 0, 1)]
    kinds += [with_outcome(each) for each in kinds[::3]]
    chance = random.Random(0)

    async def save(numbers: range) -> None:
        for number in numbers:
            row = f"{SEGMENT_PREFIX}topic {chance.randrange(SEGMENTS)}"
            await store.save("default", replace(chance.choice(kinds), id=f"q-{number}", counter_row=row), None)

    await asyncio.gather(*(save(range(first, count, 20)) for first in range(20)))
    await store.close()


def _read(service: Service, sessions: int) -> None:
    assert service.http.get("/v1/profiles/default/report").json()["sessions"] == sessions


def report(folder: Path) -> Iterator[Figure]:
    with Redis(folder) as few, Redis(folder) as many:
        for kind, urls in (("Redis", [few.url, many.url]), ("SQLite", [f"sqlite:///{folder}/{n}.db" for n in SIZES])):
            with Service(folder, urls[0]) as small, Service(folder, urls[1]) as large:
                for url, size in zip(urls, SIZES, strict=True):
                    asyncio.run(_fill(url, size))
                reads = (functools.partial(_read, *pair) for pair in zip((small, large), SIZES, strict=True))
                quick, slow = medians(*reads, repeats=101)
            detail = f"{slow * 1e3:.2f} ms against {quick * 1e3:.2f}"
            yield Figure(f"{kind}, the report at 100,000 sessions against 10,000", slow / quick, detail, at_most=1.5)
