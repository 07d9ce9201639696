"""The interface that every store implements, and the values that cross it."""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from saucepan.core.feed import FeedEntry
from saucepan.core.limits import MAX_PROFILES
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import Audit, AuditPage
from saucepan.core.records import Session
from saucepan.core.report.counters import CounterRow
from saucepan.errors import Invalid
from saucepan.store.codec import Stored, unpack_session
from saucepan.verdict import Action

T = TypeVar("T")

# The longest wait for one reply from a store. It leaves time to find a primary and still answer within 3 s.
TIMEOUT_SECONDS = 2.0
POSITION_PATTERN = r"^[0-9a-f]{15}-[A-Za-z0-9._:-]{1,128}$"
AUDIT_CURSOR_PATTERN = r"^[0-9]{1,16}(\.[0-9]{1,16}){0,31}$"
AUDITS_PER_PAGE = 256
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# How often `changes` yields None when all is well. This bounds the delay if a worker dies before it sends a notice.
RECHECK_SECONDS = 15.0


class Query(Struct, frozen=True):
    """Which sessions to list. A session with no finished round matches no query.

    Sessions come newest first, with two exceptions. With `id_prefix` they come in the order of their ids, so an exact
    match is first. With `review` they are those that `needs_review`, and the ones whose label would count are first.
    """

    action: Action | None = None
    profile: str | None = None
    labelled: bool | None = None
    audited: bool | None = None
    since: datetime | None = None
    review: bool = False
    id_prefix: str | None = None
    # Whether `why_not_counted` finds nothing.
    label_counts: bool | None = None
    # Raises `Invalid` without `profile`.
    profile_version: int | None = None

    def __post_init__(self) -> None:
        if self.profile_version is not None and not self.profile:
            raise Invalid("profile_version needs a profile too")


class Page(Struct, frozen=True):
    """Some of a query's sessions. `next` is the cursor of the following page, or None on the last."""

    sessions: list[Session]
    next: str | None


class StoredEvent(Struct, frozen=True):
    """An entry of the feed. `id` is unique among all tenants, and is the same in the feed and in every delivery."""

    id: str
    entry: FeedEntry


class EventPage(Struct, frozen=True):
    """Events, oldest first. `next` resumes after them. It is URL-safe, and under 1,000 characters."""

    events: list[StoredEvent]
    next: str


class Claim(Struct, frozen=True):
    """An event that one worker is to deliver to one receiver. `attempt` is 1 the first time that it is claimed."""

    tenant: str
    receiver: str
    event: StoredEvent
    attempt: int
    # Where the store keeps the event.
    handle: str


class Backlog(Struct, frozen=True):
    """How many events a receiver has not acknowledged, and when the oldest of them was written."""

    count: int
    oldest: datetime | None


class Notice(Struct, frozen=True):
    """Says that a session was saved or deleted, that the tenant's feed has grown, or both."""

    tenant: str
    session: str | None
    has_events: bool


class NewProfile(Struct, frozen=True):
    """A profile to store as exactly `version`, which must be one more than the latest."""

    name: str
    version: int
    profile: Profile


class StateWrite(Struct, Generic[T], frozen=True):
    """A state record's new value, with the events and the profile version to store in the same atomic step."""

    value: T
    events: Sequence[FeedEntry] = ()
    profile: NewProfile | None = None


class IndexReport(Struct):
    """What a check of the indexes found. `missing` counts sessions, and `stale` counts entries that match none."""

    sessions: int = 0
    missing: int = 0
    stale: int = 0


