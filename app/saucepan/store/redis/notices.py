"""Tells every worker of each write, through one Pub/Sub channel.

A worker publishes its notices in batches, after the writes. A PUBLISH in each write's script would go to every node
of a cluster and to every worker for every round, and an ACL without the channel would fail the write.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator

import msgspec
from redis.asyncio import Connection
from redis.exceptions import NoPermissionError, RedisError

from saucepan.errors import Unavailable
from saucepan.store.base import RECHECK_SECONDS, TIMEOUT_SECONDS, Notice
from saucepan.store.redis.topology import Topology

CHANNEL = "saucepan:changes"
BATCH_SECONDS = 0.02
RETRY_SECONDS = 1.0

_decode = msgspec.msgpack.Decoder(list[tuple[str, str | None, bool]]).decode


class Publisher:
    def __init__(self, topology: Topology) -> None:
        self._redis = topology
        self._pending: list[tuple[str, str | None, bool]] = []
        self._tasks: set[asyncio.Task[None]] = set()

    def add(self, tenant: str, session: str | None, has_events: bool) -> None:
        if not self._pending:
            self._tasks.add(task := asyncio.create_task(self._publish()))
            task.add_done_callback(self._tasks.discard)
        self._pending.append((tenant, session, has_events))

    async def close(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _publish(self) -> None:
        await asyncio.sleep(BATCH_SECONDS)
        batch, self._pending = self._pending, []
        # Subscribers use the same server and ACL. If this fails they have lost their subscription, and are polling.
        with contextlib.suppress(Unavailable):
            await self._redis.call(CHANNEL, ("PUBLISH", CHANNEL, msgspec.msgpack.encode(batch)))


async def subscribe(topology: Topology) -> AsyncGenerator[Notice | None, None]:
    """Implement `Store.changes`."""
    while True:
        with contextlib.suppress(Unavailable, RedisError, OSError, msgspec.DecodeError):
            async with contextlib.aclosing(_listen(topology)) as notices:
                async for notice in notices:
                    yield notice
        yield None
        await asyncio.sleep(RETRY_SECONDS)


async def may_subscribe(topology: Topology) -> bool:
    """Return whether the ACL allows the channel."""
    connection = topology.connect(await topology.primary(CHANNEL))
    try:
        await _subscribe(connection)
    except (RedisError, OSError) as error:
        return not isinstance(error, NoPermissionError)
    finally:
        await connection.disconnect(nowait=True)
    return True


async def _subscribe(connection: Connection) -> None:
    async with asyncio.timeout(TIMEOUT_SECONDS):
        await connection.send_command("SUBSCRIBE", CHANNEL)
        await connection.read_response()


async def _listen(topology: Topology) -> AsyncGenerator[Notice | None, None]:
    """Yield notices until the server stops answering or is no longer the channel's primary."""
    address, resets = await topology.primary(CHANNEL), topology.resets
    connection = topology.connect(address)
    try:
        await _subscribe(connection)
        recheck_at, pinged = 0.0, False
        while address == await topology.primary(CHANNEL) and resets == topology.resets:
            if time.monotonic() > recheck_at:
                recheck_at = time.monotonic() + RECHECK_SECONDS
                yield None
            if reply := await connection.read_response(timeout=TIMEOUT_SECONDS):
                pinged = False
                for notice in _decode(reply[2]) if reply[0] == b"message" else ():
                    yield Notice(*notice)
            elif pinged:
                return
            else:
                pinged = True
                await connection.send_command("PING")
    finally:
        await connection.disconnect(nowait=True)
