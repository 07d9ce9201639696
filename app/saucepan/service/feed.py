"""Reading the event feed."""

from collections.abc import Sequence
from functools import partial

import msgspec

from saucepan.core.feed import EventPage, FeedEvent, feed_event
from saucepan.core.limits import MAX_PAGE_BYTES
from saucepan.errors import NotFound
from saucepan.service.changes import Changes
from saucepan.service.waits import Waits
from saucepan.store.base import StoredEvent


class Feed:
    def __init__(self, changes: Changes, waits: Waits) -> None:
        self._enabled = changes.feed
        self._store = changes.store
        self._waits = waits

    async def read(self, tenant: str, cursor: str | None, limit: int, seconds: float) -> EventPage:
        """Return the events after `cursor`, waiting up to `seconds` for the first. MAX_PAGE_BYTES bounds the page."""
        if not self._enabled:
            raise NotFound("the operator has turned the event feed off, with --no-feed", code="feed_off")
        read = partial(self._store.events, tenant, cursor, limit)
        page = await self._waits.until(tenant, None, seconds, read, lambda page: bool(page.events))
        events: list[FeedEvent] = []
        size = len(page.next) + 100
        for event in await self.describe(tenant, page.events):
            if (size := size + len(msgspec.json.encode(event)) + 1) > MAX_PAGE_BYTES and events:
                return await self.read(tenant, cursor, len(events), 0)
            events.append(event)
        return EventPage(tuple(events), page.next)

    async def describe(self, tenant: str, events: Sequence[StoredEvent]) -> list[FeedEvent]:
        """Return stored events as their readers get them, with `data` filled in from their sessions."""
        ids = list({event.entry.session for event in events if event.entry.session})
        loaded = await self._store.load_many(tenant, ids) if ids else []
        sessions = {stored.session.id: stored.session for stored in loaded if stored}
        return [feed_event(event.id, event.entry, sessions.get(event.entry.session or "")) for event in events]
