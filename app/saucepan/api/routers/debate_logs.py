"""Whole debates in the log format: scoring one, and exporting the stored ones."""

from collections.abc import AsyncIterator
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from saucepan.api.dependencies import BodyDep, Reader, SessionsDep
from saucepan.api.openapi import reply, request_body
from saucepan.api.parameters import Filters
from saucepan.api.responses import StructResponse
from saucepan.core.views import Scored
from saucepan.inputs.schemas import DebateInput
from saucepan.intake.decoders import decode_debate
from saucepan.service.export import log_line

router = APIRouter(prefix="/v1", tags=["debate logs"])


class LogResponse(StreamingResponse):
    media_type = "application/x-ndjson"


@router.post("/score", responses={200: reply(Scored)}, openapi_extra=request_body(DebateInput))
async def score(caller: Reader, sessions: SessionsDep, body: BodyDep) -> Response:
    """Return every verdict of one whole debate in the log format. Nothing is stored."""
    async with body.decoded(decode_debate) as decoded:
        return StructResponse(await sessions.score(caller.tenant, decoded))


@router.get("/export", response_class=LogResponse)
async def export(caller: Reader, sessions: SessionsDep, filters: Annotated[Filters, Query()]) -> Response:
    """Stream sessions as a debate log, newest first. If the store fails part-way, the connection is broken off."""
    pages, encoder = sessions.scan(caller.tenant, filters.as_query()), msgspec.json.Encoder()
    # Read before the reply begins, so that an unavailable store is still a 503.
    first = await anext(pages)

    async def lines() -> AsyncIterator[bytes]:
        yield encoder.encode_lines(map(log_line, first))
        async for page in pages:
            yield encoder.encode_lines(map(log_line, page))

    return LogResponse(lines())
