"""Sessions, and their gate."""

from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Header, Query, Response
from pydantic import Field

from saucepan.api.dependencies import Admin, Reader, SessionsDep
from saucepan.api.openapi import errors, reply
from saucepan.api.parameters import PageQuery, QueryModel, SessionId, entity_tags
from saucepan.api.responses import StructResponse
from saucepan.core.records import Session
from saucepan.core.views import GateVerdict, SessionPage, SessionSettings, SessionView, waiting_view
from saucepan.service.sessions import etag
from saucepan.verdict import Waiting

router = APIRouter(prefix="/v1/sessions", tags=["sessions"])

Minimum = Annotated[
    Annotated[float, Field(ge=0, le=1)] | Literal["null"] | None,
    Field(description="Replaces the session's minimum; `null` removes it."),
]


class GateQuery(QueryModel):
    min_support: Minimum = None
    min_confidence: Minimum = None
    min_probability: Minimum = None
    answer: str | None = Field(None, description="Fails the gate unless it is the leading answer.")

    def minimums(self) -> dict[str, float | None]:
        given = self.model_dump(exclude={"answer"}, exclude_none=True)
        return {name: None if value == "null" else value for name, value in given.items()}


@router.get("", responses={200: reply(SessionPage)})
async def list_sessions(caller: Reader, sessions: SessionsDep, query: Annotated[PageQuery, Query()]) -> Response:
    """List sessions, newest first. A page of large sessions may end before `limit`; only a null `next` is the end."""
    encoded: dict[str, msgspec.Raw] = {}

    def size(session: Session) -> int:
        encoded[session.id] = msgspec.Raw(msgspec.json.encode(sessions.view(caller.tenant, session)))
        return len(encoded[session.id]) + 1

    page = await sessions.page(caller.tenant, query.as_query(), query.cursor, query.limit, size)
    return StructResponse({"sessions": [encoded[session.id] for session in page.sessions], "next": page.next})


@router.get(
    "/{id}",
    responses={
        200: reply(SessionView, headers={"ETag": "Changes whenever the session does."}),
        202: reply(Waiting, "The first round is still open, so there is no verdict yet."),
        304: {"description": "Unchanged since that ETag."},
        **errors(404),
    },
)
async def get_session(
    id: SessionId, caller: Reader, sessions: SessionsDep, if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """Return the latest verdict, with every round, the effective settings and the outcome."""
    stored = await sessions.get(caller.tenant, id, allow_empty=True)
    headers = {"ETag": etag(stored), "Cache-Control": "private, no-cache"}
    held = entity_tags(if_none_match)
    if headers["ETag"] in held or "*" in held:
        return Response(status_code=304, headers=headers)
    if not stored.session.rounds:
        return StructResponse(waiting_view(stored.session), 202, headers)
    return StructResponse(sessions.view(caller.tenant, stored.session), headers=headers)


@router.get("/{id}/settings", responses={200: reply(SessionSettings), **errors(404)})
async def get_settings(id: SessionId, caller: Reader, sessions: SessionsDep) -> Response:
    """Return the settings that the first round or agent fixed. A client needs them to reduce its agent's output."""
    session = (await sessions.get(caller.tenant, id, allow_empty=True)).session
    return StructResponse(SessionSettings(session.settings))


@router.delete("/{id}", status_code=204, responses=errors(404))
async def delete_session(id: SessionId, caller: Admin, sessions: SessionsDep) -> None:
    """Delete a session, with its outcome."""
    await sessions.delete(caller.tenant, id)


@router.get("/{id}/gate", responses={200: reply(GateVerdict), **errors(404)})
async def gate(id: SessionId, caller: Reader, sessions: SessionsDep, query: Annotated[GateQuery, Query()]) -> Response:
    """Say whether the latest round passes the gate, with any minimums given here in place of the session's."""
    verdict = await sessions.gate(caller.tenant, id, query.minimums(), query.answer)
    return StructResponse(verdict, headers={"Cache-Control": "no-store"})
