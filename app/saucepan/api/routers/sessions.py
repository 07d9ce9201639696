"""Sessions, and their gate."""

from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Response
from pydantic import Field

from saucepan.api.dependencies import Admin, Reader, SessionsDep
from saucepan.api.openapi import errors, reply
from saucepan.api.parameters import PageQuery, QueryModel, SessionId
from saucepan.api.responses import StructResponse
from saucepan.core.views import GateVerdict, SessionPage, SessionView, view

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
    """List sessions, newest first."""
    found, cursor = await sessions.page(caller.tenant, query.as_query(), query.cursor, query.limit)
    return StructResponse(SessionPage(tuple(map(view, found)), cursor))


@router.get(
    "/{id}",
    responses={
        200: reply(SessionView, headers={"ETag": "Changes whenever the session does."}),
        304: {"description": "Unchanged since that ETag."},
        **errors(404),
    },
)
async def get_session(
    id: SessionId, caller: Reader, sessions: SessionsDep, if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """Return the latest verdict, with every round, the effective settings and the outcome."""
    stored = await sessions.get(caller.tenant, id)
    headers = {"ETag": f'"{stored.revision.hex()}"', "Cache-Control": "private, no-cache"}
    held = [tag.strip().removeprefix("W/") for tag in if_none_match.split(",")]
    if headers["ETag"] in held or "*" in held:
        return Response(status_code=304, headers=headers)
    return StructResponse(view(stored.session), headers=headers)


@router.delete("/{id}", status_code=204, responses=errors(404))
async def delete_session(id: SessionId, caller: Admin, sessions: SessionsDep) -> None:
    """Delete a session, with its outcome."""
    await sessions.delete(caller.tenant, id)


@router.get("/{id}/gate", responses={200: reply(GateVerdict), **errors(404)})
async def gate(id: SessionId, caller: Reader, sessions: SessionsDep, query: Annotated[GateQuery, Query()]) -> Response:
    """Say whether the latest round passes the gate, with any minimums given here in place of the session's."""
    verdict = await sessions.gate(caller.tenant, id, query.minimums(), query.answer)
    return StructResponse(verdict, headers={"Cache-Control": "no-store"})
