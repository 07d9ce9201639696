"""Where a body is read: a small one in the worker, and a large one in a child process.

The JSON decoder holds the GIL, so on a thread a large body would still stall every other request. The body
goes to the child in a memory file, which only Linux has; elsewhere every body is read in the worker.
"""

import asyncio
import contextlib
import signal
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from typing import Any, Generic, TypeVar

from saucepan.answers.allowance import TooMuchText, limited_to
from saucepan.children import Child, ChildDied, Pool
from saucepan.core.limits import MAX_BODY_BYTES
from saucepan.core.settings import ReadingOptions
from saucepan.errors import SaucepanError, Unavailable
from saucepan.fair_queue import FairQueue
from saucepan.formats.decoding import Bytes
from saucepan.intake.decoders import Decoder, too_dense
from saucepan.memory import HAS_MEMORY_FILES, memory_file
from saucepan.service.bodies import DecodedBody

H = TypeVar("H")
T = TypeVar("T")

# About a millisecond and a half of reading.
LARGE_BYTES = 512 * 1024
# Searching text for its answer can take a thousand times as long as skipping over as many bytes of logprobs.
LARGE_TEXT_CHARS = 24_000


class _InWorker(Generic[H, T]):
    """A small body. If it turns out to have much text, a child reads it after all."""

    def __init__(self, decoder: Decoder[H, T], in_child: Callable[[], AbstractAsyncContextManager["_InChild"]]) -> None:
        self._decoder = decoder
        self._in_child = in_child
        self.header = decoder.header

    async def read(self, options: ReadingOptions) -> T:
        with contextlib.suppress(TooMuchText), limited_to(LARGE_TEXT_CHARS if HAS_MEMORY_FILES else None):
            return self._decoder.read(options)
        async with self._in_child() as body:
            content: T = await body.read(options)
        return content

    async def __aenter__(self) -> "_InWorker[H, T]":
        return self

    async def __aexit__(self, *error: object) -> None:
        pass


class _Reader(Child):
    """A child, and the memory that it shares. Unlike /dev/shm, a container does not limit it to 64 MiB."""

    def __init__(self) -> None:
        self._memory = memory_file()
        self._memory.truncate(MAX_BODY_BYTES)
        super().__init__("saucepan.intake.child", (self._memory.fileno(),))

    def open(self, decoder: object, chunks: list[bytes]) -> Any:
        self.wait_until_ready()
        self._memory.seek(0)
        chunks.reverse()
        while chunks:
            self._memory.write(chunks.pop())
        self._memory.flush()
        return self.ask(("open", decoder, self._memory.tell()))

    def close(self) -> None:
        """Release the body. The shared memory is reused only after the child's next ready message."""
        self.tell(("close",))
        self.ready = False

    def kill(self) -> None:
        super().kill()
        self._memory.close()


class _InChild:
    header: Any

    def __init__(self, child: _Reader, threads: ThreadPoolExecutor) -> None:
        self._child = child
        self._threads = threads

    async def read(self, options: ReadingOptions) -> Any:
        return await self.call(self._child.ask, ("read", options))

    async def call(self, method: Callable[..., Any], *arguments: object) -> Any:
        reply = await asyncio.wrap_future(self._threads.submit(method, *arguments))
        if isinstance(reply, SaucepanError):
            raise reply
        return reply


class Intake:
    def __init__(self, readers: int) -> None:
        self._pool = Pool(_Reader)
        self._queue = FairQueue(readers, spare=1)
        self._threads = ThreadPoolExecutor(readers + 1, "saucepan-intake")
        # The latest failure of the store that a body met while it held a reader.
        self._outage: Unavailable | None = None

    def warm(self) -> None:
        if HAS_MEMORY_FILES:
            self._pool.warm()

    def close(self) -> None:
        self._threads.shutdown()
        self._pool.close()

    def open(
        self, decoder: Callable[[Bytes], Decoder[H, T]], chunks: list[bytes]
    ) -> AbstractAsyncContextManager[DecodedBody[H, T]]:
        """Decode a body. A large one's `chunks` are emptied as they are passed on, to free their memory."""
        if HAS_MEMORY_FILES and sum(map(len, chunks)) >= LARGE_BYTES:
            return self._in_child(decoder, chunks)
        return _InWorker(decoder(b"".join(chunks)), lambda: self._in_child(decoder, chunks))

    @contextlib.asynccontextmanager
    async def _in_child(self, decoder: object, chunks: list[bytes]) -> AsyncIterator[_InChild]:
        refusal, outage_on_arrival = None, self._outage
        try:
            async with self._queue.turn():
                if self._outage and self._outage is not outage_on_arrival:
                    # An earlier body found the store unavailable. Fail at once, or each would time out in turn.
                    raise Unavailable(f"{self._outage.detail} (found while this body waited its turn)")
                with self._pool.borrow() as child:
                    opened = _InChild(child, self._threads)
                    try:
                        opened.header = await opened.call(child.open, decoder, chunks)
                        yield opened
                    except SaucepanError as error:
                        refusal = error  # The child is not at fault, so it goes back to the pool.
                    child.close()
                if isinstance(refusal, Unavailable) and refusal.code == "store_unavailable":
                    self._outage = Unavailable(refusal.detail)
        except ChildDied:
            if child.exit_status == -signal.SIGPROF:
                raise too_dense() from None
            raise Unavailable("the process that reads large bodies ended; try again", code="busy") from None
        if refusal:
            raise refusal
