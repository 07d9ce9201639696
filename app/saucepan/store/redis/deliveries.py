"""Webhook deliveries: each receiver is a consumer group on each of the feed's streams.

Redis records how long a pending entry has been idle, and not when it is due. So an entry is due once it has been idle
for DUE_IDLE_MILLISECONDS, and a lease or a retry sets its idle time to that much less its delay.
"""

import asyncio
import heapq
import math
import time
from collections import Counter
from datetime import UTC, datetime
from functools import partial

from saucepan.store.base import Backlog, Claim
from saucepan.store.event_codec import unpack_event
from saucepan.store.redis import keys
from saucepan.store.redis.client import Client, Script
from saucepan.store.redis.feed import RECEIVER_PREFIX, handle, parse_id

DUE_IDLE_MILLISECONDS = 24 * 3600 * 1000
# Claims belong to no worker in particular, so one consumer serves them all and none is left behind by a dead worker.
CONSUMER = "workers"

_FIND_DUE = Script("groups", "find_due")
_CLAIM = Script("claim")
_BACKLOG = Script("groups", "backlog")


class Deliveries(Client):
    async def claim_events(self, tenant: str, receiver: str, limit: int, lease_seconds: float) -> list[Claim]:
        streams, group = keys.feeds(tenant), _group(receiver)

        async def find_due(stream: int) -> list[tuple[tuple[int, int], int]]:
            run = partial(self._run, _FIND_DUE, [streams[stream]], group, DUE_IDLE_MILLISECONDS, limit // 4 + 1)
            if isinstance(reply := await run(), int):
                # The age is taken after the server's time, so a slow reply can only make the group start earlier.
                age = math.ceil((time.monotonic() - self._opened_at) * 1000)
                reply = await run(reply - age - 1)
            return [(parse_id(id), stream) for id in reply]

        async def claim(stream: int, count: int) -> list[Claim]:
            arguments = (group, CONSUMER, DUE_IDLE_MILLISECONDS, count, _idle(lease_seconds))
            rows = await self._run(_CLAIM, [streams[stream]], *arguments, write=True)
            return [
                Claim(tenant, receiver, unpack_event(tenant, handle(stream, id), record), attempt, handle(stream, id))
                for id, record, attempt in rows
            ]

        # Look first, so that the limit goes to the oldest events of whichever streams have them.
        while due := [each for found in await asyncio.gather(*map(find_due, range(len(streams)))) for each in found]:
            counts = Counter(stream for _, stream in heapq.nsmallest(limit, due))
            claimed = await asyncio.gather(*(claim(*each) for each in counts.items()))
            if any(claimed):
                return list(heapq.merge(*claimed, key=lambda each: each.event.entry.at))
        return []

    async def ack_event(self, claim: Claim) -> None:
        stream, id = _locate(claim)
        await self._command("XACK", stream, _group(claim.receiver), id)

    async def retry_event(self, claim: Claim, delay_seconds: float) -> None:
        stream, id = _locate(claim)
        group, idle = _group(claim.receiver), _idle(delay_seconds)
        await self._command("XCLAIM", stream, group, CONSUMER, 0, id, "IDLE", idle, "JUSTID")

    async def event_backlog(self, tenant: str, receiver: str) -> Backlog:
        found = await asyncio.gather(*(self._run(_BACKLOG, [each], _group(receiver)) for each in keys.feeds(tenant)))
        times = [datetime.fromtimestamp(parse_id(oldest)[0] / 1000, UTC) for count, oldest in found if count]
        return Backlog(sum(count for count, _ in found), min(times, default=None))


def _group(receiver: str) -> str:
    return RECEIVER_PREFIX + receiver


def _idle(delay_seconds: float) -> int:
    return max(DUE_IDLE_MILLISECONDS - int(delay_seconds * 1000), 0)


def _locate(claim: Claim) -> tuple[str, str]:
    stream, id = claim.handle.split()
    return keys.feeds(claim.tenant)[int(stream)], id
