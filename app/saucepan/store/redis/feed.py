"""The event feed: the merge of a tenant's streams. A cursor holds the last id that was read from each."""

import asyncio
import contextlib
from collections import Counter
from datetime import datetime
from typing import NamedTuple

from saucepan.store import event_codec
from saucepan.store.base import EventPage, StoredEvent
from saucepan.store.redis import keys
from saucepan.store.redis.client import Client, Script
from saucepan.store.redis.merging import merge_shards

# A stream entry's milliseconds and sequence number.
StreamId = tuple[int, int]

# How the name of a webhook receiver's consumer group begins.
RECEIVER_PREFIX = "receiver:"
TRIMMED_AT_ONCE = 500

_READ = Script("groups", "read_feed")
_TRIM = Script("groups", "trim_feed")


class _Entry(NamedTuple):
    stream: int
    id: StreamId
    event: StoredEvent


class Feed(Client):
    async def events(self, tenant: str, cursor: str | None, limit: int) -> EventPage:
        streams = keys.feeds(tenant)
        numbers = [0] * 2 * len(streams)
        if cursor is not None:
            numbers = event_codec.unpack_cursor(tenant, cursor, len(numbers))
        read_to: list[StreamId] = list(zip(numbers[::2], numbers[1::2], strict=True))
        # An event that a failover could still lose would come again under another id, so wait until replicas have it.
        wait = bool(self._redis.wait_replicas)

        async def read(stream: int, last: _Entry | None, count: int) -> list[_Entry]:
            after = last.id if last else read_to[stream]
            arguments = ("{}-{}".format(*after), count, int(wait))
            last_trimmed, *flat = await self._run(_READ, [streams[stream]], *arguments, write=wait)
            if parse_id(last_trimmed) > after:
                if cursor is not None:
                    raise event_codec.trimmed_cursor()
                read_to[stream] = parse_id(last_trimmed)
            return [
                _Entry(stream, parse_id(id), event_codec.unpack_event(tenant, handle(stream, id), record))
                for id, record in zip(flat[::2], flat[1::2], strict=True)
            ]

        entries: list[_Entry] = []
        batches = merge_shards(read, len(streams), limit, key=lambda each: (each.id[0], each.event.entry.at))
        async with contextlib.aclosing(batches):
            async for batch in batches:
                entries += batch[: limit - len(entries)]
                if len(entries) == limit:
                    break
        for entry in entries:
            read_to[entry.stream] = max(read_to[entry.stream], entry.id)
        next = event_codec.pack_cursor(tenant, [number for id in read_to for number in id])
        return EventPage([entry.event for entry in entries], next)

    async def trim_events(self, before: datetime) -> Counter[tuple[str, str]]:
        first_kept, undelivered = max(int(before.timestamp() * 1000), 1), Counter[tuple[str, str]]()

        async def trim(tenant: str, stream: str) -> None:
            removed = TRIMMED_AT_ONCE
            while removed == TRIMMED_AT_ONCE:
                removed, *flat = await self._run(_TRIM, [stream], first_kept, TRIMMED_AT_ONCE)
                for group, count in zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True):
                    if count and group.startswith(RECEIVER_PREFIX):
                        undelivered[tenant, group.removeprefix(RECEIVER_PREFIX)] += count

        for tenant in await self.tenants():
            await asyncio.gather(*(trim(tenant, stream) for stream in keys.feeds(tenant)))
        return undelivered


def parse_id(id: bytes) -> StreamId:
    milliseconds, _, sequence = id.partition(b"-")
    return int(milliseconds), int(sequence)


def handle(stream: int, id: bytes) -> str:
    return f"{stream} {id.decode()}"
