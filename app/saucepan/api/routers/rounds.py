"""A session's rounds."""

from fastapi import APIRouter, Request, Response

from saucepan import tracing
from saucepan.api.dependencies import BodyDep, SessionsDep, Writer
from saucepan.api.openapi import errors, reply, request_body
from saucepan.api.parameters import SessionId
from saucepan.api.responses import StructResponse
from saucepan.intake.decoders import RoundDecoder
from saucepan.reading.documents import RoundInput
from saucepan.verdict import Verdict

router = APIRouter(prefix="/v1/sessions/{id}/rounds", tags=["rounds"])

_VERDICT = reply(Verdict, "The round's verdict.", {"Idempotent-Replayed": "`true` if this was stored already."})


@router.post("", responses={200: _VERDICT, **errors(409)}, openapi_extra=request_body(RoundInput))
async def add_round(id: SessionId, caller: Writer, sessions: SessionsDep, body: BodyDep, request: Request) -> Response:
    """Add a round and return its verdict. Sending the same round again is safe."""
    with tracing.server_span("add_round", id, request.headers) as span:
        async with body.posted(RoundDecoder) as posted:
            verdict, replayed = await sessions.add_round(caller.tenant, id, posted)
        span.record(verdict, replayed=replayed)
    return StructResponse(verdict, headers={"Idempotent-Replayed": "true"} if replayed else None)
