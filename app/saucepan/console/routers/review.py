"""The review queue."""

import re
import secrets
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from saucepan import store
from saucepan.api.dependencies import ResourcesDep
from saucepan.api.parameters import Time
from saucepan.console import cookies
from saucepan.console.dependencies import Reader
from saucepan.console.errors import PageRoute
from saucepan.console.receipts import ReceiptQuery, load_receipt
from saucepan.console.rendering import render
from saucepan.console.review_queue import CLAIM_SECONDS, FIRST_CLAIM_SECONDS, Assignment, ReviewQueue
from saucepan.core.limits import NAME_PATTERN
from saucepan.store.base import POSITION_PATTERN
from saucepan.store.listing import cursor_after

router = APIRouter(route_class=PageRoute)


class ReviewQuery(ReceiptQuery):
    """The part of the queue to work on, the place in it, and perhaps a `session` to show in place of the next one."""

    profile: str | None = Field(None, pattern=NAME_PATTERN)
    label_counts: bool | None = None
    since: Time | None = None
    cursor: str | None = Field(None, pattern=POSITION_PATTERN)
    session: str | None = Field(None, pattern=NAME_PATTERN)


@router.get("/review")
async def review_page(
    request: Request, caller: Reader, resources: ResourcesDep, query: Annotated[ReviewQuery, Query()]
) -> Response:
    tenant, sessions = caller.tenant, resources.sessions
    known = re.fullmatch(r"[0-9a-f]{16}", request.cookies.get(cookies.REVIEWER, ""))
    seconds = 0 if not caller.may("write") else CLAIM_SECONDS if known else FIRST_CLAIM_SECONDS
    reviewer = known[0] if known else secrets.token_hex(8)
    queue = ReviewQueue(resources.store, tenant, reviewer, seconds)
    waiting = store.Query(review=True, profile=query.profile, label_counts=query.label_counts, since=query.since)
    waiting = sessions.since_restart(tenant, waiting)
    if query.session:
        asked = (await sessions.get(tenant, query.session)).session
        assignment = Assignment(asked, [] if await queue.claim(asked) else [asked])
    else:
        assignment = await queue.claim_next(waiting, query.cursor)
    values = assignment._asdict() | {
        "waiting": await sessions.count(tenant, waiting),
        "filters": {"profile": query.profile, "label_counts": query.label_counts, "since": query.since},
        "cursor": query.cursor,
        "next": assignment.session and cursor_after(waiting, assignment.session),
        "label_reason": assignment.session and sessions.view(tenant, assignment.session).label_reason,
        "receipt": await load_receipt(sessions, tenant, query),
    }
    response = render(request, "review", values)
    if not known:
        cookies.set_cookie(request, response, cookies.REVIEWER, reviewer)
    return response
