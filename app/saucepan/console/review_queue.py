"""Giving each reviewer a session that no other reviewer has open.

A claim only saves duplicate work. What protects a label is the check in `labelling`, so a claim may expire or be lost.
"""

import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from msgspec import Struct

from saucepan.core.labels import needs_review, why_not_counted
from saucepan.core.records import Session
from saucepan.errors import Unavailable
from saucepan.store import Query, Store
from saucepan.store.listing import cursor_after
from saucepan.store.updates import StateKey

CLAIM_SECONDS = 300
# For a visitor that has yet to return our cookie, such as a chat program that fetches a link's preview.
FIRST_CLAIM_SECONDS = 30
MAX_CLAIMS = 100


class Assignment(NamedTuple):
    """The session to review, if there is one, and the sessions passed over because other reviewers have them open."""

    session: Session | None
    claimed_by_others: list[Session]


class _Claim(Struct, frozen=True, array_like=True):
    reviewer: str
    until: float


# By session id.
_Claims = dict[str, _Claim]


class ReviewQueue:
    """One tenant's queue, as one reviewer's browser sees it. With 0 `claim_seconds` it claims nothing."""

    def __init__(self, store: Store, tenant: str, reviewer: str, claim_seconds: int) -> None:
        self._store = store
        self._tenant = tenant
        self._reviewer = reviewer
        self._claim_seconds = claim_seconds
        self._claims = StateKey(store, tenant, "console.claims", _Claims, {})

    async def claim_next(self, query: Query, cursor: str | None) -> Assignment:
        """Claim the first session after `cursor` that is free. The reviewer keeps the one that they already have."""
        assignment = None

        async def change(claims: _Claims) -> _Claims:
            nonlocal assignment
            assignment = await self._next_free(claims, query, cursor)
            return self._with_claim(claims, assignment.session)

        await self._update(change)
        return assignment or await self._next_free(await self._claims.get(), query, cursor)

    async def claim(self, session: Session) -> bool:
        """Claim this session, or renew the claim on it. Return False if another reviewer has it."""

        async def change(claims: _Claims) -> _Claims:
            is_free = needs_review(session) and session.id not in self._others(claims)
            return self._with_claim(claims, session) if is_free else claims

        return session.id not in self._others(await self._update(change))

    async def _update(self, change: Callable[[_Claims], Awaitable[_Claims]]) -> _Claims:
        try:
            return await self._claims.update(change)
        except Unavailable:
            return await self._claims.get()  # A full or read-only store can still show the queue.

    async def _next_free(self, claims: _Claims, query: Query, cursor: str | None) -> Assignment:
        if session := await self._already_open(claims, query, cursor):
            return Assignment(session, [])
        others = self._others(claims)
        sessions = (await self._store.page(self._tenant, query, cursor, len(others) + 1)).sessions
        free = next((session for session in sessions if session.id not in others), None)
        return Assignment(free, [] if free else sessions)

    def _others(self, claims: _Claims) -> _Claims:
        """Return the claims that other reviewers still hold."""
        own, now = self._reviewer, time.time()
        return {id: claim for id, claim in claims.items() if claim.reviewer != own and claim.until > now}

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

    def _with_claim(self, claims: _Claims, session: Session | None) -> _Claims:
        """Return the claims with `session` as the reviewer's only one."""
        seconds, (id, claim) = self._claim_seconds, self._own_claim(claims)
        until = time.time() + seconds
        # An open page asks every few seconds, and need not write each time.
        unchanged = claim and id == session.id and claim.until > until - seconds / 5 if session else not claim
        if unchanged or not seconds:
            return claims
        others = dict(sorted(self._others(claims).items(), key=lambda item: item[1].until)[1 - MAX_CLAIMS :])
        return others | {session.id: _Claim(self._reviewer, until)} if session else others

    def _own_claim(self, claims: _Claims) -> tuple[str, _Claim | None]:
        return next(((id, claim) for id, claim in claims.items() if claim.reviewer == self._reviewer), ("", None))
