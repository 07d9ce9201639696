"""Receiving a body within its limits: of size, of time, and of the bytes that a worker holds at once."""

import asyncio
import zlib
from collections.abc import AsyncIterator

from starlette.requests import Request

from saucepan.core.limits import MAX_BODY_BYTES
from saucepan.errors import Invalid, TooLarge, TooSlow, Unavailable, UnsupportedMedia

# The server buffers this much of any request anyway. Bodies within it skip the queue, so large ones cannot
# starve them.
FREE_BYTES = 64 * 1024
SMALL_DOCUMENT_BYTES = 256 * 1024
INFLATE_STEP = 2**20


class Budget:
    """The bytes of request bodies that one worker may hold."""

    def __init__(self, total: int, queue_seconds: float, body_seconds: float) -> None:
        self.free = total
        self.body_seconds = body_seconds
        self._queue_seconds = queue_seconds
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()

    async def wait_for(self, size: int) -> None:
        """Take `size` bytes, in order of arrival."""
        try:
            async with asyncio.timeout(self._queue_seconds), self._turn:
                while size > self.free:
                    self._freed.clear()
                    await self._freed.wait()
        except TimeoutError:
            raise _busy() from None
        self.free -= size

    def take(self, size: int) -> None:
        """Take more for a body that is under way. It cannot wait, since it holds what others wait for."""
        if size > self.free:
            raise _busy()
        self.free -= size

    def give_back(self, size: int) -> None:
        self.free += size
        self._freed.set()


class Body:
    """`async with Body(…) as chunks` receives the body, and holds its share of the budget to the end."""

    def __init__(
        self,
        request: Request,
        budget: Budget,
        limit: int = MAX_BODY_BYTES,
        media_type: str = "application/json",
    ) -> None:
        self._request = request
        self._budget = budget
        self._limit = limit
        self._media_type = media_type
        self._held = 0

    async def __aenter__(self) -> list[bytes]:
        headers = self._request.headers
        # No web page can send JSON to another origin without a preflight, which the service never grants.
        if headers.get("content-type", "").partition(";")[0].strip().lower() != self._media_type:
            raise UnsupportedMedia(f"send the body with `Content-Type: {self._media_type}`")
        encoding = headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip", "x-gzip"):
            raise UnsupportedMedia("the only Content-Encoding that is understood is gzip")
        if (declared := int(headers.get("content-length", 0))) > self._limit:
            raise self._too_large()
        if declared > FREE_BYTES:
            await self._budget.wait_for(declared)
            self._held = declared
        try:
            async with asyncio.timeout(self._budget.body_seconds):
                return await self._gather(self._received() if encoding == "identity" else self._inflated())
        except BaseException as error:
            await self.__aexit__()
            if isinstance(error, TimeoutError):
                raise TooSlow(f"the body did not arrive within {self._budget.body_seconds:g} s") from None
            raise

    async def __aexit__(self, *error: object) -> None:
        if self._held:
            self._budget.give_back(self._held)

    async def _gather(self, source: AsyncIterator[bytes]) -> list[bytes]:
        chunks, size = [], 0
        async for chunk in source:
            if (size := size + len(chunk)) > self._limit:
                raise self._too_large()
            if size > FREE_BYTES and size > self._held:
                self._budget.take(size - self._held)
                self._held = size
            chunks.append(chunk)
        return chunks

    async def _received(self) -> AsyncIterator[bytes]:
        size, more = 0, True
        while more:
            message = await self._request.receive()
            if message["type"] != "http.request":
                raise TooSlow("the connection closed before the body's end", code="body_incomplete")
            chunk, more = message.get("body", b""), message.get("more_body", False)
            if (size := size + len(chunk)) > self._limit:
                raise self._too_large()
            yield chunk

    async def _inflated(self) -> AsyncIterator[bytes]:
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
        try:
            async for pending in self._received():
                while chunk := inflater.decompress(pending, INFLATE_STEP):
                    yield chunk
                    pending = inflater.unconsumed_tail
                    await asyncio.sleep(0)
                if inflater.unused_data:
                    raise zlib.error("data follows its end")
            if not inflater.eof:
                raise zlib.error("it is cut short")
        except zlib.error as error:
            raise Invalid(f"the body is not valid gzip: {error}", code="malformed_gzip") from None

    def _too_large(self) -> TooLarge:
        limit = f"{self._limit >> 20} MiB" if self._limit >= 2**20 else f"{self._limit >> 10} KiB"
        return TooLarge(f"the body is larger than the limit of {limit}, counted after gzip is undone")


def _busy() -> Unavailable:
    return Unavailable("the worker holds as many large bodies as it may; try again", code="busy")
