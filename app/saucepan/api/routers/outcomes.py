"""A session's outcome."""

from fastapi import APIRouter, Response

from saucepan.api.dependencies import BodyDep, SessionsDep, Writer
from saucepan.api.openapi import Responses, errors, reply, request_body
from saucepan.api.parameters import IfMatch, SessionId
from saucepan.api.responses import StructResponse
from saucepan.core.views import SessionView
from saucepan.errors import invalid
from saucepan.inputs.schemas import OutcomeInput
from saucepan.service.sessions import Sessions, etag
from saucepan.store import Stored

router = APIRouter(prefix="/v1/sessions/{id}/outcome", tags=["outcomes"])


_RESPONSES: Responses = {
    200: reply(SessionView, headers={"ETag": "The session's tag after this write."}),
    **errors(404, 412),
}


@router.put("", responses=_RESPONSES, openapi_extra=request_body(OutcomeInput))
async def put_outcome(id: SessionId, caller: Writer, sessions: SessionsDep, body: BodyDep, tags: IfMatch) -> Response:
    """Record the right answer, or a judgement of one answer. A model's outcome never replaces another source's."""
    if (outcome := (await body.document(OutcomeInput)).unparsed_outcome()) is None:
        raise invalid("gold", "is required, or else `answer` with `correct`")
    return _reply(sessions, caller.tenant, await sessions.set_outcome(caller.tenant, id, outcome, if_match=tags))


@router.delete("", responses=_RESPONSES)
async def withdraw_outcome(id: SessionId, caller: Writer, sessions: SessionsDep, tags: IfMatch) -> Response:
    """Withdraw the outcome, which stays in `outcomes`. The session returns to the review queue."""
    return _reply(sessions, caller.tenant, await sessions.set_outcome(caller.tenant, id, None, if_match=tags))


def _reply(sessions: Sessions, tenant: str, stored: Stored) -> Response:
    return StructResponse(sessions.view(tenant, stored.session), headers={"ETag": etag(stored)})
