"""Whether Redis would take a write, and whether it is set up as it should be."""

import asyncio
import functools
import re

from redis.crc import key_slot

from saucepan.errors import Unavailable
from saucepan.store.redis.client import Client, Script
from saucepan.store.redis.diagnosis import Address
from saucepan.store.redis.notices import CHANNEL, may_subscribe

_PROBE = Script("probe")


class Health(Client):
    async def ping(self) -> None:
        ranges = sorted(await self._redis.ranges(), key=lambda each: each[1] - each[0])
        widest = {address: (first, last) for first, last, address in ranges}
        await asyncio.gather(*(self._run(_PROBE, [_probe_key(*slots)]) for slots in widest.values()))

    async def concerns(self) -> list[str]:
        if self._redis.wait_replicas:
            await asyncio.gather(*map(self._require_wait, await self._redis.primaries()))
        policies = set(await asyncio.gather(*map(self._eviction_policy, await self._redis.primaries())))
        concerns = [
            f"Redis has maxmemory-policy {policy}, so it may drop sessions when it is full; set it to noeviction"
            for policy in sorted(policies - {"noeviction", ""})
        ]
        if "" in policies:
            concerns.append("Redis does not show its maxmemory-policy to this user; make sure that it is noeviction")
        if not await may_subscribe(self._redis):
            concerns.append(
                f"the Redis user may not use the channel {CHANNEL}, so waits and webhooks poll once a second; "
                "add &saucepan:* to its ACL"
            )
        return concerns

    async def _require_wait(self, address: Address) -> None:
        try:
            await self._redis.call_server(address, "WAIT", 0, 1)
        except Unavailable as error:
            if not re.search("unknown command|not supported|unsupported|NoPermission", str(error.__cause__), re.I):
                raise
            detail = (
                "--wait-replicas needs the command WAIT, which this Redis lacks (as ElastiCache Serverless does) "
                "or its ACL forbids; allow it, or leave the flag out"
            )
            raise Unavailable(detail, code="wait_unsupported") from None

    async def _eviction_policy(self, address: Address) -> str:
        """Return the server's policy, or nothing if it refuses INFO, which is in the ACL category @dangerous."""
        try:
            info = await self._redis.call_server(address, "INFO", "memory")
        except Unavailable:
            await self._redis.call_server(address, "PING")
            return ""
        return str(dict(line.partition(":")[::2] for line in info.decode().splitlines()).get("maxmemory_policy", ""))


@functools.lru_cache(256)
def _probe_key(first: int, last: int) -> str:
    """Return a key whose slot is in that range."""
    number = 0
    while not first <= key_slot((key := f"saucepan:{{probe:{number}}}").encode()) <= last:
        number += 1
    return key
