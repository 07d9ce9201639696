"""The event feed."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from saucepan.api.dependencies import Reader, ResourcesDep
from saucepan.api.openapi import errors, reply
from saucepan.api.parameters import WaitQuery
from saucepan.api.responses import StructResponse
from saucepan.core.feed import EventPage

router = APIRouter(prefix="/v1/events", tags=["events"])


class EventsQuery(WaitQuery):
    cursor: str | None = Field(None, min_length=1, max_length=1000, description="An earlier page's `next`.")
    limit: int = Field(100, ge=1, le=1000)


@router.get("", responses={200: reply(EventPage), **errors(404, 410)})
async def list_events(
    caller: Reader, resources: ResourcesDep, query: Annotated[EventsQuery, Query()], request: Request
) -> Response:
    """Return the events after `cursor`, or from the oldest that is kept. With `wait`, wait for the first."""
    read = partial(resources.feed.read, caller.tenant, query.cursor, query.limit)
    page = await resources.long_polls.run(request, caller.tenant, query.wait, read)
    return StructResponse(page, headers={"Cache-Control": "no-store"})
