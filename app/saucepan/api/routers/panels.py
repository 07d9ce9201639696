"""Whom to ask in a panel."""

from fastapi import APIRouter, Response
from msgspec import Struct

from saucepan.api.dependencies import BodyDep, Reader, SessionsDep
from saucepan.api.openapi import errors, reply, request_body
from saucepan.api.parameters import ProfileName, SessionId
from saucepan.api.responses import StructResponse
from saucepan.core.panel_views import NextStep, PlanView
from saucepan.core.settings import SessionOptions

router = APIRouter(prefix="/v1", tags=["panels"])


class AskInput(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings that the session's rounds are sent with."""

    settings: SessionOptions | None = None


@router.post(
    "/sessions/{id}/ask", responses={200: reply(NextStep), **errors(409)}, openapi_extra=request_body(AskInput)
)
async def ask(id: SessionId, caller: Reader, sessions: SessionsDep, body: BodyDep) -> Response:
    """Name the members to call next, also for a session that has not begun. Nothing is stored."""
    return StructResponse(await sessions.next_step(caller.tenant, id, (await body.document(AskInput)).settings))


@router.get("/profiles/{name}/plan", responses={200: reply(PlanView), **errors(404)})
async def get_plan(name: ProfileName, caller: Reader, sessions: SessionsDep) -> Response:
    """List the steps in which a new session of this profile asks the panel, unless it is audited."""
    return StructResponse(await sessions.plan(caller.tenant, name), headers={"Cache-Control": "no-store"})
