"""Where a body is read: a small one on the spot, and a large one in a child process.

The JSON decoder holds the GIL, so on a thread a large body would still stall every other request.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from typing import Any, Generic, Protocol, TypeVar

from saucepan.children import Child, ChildDied, Pool
from saucepan.core.settings import Settings
from saucepan.errors import SaucepanError, Unavailable
from saucepan.reading.decoding import Bytes
from saucepan.service.forms import Form, Head

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# About a millisecond and a half of reading.
LARGE_BYTES = 512 * 1024


class Opened(Protocol[T_co]):
    head: Head

    async def read(self, settings: Settings) -> T_co: ...


class _Here(Generic[T]):
    def __init__(self, form: Form[T]) -> None:
        self._form = form
        self.head = form.head

    async def read(self, settings: Settings) -> T:
        return self._form.read(settings.answer_kind, settings.top_k)

    async def __aenter__(self) -> "_Here[T]":
        return self

    async def __aexit__(self, *error: object) -> None:
        pass


class _InChild:
    head: Head

    def __init__(self, child: Child, threads: ThreadPoolExecutor) -> None:
        self._child = child
        self._threads = threads

    async def read(self, settings: Settings) -> Any:
        return await self.ask(("read", settings.answer_kind, settings.top_k))

    async def ask(self, *request: Any) -> Any:
        reply = await asyncio.wrap_future(self._threads.submit(self._child.ask, *request))
        if isinstance(reply, SaucepanError):
            raise reply
        return reply


class Intake:
    def __init__(self, readers: int) -> None:
        self._pool = Pool("saucepan.service.intake_child")
        self._places = asyncio.Semaphore(readers)
        self._threads = ThreadPoolExecutor(readers, "saucepan-intake")

    def warm(self) -> None:
        self._pool.warm()

    def close(self) -> None:
        self._threads.shutdown()
        self._pool.close()

    def open(self, form: Callable[[Bytes], Form[T]], chunks: list[bytes]) -> AbstractAsyncContextManager[Opened[T]]:
        """Decode a body. A large one's `chunks` are emptied as they are passed on, to free their memory."""
        size = sum(map(len, chunks))
        return _Here(form(b"".join(chunks))) if size < LARGE_BYTES else self._in_child(form, chunks, size)

    @contextlib.asynccontextmanager
    async def _in_child(self, form: object, chunks: list[bytes], size: int) -> AsyncIterator[_InChild]:
        refusal = None
        try:
            async with self._places:
                with self._pool.borrow() as child:
                    opened = _InChild(child, self._threads)
                    try:
                        opened.head = await opened.ask(("open", form, size), _drain(chunks))
                        yield opened
                    except SaucepanError as error:
                        refusal = error  # No fault of the child's, which can serve again.
                    child.tell(("close",))
        except ChildDied:
            raise Unavailable("the process that reads large bodies ended; try again", code="busy") from None
        if refusal:
            raise refusal


def _drain(chunks: list[bytes]) -> Iterator[bytes]:
    chunks.reverse()
    while chunks:
        yield chunks.pop()
