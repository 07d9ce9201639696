"""One connection to one Redis server, shared by all requests.

Commands that arrive together go out as one pipeline, which costs far less than a pooled connection each. It
also puts WAIT on the connection that wrote, the only one it covers, and leaves no pool to run out. Nothing is
retried here: a write whose reply was lost may have been applied.
"""

import asyncio
from typing import Any

from redis.asyncio import Connection
from redis.exceptions import RedisError, ResponseError

from saucepan.errors import Unavailable

Command = tuple[str | bytes | int, ...]

# Below the store's time-out, so that a missing replica is reported as such.
WAIT_MILLISECONDS = 1000


class Link:
    def __init__(self, connection: Connection, timeout: float, wait_replicas: int = 0) -> None:
        self._connection = connection
        self._timeout = timeout
        self._wait_replicas = wait_replicas
        self._queue: list[tuple[Command, asyncio.Future[Any]]] = []
        self._deadline = 0.0
        self._sender: asyncio.Task[None] | None = None

    def send(self, command: Command) -> asyncio.Future[Any]:
        """The reply, which may be a `ResponseError`. It raises `Unavailable` if none came in time."""
        loop = asyncio.get_running_loop()
        if not self._queue:
            self._deadline = loop.time() + self._timeout
        self._queue.append((command, reply := loop.create_future()))
        if self._sender is None:
            self._sender = loop.create_task(self._drain())
        return reply

    async def close(self) -> None:
        if self._sender:
            await self._sender
        await self._connection.disconnect(nowait=True)

    async def _drain(self) -> None:
        try:
            while self._queue:
                batch, self._queue = self._queue, []
                replies = await self._exchange([command for command, _ in batch])
                for index, (_, future) in enumerate(batch):
                    if future.done():
                        continue
                    if isinstance(replies, str):
                        future.set_exception(Unavailable(replies))
                    else:
                        future.set_result(replies[index])
        finally:
            self._sender = None

    async def _exchange(self, commands: list[Command]) -> list[Any] | str:
        """The replies, or else why there are none."""
        if self._wait_replicas:
            commands.append(("WAIT", self._wait_replicas, WAIT_MILLISECONDS))
        try:
            async with asyncio.timeout_at(self._deadline):
                await self._connect()
                packed = b"".join(self._connection.pack_commands(commands))
                await self._connection.send_packed_command(packed, check_health=False)
                replies = [await self._read() for _ in commands]
        except Exception as error:
            await self._connection.disconnect(nowait=True)
            # The cause's own text names the host, which is the operator's business and not the caller's.
            return f"Redis cannot be reached ({type(error).__name__}); try again"
        if self._wait_replicas and not (isinstance(replies[-1], int) and replies[-1] >= self._wait_replicas):
            return f"fewer than {self._wait_replicas} Redis replicas acknowledged the write; try again"
        return replies

    async def _connect(self) -> None:
        connection = self._connection
        try:
            # An idle connection has something to read only if the server has closed it.
            if connection.is_connected and not await connection.can_read():
                return
        except RedisError:
            pass
        await connection.disconnect(nowait=True)
        await connection.connect()  # type: ignore[no-untyped-call]

    async def _read(self) -> Any:
        try:
            return await self._connection.read_response()
        except ResponseError as error:
            return error
