"""Finds the primaries under Sentinel and in a cluster."""

import asyncio
import time
from abc import ABC, abstractmethod
from typing import Any

from saucepan.errors import Unavailable
from saucepan.store.redis.diagnosis import Address, Diagnosis, diagnose, unavailable
from saucepan.store.redis.link import Link
from saucepan.store.redis.topology import LAST_SLOT, Connector, Ranges, Topology

DISCOVERY_SECONDS = 0.6
# An old primary goes on taking writes for a while after a failover, so errors alone do not reveal one.
REFRESH_SECONDS = 0.5


class Discovered(Topology, ABC):
    """A topology whose primaries can change."""

    def __init__(self, connect: Connector, seeds: list[Address], wait_replicas: int | None) -> None:
        super().__init__(connect, seeds, wait_replicas)
        # Connects to a server that is asked for the primaries.
        self._connect_seed = connect
        self._discovery_links: dict[Address, Link] = {}
        self._failures: dict[Address, BaseException] = {}
        self._ranges: Ranges = []
        self._refreshed_at = 0.0
        self._refreshing: asyncio.Task[None] | None = None

    @abstractmethod
    async def discover(self) -> Ranges:
        """Return the primaries, or nothing if no server names them."""

    async def ranges(self) -> Ranges:
        age = time.monotonic() - self._refreshed_at
        if self._refreshing is None and age > REFRESH_SECONDS:
            self._refreshing = asyncio.create_task(self._refresh())
        # While traffic flows, commands do not wait for the refresh. After a pause or an error, they do.
        if self._refreshing and (age > 4 * REFRESH_SECONDS or not self._ranges):
            await asyncio.shield(self._refreshing)
        if not self._ranges:
            causes = " ".join(map(str, self._failures.values())) or "The cluster has no slots; create it first."
            detail = "no Redis primary is known: no sentinel or cluster node named one; try again"
            raise unavailable(detail, Diagnosis(causes))
        return self._ranges

    def invalidate(self) -> None:
        self._refreshed_at = 0.0

    async def close(self) -> None:
        if self._refreshing:
            await self._refreshing
        await asyncio.gather(super().close(), *(link.close() for link in self._discovery_links.values()))

    async def _ask(self, addresses: list[Address], *command: str) -> dict[Address, list[Any]]:
        """Return the replies of the servers that answer, and record why the others do not."""
        sentinel = isinstance(self, Sentinels)
        for address in set(addresses) - self._discovery_links.keys():
            self._discovery_links[address] = Link(self._connect_seed(address), DISCOVERY_SECONDS, sentinel=sentinel)
        sent = [self._discovery_links[address].send(command) for address in addresses]
        replies = dict(zip(addresses, await asyncio.gather(*sent, return_exceptions=True), strict=True))
        for address, reply in replies.items():
            if isinstance(reply, Unavailable):
                self._failures[address] = reply.__cause__ or reply
            elif isinstance(reply, Exception):
                self._failures[address] = diagnose(reply, address, sentinel=sentinel)
        return {address: reply for address, reply in replies.items() if isinstance(reply, list)}

    async def _refresh(self) -> None:
        try:
            self._failures.clear()
            self._ranges = await self.discover() or self._ranges
            self._refreshed_at = time.monotonic()
        finally:
            self._refreshing = None


class Sentinels(Discovered):
    """The seeds are sentinels, which monitor the primary `name`."""

    def __init__(
        self, connect: Connector, seeds: list[Address], wait_replicas: int | None, to_sentinel: Connector, name: str
    ) -> None:
        super().__init__(connect, seeds, wait_replicas)
        self._connect_seed = to_sentinel
        self._name = name

    async def discover(self) -> Ranges:
        replies, addresses = await asyncio.gather(
            self._ask(self._seeds, "SENTINEL", "MASTER", self._name),
            # Unlike MASTER, this names the promoted replica as soon as the failover's epoch is in force.
            self._ask(self._seeds, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name),
        )
        epochs = {seed: int(reply[reply.index(b"config-epoch") + 1]) for seed, reply in replies.items()}
        if (newest := max(addresses, key=lambda seed: epochs.get(seed, -1), default=None)) is None:
            return []
        host, port = addresses[newest]
        return [(0, LAST_SLOT, (host.decode(), int(port)))]


class Cluster(Discovered):
    follows_redirects = True

    async def discover(self) -> Ranges:
        known = list(dict.fromkeys([*self._seeds, *(address for _, _, address in self._ranges)]))
        replies = await self._ask(known, "CLUSTER", "SLOTS")
        views = [_ranges(node, slots) for node, slots in replies.items() if slots]
        return max(views, key=views.count, default=[])


def _ranges(node: Address, slots: list[Any]) -> Ranges:
    # A node that does not know its own address gives none.
    return sorted(
        (first, last, (host.decode() if host else node[0], port)) for first, last, (host, port, *_), *_ in slots
    )
