"""The list of sessions under an overview of the profiles, and a session's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from msgspec.structs import replace

from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import PageQuery, SessionId
from saucepan.console.dependencies import Reader
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import PageParameters
from saucepan.console.profile_status import overview
from saucepan.console.receipts import ReceiptQuery, load_receipt
from saucepan.console.rendering import render

router = APIRouter(route_class=PageRoute)


class ListQuery(PageQuery, PageParameters):
    """The API's filters, and `q` for the search box. Text that no id can begin with finds nothing, and is no error."""

    q: str = ""


class SessionQuery(ReceiptQuery):
    # Show the verdict of an audited session that has no label yet.
    reveal: bool = False


@router.get("/")
async def sessions_page(
    request: Request, caller: Reader, sessions: SessionsDep, query: Annotated[ListQuery, Query()]
) -> Response:
    wanted = replace(query.as_query(), id_prefix=query.q.strip() or query.id_prefix)
    page = await sessions.page(caller.tenant, wanted, query.cursor, query.limit)
    given = {name: value for name, value in request.query_params.items() if value and name in ListQuery.model_fields}
    profiles = await sessions.profiles.latest(caller.tenant)
    chosen = [each for each in profiles if query.profile in (None, each.name)]
    values = {
        "statuses": await overview(sessions, caller.tenant, chosen),
        "sessions": page.sessions,
        "next": page.next,
        "cursor": given.pop("cursor", None),
        "query": query,
        "filters": given,
        "profiles": [profile.name for profile in profiles],
        "origin": str(request.base_url),
    }
    return render(request, "sessions", values)


@router.get("/sessions")
async def sessions_redirect(request: Request, caller: Reader) -> Response:
    """People shorten a session's address to get to the list."""
    return RedirectResponse(f"/?{request.url.query}".removesuffix("?"), 303)


@router.get("/sessions/{id}")
async def session_page(
    request: Request, id: SessionId, caller: Reader, sessions: SessionsDep, query: Annotated[SessionQuery, Query()]
) -> Response:
    session = (await sessions.get(caller.tenant, id, allow_empty=True)).session
    values = {
        "session": session,
        "reveal": query.reveal,
        "label_reason": sessions.view(caller.tenant, session).label_reason if session.rounds else None,
        "receipt": await load_receipt(sessions, caller.tenant, query),
    }
    return render(request, "session", values)
