"""Telling a reviewer what their last label or undo did.

The next page's address only names the label. What the page says of it is read from the store.
"""

from typing import NamedTuple

from pydantic import Field

from saucepan.console.labelling import find_outcome
from saucepan.console.parameters import PageParameters
from saucepan.core.limits import NAME_PATTERN
from saucepan.core.records import Outcome, Session
from saucepan.errors import NotFound
from saucepan.service.sessions import Sessions


class ReceiptQuery(PageParameters):
    """The id of the session that was just changed, and the stamp of the label that was stored or taken back."""

    saved: str | None = Field(None, pattern=NAME_PATTERN)
    at: str | None = None


class Receipt(NamedTuple):
    session: Session
    label: Outcome


async def load_receipt(sessions: Sessions, tenant: str, query: ReceiptQuery) -> Receipt | None:
    if query.saved is None:
        return None
    try:
        session = (await sessions.get(tenant, query.saved)).session
    except NotFound:
        return None
    label = find_outcome(session, query.at)
    return Receipt(session, label) if label else None
