"""Reading the event feed, one event at a time."""

import logging
from collections import deque
from collections.abc import AsyncIterator

from saucepan.client.endpoint import LONG_POLL_SECONDS, LONGEST_PAUSE_SECONDS, Endpoint, Outage
from saucepan.core.feed import EventPage, FeedEvent

logger = logging.getLogger("saucepan.client")

PAGE_SIZE = 100
# The service's cursors and event ids have neither character.
_AFTER_CURSOR, _BETWEEN_IDS = "~", "."
# Enough of the end of an event's id to tell it from the others of a page.
_ID_CHARS = 12


class AsyncEvents(AsyncIterator[FeedEvent]):
    """The event feed. After it has ended, iterating again returns the events that are new since.

    The service has a cursor only for the end of a page. Within one, ours also lists the events already returned.
    """

    def __init__(self, endpoint: Endpoint, cursor: str | None, follow: bool) -> None:
        self._endpoint = endpoint
        self._follow = follow
        self._page_start, _, returned = (cursor or "").partition(_AFTER_CURSOR)
        self._returned = set(returned.split(_BETWEEN_IDS)) - {""}
        self._page: EventPage | None = None
        self._unread: deque[FeedEvent] = deque()

    @property
    def cursor(self) -> str | None:
        """Pass this to `events` to resume after the last event that was returned."""
        if self._returned:
            return self._page_start + _AFTER_CURSOR + _BETWEEN_IDS.join(sorted(self._returned))
        return self._page_start or None

    async def __anext__(self) -> FeedEvent:
        while not self._unread:
            self._page = page = await self._fetch()
            self._unread.extend(event for event in page.events if _short_id(event) not in self._returned)
            self._end_page_if_read(page)
            if not (page.events or self._follow):
                raise StopAsyncIteration
        event = self._unread.popleft()
        self._returned.add(_short_id(event))
        assert self._page
        self._end_page_if_read(self._page)
        return event

    def _end_page_if_read(self, page: EventPage) -> None:
        if not self._unread:
            self._page_start = page.next
            # An event that was returned before a resume may be in a later page now. An empty page ends the feed.
            self._returned = self._returned - set(map(_short_id, page.events)) if page.events else set()

    async def _fetch(self) -> EventPage:
        cursor, seconds = self._page_start or None, LONG_POLL_SECONDS if self._follow else 0
        while True:
            try:
                return await self._endpoint.long_poll("/v1/events", EventPage, seconds, cursor=cursor, limit=PAGE_SIZE)
            except Outage as outage:
                if not self._follow:
                    raise
                logger.warning("the event feed will be read again: %s", outage)
                await self._endpoint.connections.sleep(max(outage.retry_after, LONGEST_PAUSE_SECONDS))


def _short_id(event: FeedEvent) -> str:
    return event.id[-_ID_CHARS:]
