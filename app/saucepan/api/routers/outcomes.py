"""A session's outcome."""

from fastapi import APIRouter, Response

from saucepan.api.dependencies import BodyDep, SessionsDep, Writer
from saucepan.api.openapi import errors, reply, request_body
from saucepan.api.parameters import SessionId
from saucepan.api.responses import StructResponse
from saucepan.core.views import SessionView, view
from saucepan.errors import invalid
from saucepan.reading.documents import OutcomeInput

router = APIRouter(prefix="/v1/sessions/{id}/outcome", tags=["outcomes"])


@router.put("", responses={200: reply(SessionView), **errors(404)}, openapi_extra=request_body(OutcomeInput))
async def put_outcome(id: SessionId, caller: Writer, sessions: SessionsDep, body: BodyDep) -> Response:
    """Record the right answer, or a judgement of one answer, in place of any earlier outcome."""
    if (outcome := (await body.document(OutcomeInput)).unparsed_outcome()) is None:
        raise invalid("gold", "is required, or else `answer` with `correct`")
    return StructResponse(view(await sessions.set_outcome(caller.tenant, id, outcome)))
