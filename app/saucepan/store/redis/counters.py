"""The report's counters. Each shard has its own, so that one script writes a session and its counters."""

import asyncio
from datetime import UTC, date, datetime

from saucepan.core.report.counters import CounterRow, Counts
from saucepan.store.redis import keys
from saucepan.store.redis.client import Client


class Counters(Client):
    async def counters(self, tenant: str, profile: str, day: date) -> list[CounterRow]:
        shards = await asyncio.gather(
            *(self._command("HGETALL", keys.counters(tenant, shard, profile, day)) for shard in range(keys.SHARDS))
        )
        rows = (row for fields in shards for row in zip(fields[::2], fields[1::2], strict=True))
        return [CounterRow(profile, day, name.decode(), Counts.parse(counts)) for name, counts in rows]

    async def counted_since(self) -> datetime | None:
        seconds = await self._command("GET", keys.COUNTING)
        return datetime.fromtimestamp(int(seconds), UTC) if seconds else None
