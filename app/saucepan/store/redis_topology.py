"""Which Redis server holds a key: the only one, a Sentinel's primary, or a cluster's."""

import asyncio
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis.asyncio import Connection
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.crc import key_slot
from redis.exceptions import NoScriptError, ResponseError

from saucepan.errors import Invalid, Unavailable
from saucepan.store.base import TIMEOUT_SECONDS
from saucepan.store.redis_link import Command, Link

Address = tuple[str, int]
Connector = Callable[[Address], Connection]
# The first slot, the last, and their primary.
Ranges = list[tuple[int, int, Address]]

DISCOVERY_SECONDS = 0.6
# An old primary goes on taking writes for a while after a failover, so errors alone do not reveal one.
REFRESH_SECONDS = 0.5
LAST_SLOT = 16383


class Topology:
    """A single server. The subclasses discover their primaries by asking the seeds."""

    def __init__(self, connector: Connector, seeds: list[Address], wait_replicas: int) -> None:
        self.wait_replicas = wait_replicas
        self._connector = connector
        self._seeds = seeds
        self._links: dict[tuple[Address, bool], Link] = {}

    async def ranges(self) -> Ranges:
        return [(0, LAST_SLOT, self._seeds[0])]

    def forget(self) -> None:
        """Stop trusting what was discovered."""

    async def call(self, key: str, command: Command, *, write: bool = False, source: str = "") -> Any:
        """Run `command` on the primary of `key`. For EVALSHA, `source` is the script."""
        ranges = await self.ranges()
        slot = key_slot(key.encode()) if len(ranges) > 1 else ranges[0][0]
        try:
            address = next((address for first, last, address in ranges if first <= slot <= last), None)
            if address is None:
                raise Unavailable("a part of the Redis cluster has no primary; try again")
            link = self.link(address, write=write)
            reply = await link.send(command)
            if isinstance(reply, NoScriptError):
                # A restart or failover empties the script cache. Nothing ran, so this is no second write.
                reply = await link.send(("EVAL", source, *command[2:]))
            if isinstance(reply, ResponseError):
                raise Unavailable(f"Redis refused the command ({type(reply).__name__}); try again") from reply
        except Unavailable:
            self.forget()
            raise
        return reply

    def link(self, address: Address, *, write: bool = False) -> Link:
        # Reads get a connection of their own where writes wait for replicas.
        waits = write and self.wait_replicas > 0
        if (link := self._links.get((address, waits))) is None:
            link = Link(self._connector(address), TIMEOUT_SECONDS, self.wait_replicas if waits else 0)
            self._links[address, waits] = link
        return link

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links.values()))


class Discovered(Topology):
    def __init__(self, connector: Connector, seeds: list[Address], wait_replicas: int, asker: Connector) -> None:
        super().__init__(connector, seeds, wait_replicas)
        self._asker = asker
        self._advisers: dict[Address, Link] = {}
        self._ranges: Ranges = []
        self._asked_at = 0.0
        self._asking: asyncio.Task[None] | None = None

    async def discover(self) -> Ranges:
        raise NotImplementedError

    async def ranges(self) -> Ranges:
        age = time.monotonic() - self._asked_at
        if self._asking is None and age > REFRESH_SECONDS:
            self._asking = asyncio.create_task(self._refresh())
        # While traffic flows the refresh runs beside it. After a pause or an error, it comes first.
        if self._asking and (age > 4 * REFRESH_SECONDS or not self._ranges):
            await asyncio.shield(self._asking)
        if not self._ranges:
            raise Unavailable("no Redis primary is known: no sentinel or cluster node named one; try again")
        return self._ranges

    def forget(self) -> None:
        self._asked_at = 0.0

    async def ask(self, addresses: list[Address], *command: str) -> dict[Address, list[Any]]:
        """The replies of those that answered."""
        for address in addresses:
            if address not in self._advisers:
                self._advisers[address] = Link(self._asker(address), DISCOVERY_SECONDS)
        sent = [self._advisers[address].send(command) for address in addresses]
        replies = await asyncio.gather(*sent, return_exceptions=True)
        return {a: reply for a, reply in zip(addresses, replies, strict=True) if isinstance(reply, list)}

    async def _refresh(self) -> None:
        try:
            self._ranges = await self.discover() or self._ranges
            self._asked_at = time.monotonic()
        finally:
            self._asking = None

    async def close(self) -> None:
        if self._asking:
            await self._asking
        await asyncio.gather(super().close(), *(link.close() for link in self._advisers.values()))


