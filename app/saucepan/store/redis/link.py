"""One connection to one Redis server, shared by all requests.

Commands that arrive together go out as one pipeline, which costs far less than a pooled connection each. It
also puts WAIT on the connection that wrote, the only one it covers, and leaves no pool to run out. Nothing is
retried here: a write whose reply was lost may have been applied.
"""

import asyncio
from collections.abc import Callable
from typing import Any, cast

import hiredis
from redis.asyncio import Connection
from redis.exceptions import RedisError, ResponseError

from saucepan.errors import Unavailable
from saucepan.store.redis.diagnosis import diagnose, refused, unavailable

Command = tuple[str | bytes | int, ...]

# Below the store's timeout, so that a missing replica is reported as such.
WAIT_MILLISECONDS = 1000
# Short enough that the pipeline behind this one, which may wait as long, does not time out.
BEST_EFFORT_WAIT_MILLISECONDS = 500

# redis-py's own packing takes several times as long. The type that hiredis declares allows only one argument.
_pack = cast(Callable[[Command], bytes], hiredis.pack_command)


class Link:
    """With `best_effort`, a write succeeds even if `wait_replicas` replicas have not acknowledged it in time."""

    def __init__(
        self,
        connection: Connection,
        timeout: float,
        wait_replicas: int = 0,
        *,
        best_effort: bool = False,
        sentinel: bool = False,
    ) -> None:
        self._connection = connection
        self._address = (connection.host, int(connection.port))
        self._timeout = timeout
        self._wait_replicas = wait_replicas
        self._best_effort = best_effort
        self._sentinel = sentinel
        self._queue: list[tuple[bytes, asyncio.Future[Any]]] = []
        self._deadline = 0.0
        self._sender: asyncio.Task[None] | None = None
        self._must_reconnect = False

    def send(self, command: Command) -> asyncio.Future[Any]:
        """Return the reply, which may be a `ResponseError`. It raises `Unavailable` if none came in time."""
        loop = asyncio.get_running_loop()
        if not self._queue:
            self._deadline = loop.time() + self._timeout
        self._queue.append((_pack(command), reply := loop.create_future()))
        if self._sender is None:
            self._sender = loop.create_task(self._drain())
        return reply

    def reconnect(self) -> None:
        """Use a new connection, and so look the host up again, from the next pipeline on."""
        self._must_reconnect = True

    async def close(self) -> None:
        if self._sender:
            await self._sender
        await self._connection.disconnect(nowait=True)

    async def _drain(self) -> None:
        try:
            while self._queue:
                batch, self._queue = self._queue, []
                replies = await self._exchange([command for command, _ in batch])
                for (_, future), reply in zip(batch, replies, strict=True):
                    if future.done():
                        continue
                    if isinstance(reply, Unavailable):
                        # Each request gets its own exception, as raising one adds to its traceback.
                        future.set_exception(unavailable(reply.detail, reply.__cause__))
                    else:
                        future.set_result(reply)
        finally:
            self._sender = None

    async def _exchange(self, commands: list[bytes]) -> list[Any]:
        """Return each command's reply, or an `Unavailable` in its place."""
        milliseconds = BEST_EFFORT_WAIT_MILLISECONDS if self._best_effort else WAIT_MILLISECONDS
        wait = [_pack(("WAIT", self._wait_replicas, milliseconds))] if self._wait_replicas else []
        try:
            async with asyncio.timeout_at(self._deadline):
                await self._connect()
                await self._connection.send_packed_command(b"".join(commands + wait), check_health=False)
                replies = [await self._read() for _ in commands + wait]
        except Exception as error:
            await self._connection.disconnect(nowait=True)
            cause = diagnose(error, self._address, sentinel=self._sentinel)
            return [unavailable(f"Redis cannot be reached ({type(error).__name__}); try again", cause)] * len(commands)
        if wait and (failure := self._unreplicated(replies.pop())):
            return [reply if isinstance(reply, ResponseError) else failure for reply in replies]
        return replies

    def _unreplicated(self, acknowledged: int | ResponseError) -> Unavailable | None:
        if self._best_effort:
            return None
        if isinstance(acknowledged, ResponseError):
            self.reconnect()  # A replica refuses WAIT, and the address may lead to the new primary by now.
            return refused(acknowledged, self._address)
        if acknowledged < self._wait_replicas:
            return Unavailable(f"fewer than {self._wait_replicas} Redis replicas acknowledged the write; try again")
        return None

    async def _connect(self) -> None:
        connection = self._connection
        try:
            # An idle connection has something to read only if the server has closed it.
            if not self._must_reconnect and connection.is_connected and not await connection.can_read():
                return
        except RedisError:
            pass
        self._must_reconnect = False
        await connection.disconnect(nowait=True)
        await connection.connect()  # type: ignore[no-untyped-call]

    async def _read(self) -> Any:
        try:
            return await self._connection.read_response()
        except ResponseError as error:
            return error
