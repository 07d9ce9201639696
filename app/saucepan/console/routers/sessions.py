"""The list of sessions, and a session's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import PageQuery, SessionId
from saucepan.console.dependencies import Reader
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import PageParameters
from saucepan.console.rendering import render

router = APIRouter(route_class=PageRoute)


class ListQuery(PageQuery, PageParameters):
    model_config = PageParameters.model_config


@router.get("/")
async def sessions_page(
    request: Request, caller: Reader, sessions: SessionsDep, query: Annotated[ListQuery, Query()]
) -> Response:
    page = await sessions.page(caller.tenant, query.as_query(), query.cursor, query.limit)
    profiles = [profile.name for profile in await sessions.profiles.latest(caller.tenant)]
    values = {"sessions": page.sessions, "next": page.next, "asked": query, "profiles": profiles}
    return render(request, "sessions", values | {"origin": str(request.base_url)})


@router.get("/sessions/{id}")
async def session_page(request: Request, id: SessionId, caller: Reader, sessions: SessionsDep) -> Response:
    stored = await sessions.get(caller.tenant, id)
    return render(request, "session", {"session": stored.session, "back": request.url.path, "fault": None})