class Sentinels(Discovered):
    name = ""

    async def discover(self) -> Ranges:
        replies, addresses = await asyncio.gather(
            self.ask(self._seeds, "SENTINEL", "MASTER", self.name),
            # Unlike MASTER, this names the promoted replica as soon as the failover's epoch is in force.
            self.ask(self._seeds, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.name),
        )
        epochs = {seed: int(reply[reply.index(b"config-epoch") + 1]) for seed, reply in replies.items()}
        if (newest := max(addresses, key=lambda seed: epochs.get(seed, -1), default=None)) is None:
            return []
        host, port = addresses[newest]
        return [(0, LAST_SLOT, (host.decode(), int(port)))]


class Cluster(Discovered):
    async def discover(self) -> Ranges:
        known = list(dict.fromkeys([*self._seeds, *(address for _, _, address in self._ranges)]))
        replies = await self.ask(known, "CLUSTER", "SLOTS")
        views = [_ranges(node, slots) for node, slots in replies.items() if slots]
        return max(views, key=views.count, default=[])


def _ranges(node: Address, slots: list[Any]) -> Ranges:
    # A node that does not know its own address gives none.
    return sorted(
        (first, last, (host.decode() if host else node[0], port)) for first, last, (host, port, *_), *_ in slots
    )


def connect(url: str, wait_replicas: int) -> Topology:
    """Read `redis[s][+sentinel|+cluster]://[user:password@]host:port,…[/name][/db][?options]`."""
    try:
        return _connect(url, wait_replicas)
    except (ValueError, TypeError) as error:
        # The URL may hold a password, and so may the text of a parser's error.
        cause = str(error) if isinstance(error, Invalid | TypeError) else "a host, port or option is malformed"
        raise Invalid(f"the store's URL is not usable: {cause}") from None


def _connect(url: str, wait_replicas: int) -> Topology:
    head, _, rest = url.partition("://")
    scheme, _, mode = head.partition("+")
    location, _, query = rest.partition("?")
    authority, _, path = location.partition("/")
    credentials, at, hosts = authority.rpartition("@")
    options = dict(parse_qsl(query))
    own = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    name, _, db = path.partition("/") if mode == "sentinel" else ("", "", path)
    if mode not in ("", "sentinel", "cluster") or (mode == "" and "," in hosts):
        raise Invalid("several hosts need redis+sentinel:// or redis+cluster://")
    if mode == "sentinel" and not name:
        raise Invalid("name the primary, as in redis+sentinel://host:26379/name")

    port = 26379 if mode == "sentinel" else 6379
    parts = [urlsplit(f"//{host}") for host in hosts.split(",")]
    seeds = [(part.hostname or "localhost", part.port or port) for part in parts]
    settings: dict[str, Any] = dict(parse_url(f"{scheme}://{credentials}{at}host/{db}?{urlencode(options)}"))
    kind = settings.pop("connection_class", Connection)
    # `Link` sets the deadlines. RESP2 keeps replies of one shape on every server.
    settings |= {"retry": Retry(NoBackoff(), 0), "socket_timeout": None, "socket_connect_timeout": None}
    settings |= {"protocol": 2, "socket_keepalive": True, "decode_responses": False}

    def connector(**changes: Any) -> Connector:
        return lambda address: kind(**settings | changes | {"host": address[0], "port": address[1]})

    connector()(seeds[0])  # An unknown option fails now, and not at the first request.
    if mode == "sentinel":
        sentinels = Sentinels(connector(), seeds, wait_replicas, connector(db=0, **own))
        sentinels.name = name
        return sentinels
    if mode == "cluster":
        return Cluster(connector(), seeds, wait_replicas, connector())
    return Topology(connector(), seeds, wait_replicas)
