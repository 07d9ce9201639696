"""Receiving a request's body within its limits: of size, of time, and of the bytes that a worker holds at once."""

import asyncio
import contextlib
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request

from saucepan.api.budget import BodyBudget, Reservation, busy
from saucepan.core.limits import MAX_BODY_BYTES
from saucepan.errors import Invalid, TooLarge, TooSlow, UnsupportedMedia
from saucepan.formats.decoding import Bytes, decode
from saucepan.intake.readers import Intake
from saucepan.service.bodies import Decoded

H = TypeVar("H")
T = TypeVar("T")

# The server buffers this much of any request anyway. Bodies within it skip the queue, so large ones cannot
# starve them.
FREE_BYTES = 64 * 1024
SMALL_DOCUMENT_BYTES = 256 * 1024
INFLATE_STEP = 2**20
JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"


class RequestBody:
    """A body that has not been received yet.

    FastAPI would read a declared body before it checks the key, and build a Python object for every token of a round.
    So a route takes this, and calls one of its methods once the caller and the parameters have been accepted.
    """

    def __init__(self, request: Request, budget: BodyBudget, intake: Intake) -> None:
        self._request = request
        self._budget = budget
        self._intake = intake
        self._reservation = Reservation()

    @contextlib.asynccontextmanager
    async def decoded(self, decoder: Callable[[Bytes], Decoded[H, T]]) -> AsyncIterator[Decoded[H, Awaitable[T]]]:
        """Decode a document that may be large. It keeps its part of the budget until the block ends."""
        try:
            async with self._intake.open(decoder, await self._receive(MAX_BODY_BYTES, JSON)) as decoded:
                yield decoded
        finally:
            self._budget.release(self._reservation)

    async def document(self, kind: type[T]) -> T:
        """Decode a small JSON document as the msgspec type `kind`."""
        return decode(await self._small(JSON), kind)

    async def merge_patch(self) -> dict[str, Any]:
        """Decode a JSON Merge Patch, which may have its own media type or that of JSON."""
        is_own_type = self._request.headers.get("content-type", "").lower().startswith(MERGE_PATCH)
        return decode(await self._small(MERGE_PATCH if is_own_type else JSON), dict[str, Any])

    async def form(self) -> dict[str, str]:
        """Decode the fields of an HTML form. Blank fields are left out."""
        return dict(parse_qsl((await self._small("application/x-www-form-urlencoded")).decode(errors="replace")))

    async def _small(self, media_type: str) -> bytes:
        try:
            return b"".join(await self._receive(SMALL_DOCUMENT_BYTES, media_type))
        finally:
            self._budget.release(self._reservation)

    async def _receive(self, limit: int, media_type: str) -> list[bytes]:
        headers, reservation = self._request.headers, self._reservation
        # The console's sign-in form has no caller yet.
        if caller := getattr(self._request.state, "caller", None):
            reservation.tenant = caller.tenant
        # No web page can send JSON to another origin without a preflight, which the service never grants.
        if headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
            raise UnsupportedMedia(f"send the body with `Content-Type: {media_type}`")
        encoding = headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip", "x-gzip"):
            raise UnsupportedMedia("the only Content-Encoding that is understood is gzip")
        if (declared := int(headers.get("content-length", 0))) > limit:
            raise _too_large(limit)
        if declared > FREE_BYTES:
            await self._budget.reserve(reservation, declared)
        source = self._chunks(limit) if encoding == "identity" else _inflate(self._chunks(limit))
        chunks, size = [], 0
        try:
            async with asyncio.timeout(self._budget.body_seconds) as reservation.deadline:
                async for chunk in source:
                    if (size := size + len(chunk)) > limit:
                        raise _too_large(limit)
                    if size > FREE_BYTES and size > reservation.size:
                        await self._budget.reserve(reservation, size - reservation.size)
                    chunks.append(chunk)
        except TimeoutError:
            if reservation.evicted:
                raise busy() from None
            raise TooSlow(f"the body did not arrive within {self._budget.body_seconds:g} s") from None
        finally:
            reservation.deadline, reservation.evicted = None, False
        return chunks

    async def _chunks(self, limit: int) -> AsyncIterator[bytes]:
        size, more = 0, True
        while more:
            message = await self._request.receive()
            if message["type"] != "http.request":
                raise TooSlow("the connection closed before the body's end", code="body_incomplete")
            chunk, more = message.get("body", b""), message.get("more_body", False)
            if (size := size + len(chunk)) > limit:
                raise _too_large(limit)
            yield chunk


async def _inflate(compressed: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        async for pending in compressed:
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


def _too_large(limit: int) -> TooLarge:
    shown = f"{limit >> 20} MiB" if limit >= 2**20 else f"{limit >> 10} KiB"
    return TooLarge(f"the body is larger than the limit of {shown}, counted after decompression")
