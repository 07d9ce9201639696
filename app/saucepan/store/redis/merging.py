"""Reads many sorted shards as one sorted sequence."""

import asyncio
import heapq
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any, TypeVar

T = TypeVar("T")


async def merge_shards(
    read: Callable[[int, T | None, int], Awaitable[list[T]]],
    shards: int,
    wanted: int,
    *,
    key: Callable[[T], Any] = lambda item: item,
    reverse: bool = False,
) -> AsyncGenerator[list[T], None]:
    """Yield the items of all shards in order, in batches. Each shard's own order is always kept.

    `read(shard, after, count)` returns a shard's next items, and fewer than `count` only at its end. `wanted` is about
    how many items the caller will take, so the work does not grow with how many there are.
    """
    count = 2 * wanted // shards + 4
    buffers = [deque[T]() for _ in range(shards)]
    unfinished: dict[int, T | None] = dict.fromkeys(range(shards))
    while unfinished:
        low = [shard for shard in unfinished if len(buffers[shard]) <= count // 2]
        replies = await asyncio.gather(*(read(shard, unfinished[shard], count) for shard in low))
        for shard, items in zip(low, replies, strict=True):
            buffers[shard] += items
            if len(items) < count:
                del unfinished[shard]
            else:
                unfinished[shard] = items[-1]
        batch = []
        tagged = [[(key(item), shard) for item in buffer] for shard, buffer in enumerate(buffers)]
        for _, shard in heapq.merge(*tagged, reverse=reverse):
            batch.append(buffers[shard].popleft())
            if not buffers[shard] and shard in unfinished:
                break  # That shard's next item may come before the others'.
        yield batch