class Store(Protocol):
    """Sessions, profiles, the event feed and small state records, each kept apart by tenant.

    Every method raises `Unavailable` if the store refuses it or gives no reply within TIMEOUT_SECONDS; its `__cause__`
    then has the cause and remedy for the operator. A write that raised was applied whole or not at all, and the store
    never sends it twice. Other failures are named with each method.

    A store defines every method that has no body here.
    """

    # Sessions

    async def load(self, tenant: str, id: str) -> Stored | None:
        """Return the session, or None if it is unknown, expired or deleted."""
        return (await self.load_many(tenant, [id]))[0]

    async def load_many(self, tenant: str, ids: Sequence[str]) -> list[Stored | None]:
        """Return what `load` would for each id, in the same order."""
        return [unpack_session(record) if record else None for record in await self.records(tenant, ids)]

    async def records(self, tenant: str, ids: Sequence[str]) -> list[bytes | None]:
        """Return the records that `load_many` would decode."""

    async def save(
        self, tenant: str, session: Session, previous: Stored | None, events: Sequence[FeedEntry] = ()
    ) -> Stored | None:
        """Write the session, its indexes and its events in one atomic step, and return it with its new revision.

        Return None, and write nothing, if what is stored is no longer `previous`.
        """

    async def confirm(self, tenant: str, stored: Stored) -> bool:
        """Make what was loaded as durable as a write would be. It may return False if the session has changed since."""

    async def delete(self, tenant: str, stored: Stored, events: Sequence[FeedEntry] = ()) -> bool:
        """Delete the session and write its events in one atomic step. This works on a full Redis too.

        Return False, and write nothing, if the session has changed since it was loaded.
        """

    async def page(
        self, tenant: str, query: Query, cursor: str | None, limit: int, size: Callable[[Session], int] | None = None
    ) -> Page:
        """Return up to `limit` matches, from the start or from an earlier page's `next`.

        The page ends early, but never empty, rather than exceed MAX_PAGE_BYTES. `size` says how many bytes a session
        will take in the caller's reply; the default is its record as JSON. It is called once for each session.
        A cursor must match POSITION_PATTERN.
        """

    def positions(self, tenant: str, query: Query, after: str | None, wanted: int) -> AsyncGenerator[list[str], None]:
        """Yield batches of the positions that the indexes hold for the query, in its order, past the position `after`.

        `wanted` is about how many the caller will take.
        """

    async def count(self, tenant: str, query: Query) -> int:
        """Return how many sessions match, without reading them."""

    # Audits

    async def audits(self, tenant: str, cursor: str | None) -> AuditPage:
        """Return some of the audits that changed after the cursor, or with None of all. No audits means no more.

        `save` and `delete` write an audited session's audit in the same atomic step, and nothing removes one. A cursor
        must match AUDIT_CURSOR_PATTERN.
        """

    async def put_audits(self, tenant: str, audits: Mapping[str, Audit]) -> None:
        """Write audits that have no session, for a migration. Each is given under the id that its session had."""

    # The report's counters

    async def counters(self, tenant: str, profile: str, day: date) -> list[CounterRow]:
        """Return what the sessions that began on that day have added. One row may come in several parts.

        `save` adds a session's `counter_change` in the same atomic step, and nothing removes a counter.
        """

    async def counted_since(self) -> datetime | None:
        """Return when this store began to keep counters, or None if nothing has been written since."""

    # Open rounds

    async def due_rounds(self, now: datetime, limit: int = 100) -> list[tuple[str, Stored]]:
        """Return the tenant and session of open rounds whose `closes_at` is at or before `now`, earliest first.

        There are at most `limit` for each tenant. Nothing is claimed: every worker gets a session until one of them
        saves it with the round closed.
        """

    async def count_open_rounds(self, tenant: str) -> int:
        """Return how many of the tenant's sessions have an open round. It costs one cheap command."""

    # Notices and the feed

    def changes(self) -> AsyncGenerator[Notice | None, None]:
        """Yield a notice within about 30 ms of each write by any worker. One such subscription serves a whole worker.

        None means that notices may have been missed, so every wait should read its state again. It comes first, as
        soon as the subscription is in place; after each reconnection; every second while there can be no subscription;
        and every 15 s otherwise. This never raises and never ends: cancel the task, or close the generator.
        """

    async def events(self, tenant: str, cursor: str | None, limit: int) -> EventPage:
        """Return the next `limit` events, from the oldest kept if there is no cursor. Fewer means there are no more.

        A session's events are in order, and `next` resumes with none missed or repeated. Raises `Gone` only if events
        after the cursor have been trimmed, and `Invalid` for a cursor that this tenant's feed did not give.
        """

    async def trim_events(self, before: datetime) -> Counter[tuple[str, str]]:
        """Remove every event from before that time. Return how many were unacknowledged, by tenant and receiver.

        Nothing else removes events, so each worker calls this about once a minute.
        """

    # Webhook deliveries

    async def claim_events(self, tenant: str, receiver: str, limit: int, lease_seconds: float) -> list[Claim]:
        """Claim up to `limit` events that are new to `receiver` or due for a retry. Call again until it returns none.

        `receiver` is a stable name that matches NAME_PATTERN. A name that the store has not seen starts with the events
        written since this `Store` was opened. An event that gets neither `ack_event` nor `retry_event` within
        `lease_seconds` can be claimed again, by any worker. On Redis a call costs 33 commands even if nothing is due.
        """

    async def ack_event(self, claim: Claim) -> None:
        """Never offer this event to this receiver again: it was delivered, filtered out or given up. Safe to repeat."""

    async def retry_event(self, claim: Claim, delay_seconds: float) -> None:
        """Offer the event again after the delay, which is at most a day. Does nothing if it has been acknowledged."""

    async def event_backlog(self, tenant: str, receiver: str) -> Backlog:
        """Return what `receiver` has yet to acknowledge, claimed or not. It is empty before its first claim."""

    # Profiles and state records

    async def profile(self, tenant: str, name: str, version: int | None) -> Profile | None:
        """Return that version, or the latest if `version` is None."""

    async def profiles(self, tenant: str) -> list[Profile]:
        """Return the latest version of each profile, sorted by name."""

    async def get_state(self, tenant: str, name: str) -> bytes | None:
        """Return a state record, or None if there is none. State records never expire."""

    async def put_state(self, tenant: str, name: str, new: StateWrite[bytes], previous: bytes | None) -> bool:
        """Write a state record, its events and a new profile version in one atomic step. Its value must not be empty.

        Return False, and write nothing, if the record's bytes are no longer `previous`, or if the profile's version is
        not the next. Raises `Invalid` if a new name would exceed MAX_PROFILES.
        """

    async def tenants(self) -> list[str]:
        """Return the sorted names of the tenants that have written."""

    async def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a lease, timed by the store's clock. Return False if another has it. 0 seconds releases it."""

    # Migration, which `store.migrations` drives

    async def migrated_format(self) -> int:
        """Return the format of the last migration that was finished, or 0 if there has been none."""

    async def begin_migration(self) -> None:
        """Stop older releases from beginning sessions, and remove their indexes. Safe to repeat."""

    def all_session_ids(self) -> AsyncIterator[tuple[str, list[str]]]:
        """Yield every stored session's id at least once, in batches that each have one tenant."""

    async def rewrite(self, tenant: str, sessions: Sequence[Stored]) -> list[str]:
        """Store and index the sessions in the current format. Return the ids of those that had changed meanwhile."""

    async def end_migration(self) -> None:
        """Record that everything has the current format."""

    # Operations

    async def ping(self) -> None:
        """Raise `Unavailable` unless a write would be accepted now. A full or read-only Redis fails this."""

    async def concerns(self) -> list[str]:
        """Return what an operator should know about the store's set-up. Raises `Unavailable` if it cannot work."""

    async def check_indexes(self, *, repair: bool) -> IndexReport:
        """Compare every stored session with the indexes, and perhaps correct them. It is safe while workers write."""

    async def close(self) -> None:
        """Close the connections. This never raises."""


def position(session: Session) -> str:
    """Return a string that sorts sessions by age."""
    return f"{stamp(session.created_at)}-{session.id}"


def stamp(time: datetime) -> str:
    """Return a time as 15 hexadecimal digits of microseconds. The first is 0 for the next 2,000 years."""
    return f"{max((time - EPOCH) // timedelta(microseconds=1), 0):015x}"


def too_many_profiles() -> Invalid:
    return Invalid(
        f"a tenant may have {MAX_PROFILES} profiles; add a version to one that exists",
        code="too_many_profiles",
    )
