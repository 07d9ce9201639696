"""Where a body is read: a small one in the worker, and a large one in a child process.

The JSON decoder holds the GIL, so on a thread a large body would still stall every other request. The body
goes to the child in a memory file, which only Linux has; elsewhere every body is read in the worker.
"""

import asyncio
import contextlib
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

from saucepan.children import Child, ChildDied, Pool
from saucepan.core.limits import MAX_BODY_BYTES
from saucepan.core.settings import ReadingOptions
from saucepan.errors import SaucepanError, Unavailable
from saucepan.fair_queue import FairQueue
from saucepan.formats.decoding import Bytes
from saucepan.inputs.text_limit import TooMuchText, limited_to
from saucepan.intake.decoders import too_dense
from saucepan.memory import HAS_MEMORY_FILES, memory_file
from saucepan.service.bodies import Decoded

H = TypeVar("H")
T = TypeVar("T")

# About a millisecond and a half of reading.
LARGE_BYTES = 512 * 1024
# Searching text for its answer can take a thousand times as long as skipping over as many bytes of logprobs.
LARGE_TEXT_CHARS = 12_000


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
        self, decoder: Callable[[Bytes], Decoded[H, T]], chunks: list[bytes]
    ) -> AbstractAsyncContextManager[Decoded[H, Awaitable[T]]]:
        """Decode a body. A large one's `chunks` are emptied as they are passed on, to free their memory."""
        if HAS_MEMORY_FILES and sum(map(len, chunks)) >= LARGE_BYTES:
            return self._in_child(decoder, chunks)
        decoded = decoder(b"".join(chunks))

        async def read(options: ReadingOptions) -> T:
            """If a small body turns out to have much text, a child reads it after all."""
            with contextlib.suppress(TooMuchText), limited_to(LARGE_TEXT_CHARS if HAS_MEMORY_FILES else None):
                return decoded.read(options)
            async with self._in_child(decoder, chunks) as body:
                content: T = await body.read(options)
            return content

        return contextlib.nullcontext(Decoded(decoded.header, read))

    async def _on_thread(self, method: Callable[..., Any], *arguments: object) -> Any:
        """Return a child's reply, or raise it if it is an error."""
        reply = await asyncio.wrap_future(self._threads.submit(method, *arguments))
        if isinstance(reply, SaucepanError):
            raise reply
        return reply

    @contextlib.asynccontextmanager
    async def _in_child(self, decoder: object, chunks: list[bytes]) -> AsyncIterator[Decoded[Any, Any]]:
        refusal, outage_on_arrival = None, self._outage
        try:
            async with self._queue.turn():
                if self._outage and self._outage is not outage_on_arrival:
                    # An earlier body found the store unavailable. Fail at once, or each would time out in turn.
                    raise Unavailable(f"{self._outage.detail} (found while this body waited its turn)")
                with self._pool.borrow() as child:
                    try:
                        header = await self._on_thread(child.open, decoder, chunks)
                        yield Decoded(header, lambda options: self._on_thread(child.ask, ("read", options)))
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
