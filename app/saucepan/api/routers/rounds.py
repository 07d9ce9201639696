"""A session's rounds."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from saucepan import tracing
from saucepan.api.dependencies import Reader, ResourcesDep, UploadDep
from saucepan.api.openapi import errors, reply, request_body
from saucepan.api.parameters import SessionId, WaitQuery
from saucepan.api.responses import StructResponse
from saucepan.core.limits import MAX_ROUNDS
from saucepan.inputs.schemas import RoundInput, SingleAgentInput
from saucepan.intake.decoders import decode_agent, decode_round
from saucepan.verdict import Verdict, Waiting

router = APIRouter(prefix="/v1/sessions/{id}/rounds", tags=["rounds"])

RoundNumber = Annotated[int, Path(ge=1, le=MAX_ROUNDS, examples=[3])]
AgentName = Annotated[str, Path(min_length=1, max_length=256, examples=["critic"])]

_REPLAYED = {"Idempotent-Replayed": "`true` if this was stored already."}
_VERDICT = reply(Verdict, "The round's verdict.", _REPLAYED)
_STILL_OPEN = "The round is still open."


@router.post("", responses={200: _VERDICT, **errors(409)}, openapi_extra=request_body(RoundInput))
async def add_round(id: SessionId, upload: UploadDep, request: Request) -> Response:
    """Add a round and return its verdict. Sending the same round again is safe."""
    with tracing.server_span("add_round", id, request.headers) as span:
        async with upload.body.decoded(decode_round) as decoded:
            verdict, replayed = await upload.resources.sessions.add_round(upload.tenant, id, decoded)
        span.record(verdict, replayed=replayed)
    return StructResponse(verdict, headers={"Idempotent-Replayed": "true"} if replayed else None)


@router.put(
    "/{n}/agents/{name:path}",
    responses={200: _VERDICT, 202: reply(Waiting, _STILL_OPEN, _REPLAYED), **errors(409)},
    openapi_extra=request_body(SingleAgentInput),
)
async def add_agent(id: SessionId, n: RoundNumber, name: AgentName, upload: UploadDep, request: Request) -> Response:
    """Add one agent to a round. The agent that completes the round gets its verdict. Sending it again is safe."""
    with tracing.server_span("add_agent", id, request.headers) as span:
        async with upload.body.decoded(decode_agent) as decoded:
            state, replayed = await upload.resources.open_rounds.add_agent(upload.tenant, id, n, name, decoded)
        if isinstance(state, Verdict):
            span.record(state, replayed=replayed)
    return StructResponse(state, _status(state), {"Idempotent-Replayed": "true"} if replayed else None)


@router.get(
    "/{n}", responses={200: reply(Verdict, "The round's verdict."), 202: reply(Waiting, _STILL_OPEN), **errors(404)}
)
async def get_round(
    id: SessionId,
    n: RoundNumber,
    caller: Reader,
    resources: ResourcesDep,
    query: Annotated[WaitQuery, Query()],
    request: Request,
) -> Response:
    """Return a round's verdict. With `wait`, wait for the round to close, even if no agent has posted in it yet."""
    read = partial(resources.open_rounds.get_round, caller.tenant, id, n)
    state = await resources.long_polls.run(request, caller.tenant, query.wait, read)
    return StructResponse(state, _status(state), {"Cache-Control": "no-store"})


def _status(state: Verdict | Waiting) -> int:
    return 202 if isinstance(state, Waiting) else 200
