"""Sends each command to the primary of its key, and again where Redis says that it did not run it."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import Any

from redis.asyncio import Connection
from redis.crc import key_slot
from redis.exceptions import AskError, MovedError, NoScriptError, ResponseError, TryAgainError

from saucepan.errors import Unavailable
from saucepan.store.base import TIMEOUT_SECONDS
from saucepan.store.redis.diagnosis import Address, is_from_replica, refused
from saucepan.store.redis.link import Command, Link

Connector = Callable[[Address], Connection]
# The first slot, the last, and their primary.
Ranges = list[tuple[int, int, Address]]

LAST_SLOT = 16383
# How long a command follows redirections and waits for a migrating slot. One more reply then takes at most 2 s.
REDIRECT_SECONDS = 0.9
MIGRATION_PAUSE_SECONDS = 0.03
REPLICA_CHECK_SECONDS = 1.0

# In the reply to INFO. A replica reports once a second, so a longer lag means that it hangs.
_LIVE_REPLICA = re.compile(rb"state=online,offset=\d+,lag=[01]\b")


class Topology:
    """A single server. The subclasses in `discovery` find their primaries by asking the seeds.

    A write fails unless `wait_replicas` replicas acknowledge it. With None, it waits for one replica while the primary
    has a live one, and succeeds either way.
    """

    follows_redirects = False

    def __init__(self, connect: Connector, seeds: list[Address], wait_replicas: int | None) -> None:
        self.connect = connect
        self.wait_replicas = wait_replicas
        # How often a server turned out to be a replica. Whoever has a connection of their own should then renew it.
        self.resets = 0
        self._seeds = seeds
        self._links: dict[tuple[Address, bool], Link] = {}
        # Whether each primary has a live replica, and when that was asked.
        self._replicated: dict[Address, tuple[bool, float]] = {}

    async def ranges(self) -> Ranges:
        return [(0, LAST_SLOT, self._seeds[0])]

    def invalidate(self) -> None:
        """Discover the primaries again before the next command."""

    async def primaries(self) -> list[Address]:
        return sorted({address for _, _, address in await self.ranges()})

    async def primary(self, key: str) -> Address:
        ranges = await self.ranges()
        slot = key_slot(key.encode()) if self.follows_redirects else 0
        for first, last, address in ranges:
            if first <= slot <= last:
                return address
        raise Unavailable("a part of the Redis cluster has no primary; try again")

    async def call(self, key: str, command: Command, *, write: bool = False, source: str = "") -> Any:
        """Run `command` on the primary of `key`. For EVALSHA, `source` is the script."""
        deadline, reconnected, asking = time.monotonic() + REDIRECT_SECONDS, False, False
        try:
            address = await self.primary(key)
            # Each of these errors means that nothing was written, so a repeat is not a second write.
            while isinstance(reply := await self._send(address, command, write, asking), ResponseError):
                if isinstance(reply, NoScriptError) and command[0] == "EVALSHA":
                    command = ("EVAL", source, *command[2:])  # A restart or failover empties the script cache.
                elif is_from_replica(reply) and not reconnected:
                    self._reconnect(address)
                    address, reconnected, asking = await self.primary(key), True, False
                elif not self.follows_redirects or time.monotonic() > deadline:
                    raise refused(reply, address)
                elif isinstance(reply, AskError):
                    # MovedError is a kind of AskError, and is the only kind that lasts.
                    if not (asking := not isinstance(reply, MovedError)):
                        self.invalidate()
                    address = (reply.host or address[0], reply.port)
                elif isinstance(reply, TryAgainError):
                    await asyncio.sleep(MIGRATION_PAUSE_SECONDS)
                    address, asking = await self.primary(key), False
                else:
                    raise refused(reply, address)
        except Unavailable:
            self.invalidate()
            raise
        return reply

    async def call_server(self, address: Address, *command: str | bytes | int) -> Any:
        """Run a command that has no key on one server."""
        if isinstance(reply := await self._send(address, command, False, False), ResponseError):
            raise refused(reply, address)
        return reply

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links.values()))

    async def _send(self, address: Address, command: Command, write: bool, asking: bool) -> Any:
        # Where writes wait for replicas, reads have a separate connection and so do not wait with them.
        replicas = self.wait_replicas if write else 0
        if replicas is None:
            replicas = int(await self._has_live_replica(address))
        if (link := self._links.get((address, replicas > 0))) is None:
            link = Link(self.connect(address), TIMEOUT_SECONDS, replicas, best_effort=self.wait_replicas is None)
            self._links[address, replicas > 0] = link
        if asking:
            link.send(("ASKING",)).cancel()  # It is still sent, just before the command. Only its reply is dropped.
        return await link.send(command)

    async def _has_live_replica(self, address: Address) -> bool:
        known, now = self._replicated.get(address), time.monotonic()
        if known and now - known[1] < REPLICA_CHECK_SECONDS:
            return known[0]
        if known:
            self._replicated[address] = known[0], now  # Other writes need not ask too.
        info = await self._send(address, ("INFO", "replication"), False, False)
        self._replicated[address] = isinstance(info, bytes) and bool(_LIVE_REPLICA.search(info)), now
        return self._replicated[address][0]

    def _reconnect(self, address: Address) -> None:
        """After a failover behind one address, open connections still lead to the old primary."""
        self.resets += 1
        self._replicated.pop(address, None)
        self.invalidate()
        for (linked, _), link in self._links.items():
            if linked == address:
                link.reconnect()
