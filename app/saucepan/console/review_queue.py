"""Giving each reviewer a session that no other reviewer has open.

A claim only saves duplicate work. What protects a label is the check in `labelling`, so a claim may expire or be lost.
"""

import time
from typing import NamedTuple

from msgspec import Struct

from saucepan.console.state_records import StateRecord, read_record
from saucepan.core.labels import needs_review, why_not_counted
from saucepan.core.records import Session
from saucepan.errors import Unavailable
from saucepan.service.changes import ATTEMPTS, contended
from saucepan.store import Query, Store
from saucepan.store.base import position, review_position

CLAIM_SECONDS = 300
# For a visitor that has yet to return our cookie, such as a chat program that fetches a link's preview.
FIRST_CLAIM_SECONDS = 30
MAX_CLAIMS = 100


class Reviewer(NamedTuple):
    """A reviewer's browser, and how long its claims last. With 0 seconds it claims nothing."""

    id: str
    claim_seconds: int


class Assignment(NamedTuple):
    """The session to review, if there is one, and the sessions passed over because other reviewers have them open."""

    session: Session | None
    claimed_by_others: list[Session]


class _Claim(Struct, frozen=True, array_like=True):
    reviewer: str
    until: float


# By session id.
_Claims = dict[str, _Claim]


def cursor_after(query: Query, session: Session) -> str:
    """Return the cursor that resumes the queue after a session. With `label_counts`, the order is by age alone."""
    return review_position(session) if query.label_counts is None else position(session)


class ReviewQueue:
    """One tenant's queue, as one reviewer sees it."""

    def __init__(self, store: Store, tenant: str, reviewer: Reviewer) -> None:
        self._store = store
        self._tenant = tenant
        self._reviewer = reviewer

    async def claim_next(self, query: Query, cursor: str | None) -> Assignment:
        """Claim the first session after `cursor` that is free. The reviewer keeps the one that they already have."""
        for _ in ATTEMPTS:
            record, others = await self._read_claims()
            assignment = Assignment(await self._already_open(record.value, query, cursor), [])
            if assignment.session is None:
                sessions = (await self._store.page(self._tenant, query, cursor, len(others) + 1)).sessions
                free = next((session for session in sessions if session.id not in others), None)
                assignment = Assignment(free, [] if free else sessions)
            if await self._write_claim(record, others, assignment.session):
                return assignment
        raise contended()

    async def claim(self, session: Session) -> bool:
        """Claim this session, or renew the claim on it. Return False if another reviewer has it."""
        for _ in ATTEMPTS:
            record, others = await self._read_claims()
            if session.id in others:
                return False
            if not needs_review(session) or await self._write_claim(record, others, session):
                return True
        raise contended()

    async def _read_claims(self) -> tuple[StateRecord[_Claims], _Claims]:
        """Return the record, and the claims in it that other reviewers still hold."""
        record, now = await read_record(self._store, self._tenant, "console.claims", _Claims), time.time()
        own = self._reviewer.id
        return record, {id: claim for id, claim in record.value.items() if claim.reviewer != own and claim.until > now}

    async def _already_open(self, claims: _Claims, query: Query, cursor: str | None) -> Session | None:
        """Return the session that the reviewer has claimed, if it is still in the part of the queue asked for."""
        id, claim = self._own_claim(claims)
        if not claim or claim.until <= time.time() or not (stored := await self._store.load(self._tenant, id)):
            return None
        session = stored.session
        wanted = (
            session.rounds
            and needs_review(session)
            and query.profile in (None, session.settings.profile)
            and query.label_counts in (None, why_not_counted(session) is None)
            and (query.since is None or session.created_at >= query.since)
            and (cursor is None or cursor_after(query, session) < cursor)
        )
        return session if wanted else None

    async def _write_claim(self, record: StateRecord[_Claims], others: _Claims, session: Session | None) -> bool:
        """Make `session` the reviewer's only claim. Return False if the claims have changed since they were read."""
        seconds, (id, claim) = self._reviewer.claim_seconds, self._own_claim(record.value)
        until = time.time() + seconds
        # An open page asks every few seconds, and need not write each time.
        unchanged = claim and id == session.id and claim.until > until - seconds / 5 if session else not claim
        if unchanged or not seconds:
            return True
        claims = dict(sorted(others.items(), key=lambda item: item[1].until)[1 - MAX_CLAIMS :])
        if session:
            claims[session.id] = _Claim(self._reviewer.id, until)
        try:
            return await record.replace(claims)
        except Unavailable:
            return True  # A full or read-only store can still show the queue.

    def _own_claim(self, claims: _Claims) -> tuple[str, _Claim | None]:
        return next(((id, claim) for id, claim in claims.items() if claim.reviewer == self._reviewer.id), ("", None))
