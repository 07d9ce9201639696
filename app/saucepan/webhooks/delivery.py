"""Delivering events to one receiver, at least once.

The store holds what is still to be delivered, and lends each event to one worker at a time. So deliveries survive a
restart, and each receiver has its own progress and its own connections.
"""

import asyncio
import logging
import random
import time
from datetime import UTC, datetime, timedelta
from importlib import metadata
from typing import Literal, Protocol

import httpx
import msgspec

from saucepan.core.feed import FeedEvent
from saucepan.core.limits import EVENT_DAYS
from saucepan.service.feed import Feed
from saucepan.service.waits import Waits
from saucepan.store import Claim, Store
from saucepan.webhooks.receivers import Receiver
from saucepan.webhooks.slack import slack_message

logger = logging.getLogger("saucepan.webhooks")

Result = Literal["delivered", "failed", "abandoned"]

TIMEOUT_SECONDS = 10
# An event that its worker has not settled in this time goes to another worker.
LEASE_SECONDS = 2 * TIMEOUT_SECONDS
AT_ONCE = 16
FIRST_RETRY_SECONDS = 3
LONGEST_RETRY_SECONDS = 3600
# The last attempt comes while the feed still has the event.
GIVE_UP_AFTER = timedelta(days=EVENT_DAYS) - timedelta(seconds=2 * LONGEST_RETRY_SECONDS)
# A new event wakes the sender at once. Retries that have come due are looked for this often.
POLL_SECONDS = 1
MAX_REPLY_BYTES = 2**16


class DeliveryObserver(Protocol):
    def webhook_attempt(self, tenant: str, receiver: str, result: Result) -> None: ...

    def webhook_backlog(self, tenant: str, receiver: str, events: int, oldest_seconds: float) -> None: ...


def retry_delay(attempt: int, retry_after: str = "") -> float:
    """Return the seconds to wait after that attempt has failed, or what the receiver's Retry-After asks if longer."""
    backoff: float = FIRST_RETRY_SECONDS * 2 ** min(attempt - 1, 20) * random.uniform(0.8, 1.2)
    asked = float(retry_after) if retry_after.isascii() and retry_after.isdigit() else 0
    return min(max(backoff, asked), LONGEST_RETRY_SECONDS)


class Sender:
    """`public_url` is where people reach the console, for the links in Slack messages."""

    def __init__(
        self, receiver: Receiver, store: Store, feed: Feed, waits: Waits, observer: DeliveryObserver, public_url: str
    ) -> None:
        self._receiver = receiver
        self._store = store
        self._feed = feed
        self._waits = waits
        self._observer = observer
        self._public_url = public_url
        self._failing = False
        headers = {"User-Agent": f"saucepan/{metadata.version('saucepan')}", "Content-Type": "application/json"}
        self._http = httpx.AsyncClient(headers=headers, timeout=None, follow_redirects=False)

    async def deliver_due(self) -> None:
        """Wait briefly for events, and make one attempt at each until no more are due."""
        tenant = self._receiver.tenant
        claims = await self._waits.until(tenant, None, POLL_SECONDS, self._claim, bool)
        while claims:
            wanted = [claim for claim in claims if self._receiver.wants(claim.event.entry)]
            events = await self._feed.describe(tenant, [claim.event for claim in wanted])
            unwanted = (self._store.ack_event(claim) for claim in claims if claim not in wanted)
            for result in await asyncio.gather(*map(self._deliver, wanted, events), *unwanted, return_exceptions=True):
                if isinstance(result, BaseException):
                    raise result
            claims = await self._claim() if len(claims) == AT_ONCE else []

    async def measure_backlog(self) -> None:
        tenant, name = self._receiver.tenant, self._receiver.name
        backlog = await self._store.event_backlog(tenant, name)
        age = (datetime.now(UTC) - backlog.oldest).total_seconds() if backlog.oldest else 0
        self._observer.webhook_backlog(tenant, name, backlog.count, age)

    async def close(self) -> None:
        await self._http.aclose()

    async def _claim(self) -> list[Claim]:
        return await self._store.claim_events(self._receiver.tenant, self._receiver.name, AT_ONCE, LEASE_SECONDS)

    async def _deliver(self, claim: Claim, event: FeedEvent) -> None:
        name, retry_after = self._receiver.name, ""
        try:
            response = await self._post(event)
            failure = None if response.is_success else f"status {response.status_code}"
            retry_after = response.headers.get("retry-after", "")
        except (httpx.HTTPError, TimeoutError) as error:
            failure = type(error).__name__  # Its text could quote the URL.
        result: Result = "delivered"
        if failure and datetime.now(UTC) - event.at > GIVE_UP_AFTER:
            result = "abandoned"
            logger.error("gave up delivering event %s to the webhook %s: %s", event.id, name, failure)
        elif failure:
            result = "failed"
            if not self._failing:
                logger.warning("the webhook %s is failing, and its events will be sent again: %s", name, failure)
        self._failing = bool(failure)
        self._observer.webhook_attempt(self._receiver.tenant, name, result)
        if result == "failed":
            await self._store.retry_event(claim, retry_delay(claim.attempt, retry_after))
        else:
            await self._store.ack_event(claim)

    async def _post(self, event: FeedEvent) -> httpx.Response:
        receiver = self._receiver
        body = msgspec.json.encode(slack_message(event, self._public_url) if receiver.format == "slack" else event)
        headers = receiver.headers(event.id, int(time.time()), body)
        request = self._http.stream("POST", receiver.url, content=body, headers=headers)
        async with asyncio.timeout(TIMEOUT_SECONDS), request as response:
            # The connection can be used again only if the reply is read to its end.
            async for _ in response.aiter_raw():
                if response.num_bytes_downloaded > MAX_REPLY_BYTES:
                    break
        return response
