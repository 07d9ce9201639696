"""The review queue."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from saucepan import store
from saucepan.api.dependencies import SessionsDep
from saucepan.console.dependencies import Reader
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import PageParameters
from saucepan.console.rendering import link, render
from saucepan.store.base import POSITION_PATTERN

router = APIRouter(route_class=PageRoute)


class ReviewQuery(PageParameters):
    cursor: str | None = Field(None, pattern=POSITION_PATTERN)


@router.get("/review")
async def review_page(
    request: Request, caller: Reader, sessions: SessionsDep, query: Annotated[ReviewQuery, Query()]
) -> Response:
    page = await sessions.page(caller.tenant, store.Query(review=True), query.cursor, 1)
    values = {"waiting": page.sessions, "more": bool(page.next), "cursor": query.cursor, "skip": page.next}
    return render(request, "review", values | {"back": link("/review", cursor=query.cursor)})
