"""What the stores' lists share: the states that sessions are indexed by, and the building of a page."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncGenerator, Callable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from saucepan.core.labels import needs_review, why_not_counted
from saucepan.core.limits import MAX_PAGE_BYTES
from saucepan.core.records import Session
from saucepan.store import codec
from saucepan.store.base import EPOCH, Page, Query, Store, position, stamp
from saucepan.verdict import Action

# The state of a session with no finished round. No query matches it.
UNLISTED = "-"
# Room for what a reply has beside its sessions.
_ENVELOPE_BYTES = 1024
_RECORDS_PER_READ = 100
_LARGE_RECORD_BYTES = 16_000


class _State(NamedTuple):
    """The facts that queries filter by. Each state has its own index, so a filter is a union of whole indexes."""

    action: Action
    audited: bool
    counts: bool
    labelled: bool
    review: bool

    @property
    def code(self) -> str:
        return f"{self.action[0]}{self.audited + 2 * self.counts + 4 * self.labelled + 8 * self.review:x}"

    @property
    def possible(self) -> bool:
        return self.audited or not (self.counts or (self.review and self.action != "escalate"))


_ACTIONS: tuple[Action, ...] = ("continue", "stop", "escalate")
_STATES = [_State(action, *flags) for action in _ACTIONS for flags in itertools.product((False, True), repeat=4)]


def state(session: Session) -> str:
    """Return the code of the session's state. It is stored, so a change to it needs a rebuild of the indexes."""
    if not session.rounds:
        return UNLISTED
    action, audited = session.decided_action, session.audited
    counts = audited and why_not_counted(session) is None
    review = (audited or action == "escalate") and needs_review(session)
    return _State(action, audited, counts, session.outcome is not None, review).code


def states(query: Query) -> list[str]:
    """Return the codes of the states that match the query."""
    return [
        each.code
        for each in _STATES
        if each.possible
        and query.action in (None, each.action)
        and query.audited in (None, each.audited)
        and query.label_counts in (None, each.counts)
        and query.labelled in (None, each.labelled)
        and (each.review or not query.review)
    ]


def earliest(query: Query) -> str:
    """Return a string that sorts before the position of every match."""
    return stamp(query.since or EPOCH)


def id_at(position: str) -> str:
    return position.partition("-")[2]


def cursor_after(query: Query, session: Session) -> str:
    """Return the cursor that resumes a query after this session. The review queue is in descending order of these."""
    at = position(session)
    return f"{why_not_counted(session) is None:d}{at[1:]}" if _is_review_queue(query) else at


class Paging(Store):
    """Implements `page` for a store that has `positions` and `records`."""

    async def page(
        self, tenant: str, query: Query, cursor: str | None, limit: int, size: Callable[[Session], int] | None = None
    ) -> Page:
        sessions: list[Session] = []
        room = MAX_PAGE_BYTES - _ENVELOPE_BYTES
        for part, after in _parts(query, cursor):
            async with contextlib.aclosing(_matches(self, tenant, part, after, limit + 1 - len(sessions))) as matches:
                async for session in matches:
                    if len(sessions) == limit:
                        return Page(sessions, cursor)
                    room -= (size(session) if size else len(msgspec.json.encode(session))) + 1
                    if room < 0 and sessions:
                        return Page(sessions, cursor)
                    sessions.append(session)
                    cursor = cursor_after(query, session)
        return Page(sessions, None)


def _is_review_queue(query: Query) -> bool:
    return query.review and query.label_counts is None and not query.id_prefix


def _parts(query: Query, cursor: str | None) -> list[tuple[Query, str | None]]:
    """Split a query into the parts that are listed in turn, each with the position to resume after.

    A position's first digit is always 0. In a cursor of the review queue, it is 1 among the labels that count.
    """
    if not _is_review_queue(query):
        return [(query, cursor)]
    counted, others = replace(query, label_counts=True), replace(query, label_counts=False)
    if cursor and cursor[0] == "0":
        return [(others, cursor)]
    return [(counted, cursor and "0" + cursor[1:]), (others, None)]


async def _matches(
    store: Store, tenant: str, query: Query, after: str | None, wanted: int
) -> AsyncGenerator[Session, None]:
    codes = states(query)
    async with contextlib.aclosing(store.positions(tenant, query, after, wanted)) as batches:
        async for batch in batches:
            while batch:
                count = max(1, min(wanted, _RECORDS_PER_READ))
                positions, batch = batch[:count], batch[count:]
                records = await store.records(tenant, [id_at(each) for each in positions])
                for indexed_at, record in zip(positions, records, strict=True):
                    if record is None:
                        continue
                    if len(record) > _LARGE_RECORD_BYTES:
                        await asyncio.sleep(0)  # Other requests run between large sessions.
                    session = codec.unpack_session(record).session
                    # Since the index was read, the session may have changed, or its id may have been used again.
                    if position(session) == indexed_at and state(session) in codes:
                        wanted -= 1
                        yield session
