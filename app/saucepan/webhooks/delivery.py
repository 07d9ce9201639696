"""Delivering events to one receiver, at least once.

The store holds what is still to be delivered, and lends each event to one worker at a time. So deliveries survive a
restart, and each receiver has its own progress and its own connections.
"""

import asyncio
import contextlib
import hashlib
import logging
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from importlib import metadata
from typing import Literal, Protocol

import httpx
import msgspec

from saucepan.core.feed import FeedEvent
from saucepan.core.limits import EVENT_DAYS
from saucepan.service.feed import Feed
from saucepan.service.waits import Waits
from saucepan.store.base import Claim, Store
from saucepan.store.updates import StateKey
from saucepan.webhooks.pauses import Failure, Pause, backoff
from saucepan.webhooks.receivers import Receiver
from saucepan.webhooks.slack import slack_message

logger = logging.getLogger("saucepan.webhooks")

Result = Literal["delivered", "failed", "abandoned"]

TIMEOUT_SECONDS = 10
# An event that its worker has not settled in this time goes to another worker.
LEASE_SECONDS = 2 * TIMEOUT_SECONDS
AT_ONCE = 16
# A new event wakes the sender at once. While the receiver has a backlog, due retries are looked for this often.
POLL_SECONDS = 2
# With no backlog, the sender sleeps until the store wakes it, which the store also does now and then unprompted.
IDLE_SECONDS = 600
# How long after a start the removal of old events waits for receivers that are still catching up.
CATCH_UP_SECONDS = 3600
MAX_REPLY_BYTES = 2**16


class DeliveryObserver(Protocol):
    def webhook_attempt(self, tenant: str, receiver: str, result: Result, count: int = 1) -> None: ...

    def webhook_backlog(self, tenant: str, receiver: str, events: int, oldest_seconds: float) -> None: ...


class Sender:
    """`public_url` is where people reach the console, for the links in Slack messages."""

    def __init__(
        self, receiver: Receiver, store: Store, feed: Feed, waits: Waits, observer: DeliveryObserver, public_url: str
    ) -> None:
        self.receiver = receiver
        # Set once the receiver has had every event that was waiting for it, or has failed.
        self.caught_up = asyncio.Event()
        self._store = store
        self._feed = feed
        self._waits = waits
        self._observer = observer
        self._public_url = public_url
        self._failing = False
        # When this worker last saw an event or a pause, and when it last found no backlog, by the monotonic clock.
        self._busy_at, self._empty_at = 0.0, -1.0
        # A new URL under the same name is not paused.
        url = hashlib.sha256(receiver.url.encode()).hexdigest()[:12]
        self._pause = StateKey(store, receiver.tenant, f"webhook-pause/{receiver.name}/{url}", Pause, Pause())
        headers = {"User-Agent": f"saucepan/{metadata.version('saucepan')}", "Content-Type": "application/json"}
        self._http = httpx.AsyncClient(headers=headers, timeout=None, follow_redirects=False)

    async def deliver_due(self) -> None:
        """Wait for events, and make one attempt at each until no more are due."""
        tenant, seconds = self.receiver.tenant, IDLE_SECONDS if self._is_idle else POLL_SECONDS
        claims = await self._waits.until(tenant, None, seconds, self._claim, bool)
        while claims:
            wanted = [claim for claim in claims if self.receiver.wants(claim.event.entry)]
            await asyncio.gather(*(self._store.ack_event(claim) for claim in claims if claim not in wanted))
            if wanted:
                await self._deliver(wanted)
            claims = await self._claim() if len(claims) == AT_ONCE else []

    async def measure_backlog(self) -> None:
        if self._is_idle:
            return
        tenant, name, started = self.receiver.tenant, self.receiver.name, time.monotonic()
        backlog = await self._store.event_backlog(tenant, name)
        age = (datetime.now(UTC) - backlog.oldest).total_seconds() if backlog.oldest else 0
        self._observer.webhook_backlog(tenant, name, backlog.count, age)
        if not backlog.count:
            self._empty_at = started

    def report_abandoned(self, count: int) -> None:
        name = self.receiver.name
        logger.error("the webhook %s never got %d events, which are now past their %d days", name, count, EVENT_DAYS)
        self._observer.webhook_attempt(self.receiver.tenant, name, "abandoned", count)

    async def close(self) -> None:
        await self._http.aclose()

    @property
    def _is_idle(self) -> bool:
        return self._empty_at > self._busy_at

    async def _claim(self) -> list[Claim]:
        pause, claims = await self._pause.get(), []
        if pause.until <= time.time():
            # After a pause, one event finds out whether the receiver is back.
            limit = 1 if pause.count else AT_ONCE
            claims = await self._store.claim_events(self.receiver.tenant, self.receiver.name, limit, LEASE_SECONDS)
        if claims or pause.until > time.time():
            self._busy_at = time.monotonic()
        if not claims:
            self.caught_up.set()
        return claims

    async def _deliver(self, claims: list[Claim]) -> None:
        """Attempt the events at once, and then pause or resume the receiver."""
        events = await self._feed.describe(self.receiver.tenant, [claim.event for claim in claims])
        failures = await asyncio.gather(*map(self._attempt, claims, events))
        asked = [failure.retry_after for failure in failures if failure and failure.pauses_receiver]

        async def change(pause: Pause) -> Pause:
            if asked:
                return pause.extended(max(asked))
            return pause if pause.until > time.time() else Pause()  # Another worker may just have been refused.

        await self._pause.update(change)

    async def _attempt(self, claim: Claim, event: FeedEvent) -> Failure | None:
        try:
            response = await self._post(event)
            failure = None if response.is_success else Failure.of_response(response)
        except (httpx.HTTPError, TimeoutError) as error:
            failure = Failure.of_error(error)
        name = self.receiver.name
        if failure and not self._failing:
            logger.warning("the webhook %s is failing, and its events will be sent again: %s", name, failure.cause)
        self._failing = bool(failure)
        self._observer.webhook_attempt(self.receiver.tenant, name, "failed" if failure else "delivered")
        if failure:
            self.caught_up.set()
            await self._store.retry_event(claim, max(backoff(claim.attempt), failure.retry_after))
        else:
            await self._store.ack_event(claim)
        return failure

    async def _post(self, event: FeedEvent) -> httpx.Response:
        receiver = self.receiver
        body = msgspec.json.encode(slack_message(event, self._public_url) if receiver.format == "slack" else event)
        headers = receiver.headers(event.id, int(time.time()), body)
        request = self._http.stream("POST", receiver.url, content=body, headers=headers)
        async with asyncio.timeout(TIMEOUT_SECONDS), request as response:
            # The connection can be used again only if the reply is read to its end.
            async for _ in response.aiter_raw():
                if response.num_bytes_downloaded > MAX_REPLY_BYTES:
                    break
        return response


async def remove_old_events(store: Store, senders: Sequence[Sender]) -> None:
    """Trim the feed, and report the events that a receiver never got.

    After the service has been down for days, a receiver that works first gets its chance at the old events.
    """
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(CATCH_UP_SECONDS):
            for sender in senders:
                await sender.caught_up.wait()
    undelivered = await store.trim_events(datetime.now(UTC) - timedelta(EVENT_DAYS))
    for sender in senders:
        sender.caught_up.set()
        if count := undelivered[sender.receiver.tenant, sender.receiver.name]:
            sender.report_abandoned(count)
