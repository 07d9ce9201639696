"""Listing, searching and counting sessions."""

import asyncio
import contextlib
import heapq
import re
from collections.abc import AsyncGenerator
from functools import partial

from saucepan.core.limits import NAME_PATTERN
from saucepan.store import listing
from saucepan.store.base import Query
from saucepan.store.redis import keys
from saucepan.store.redis.client import Script, now_milliseconds
from saucepan.store.redis.merging import merge_shards
from saucepan.store.redis.sessions import Sessions

_PAGE = Script("index", "page")
_COUNT = Script("index", "count")


class Lists(Sessions, listing.Paging):
    async def count(self, tenant: str, query: Query) -> int:
        if query.id_prefix:
            return sum([len(batch) async for batch in self._search(tenant, query, None, 5000)])
        return sum(await asyncio.gather(*(self._count(tenant, query, shard) for shard in range(keys.SHARDS))))

    def positions(self, tenant: str, query: Query, after: str | None, wanted: int) -> AsyncGenerator[list[str], None]:
        if query.id_prefix:
            return self._search(tenant, query, after, wanted)
        prefixes, earliest = _prefixes(query), listing.earliest(query)

        async def read(shard: int, last: str | None, count: int) -> list[str]:
            arguments = (now_milliseconds(), last or after or "~", earliest, count, prefixes)
            found = await self._run(_PAGE, [keys.key(tenant, shard, "index")], *arguments)
            return heapq.nlargest(count, found.decode().split())

        return merge_shards(read, keys.SHARDS, wanted, reverse=True)

    async def _count(self, tenant: str, query: Query, shard: int) -> int:
        arguments = (now_milliseconds(), listing.earliest(query), _prefixes(query))
        while (count := await self._run(_COUNT, [keys.key(tenant, shard, "index")], *arguments)) is None:
            pass
        return int(count)

    async def _search(
        self, tenant: str, query: Query, after: str | None, wanted: int
    ) -> AsyncGenerator[list[str], None]:
        """Yield the positions of the matches whose id has the query's prefix, in the order of their ids."""
        prefix = query.id_prefix or ""
        if not re.fullmatch(NAME_PATTERN, prefix):
            return
        # "!" sorts before every character that an id can have, and "~" after them all.
        start = max(prefix, listing.id_at(after) + "!") if after else prefix

        async def read(shard: int, last: str | None, count: int) -> list[str]:
            bounds = (f"({last}" if last else f"[n {start}", f"(n {prefix}~")
            members = await self._command("ZRANGEBYLEX", keys.key(tenant, shard, "index"), *bounds, "LIMIT", 0, count)
            return [member.decode() for member in members]

        matching = partial(_matching_positions, query, set(listing.states(query)))
        async with contextlib.aclosing(merge_shards(read, keys.SHARDS, wanted)) as batches:
            async for members in batches:
                yield matching(members)


def _prefixes(query: Query) -> str:
    """Return how the index members that match the query begin, with commas between the alternatives."""
    if query.profile_version is not None:
        kind = f"v {query.profile} {query.profile_version}"
    else:
        kind = f"p {query.profile}" if query.profile else "a"
    if query.profile and not re.fullmatch(NAME_PATTERN, query.profile):
        return ""
    return ",".join(f"{kind} {state} " for state in listing.states(query))


def _matching_positions(query: Query, states: set[str], members: list[str]) -> list[str]:
    earliest, now = listing.earliest(query), now_milliseconds()
    return [
        f"{created}-{id}"
        for _, id, created, state, profile, version, expires in map(str.split, members)
        if state in states
        and created >= earliest
        and int(expires) > now
        and (query.profile or profile) == profile
        and query.profile_version in (None, int(version))
    ]
