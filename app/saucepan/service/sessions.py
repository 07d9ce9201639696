"""Adding whole rounds and outcomes to sessions, and reading, listing and deleting them."""

import logging
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from saucepan import steps
from saucepan.core import open_rounds, outcomes
from saucepan.core.events import Change
from saucepan.core.ordering import check_order
from saucepan.core.promise.sessions import begin_session
from saucepan.core.records import Session
from saucepan.core.settings import SessionOptions, merge
from saucepan.core.views import GateVerdict, Scored, SessionView, verdict, view
from saucepan.errors import Invalid, NotFound, PreconditionFailed, Unavailable
from saucepan.inputs.outcomes import named_answer
from saucepan.inputs.schemas import UnparsedOutcome
from saucepan.service.changes import ATTEMPTS, Changes, contended
from saucepan.service.posted import PostedDebate, PostedRound
from saucepan.service.profiles import Profiles
from saucepan.service.promises.states import Promises
from saucepan.store import Page, Query, Stored
from saucepan.verdict import Verdict

logger = logging.getLogger("saucepan")

SCAN_PAGE = 200


def etag(stored: Stored) -> str:
    """Return the tag that changes whenever the session does, with its quotes."""
    return f'"{stored.revision.hex()}"'


def no_session(id: str) -> NotFound:
    return NotFound(f"there is no session {id}; it was never begun, or has expired or been deleted")


class Sessions:
    def __init__(self, changes: Changes) -> None:
        self.profiles = Profiles(changes.store, changes.judge)
        self.promises = Promises(changes, self.profiles)
        self._changes = changes
        self._store = changes.store
        self._judge = changes.judge

    async def add_round(self, tenant: str, id: str, posted: PostedRound) -> tuple[Verdict, bool]:
        """Return the round's verdict, and whether the round was stored already."""
        header, parsed, read_with = posted.header, None, None
        for _ in ATTEMPTS:
            stored, session = await self.load_or_begin(tenant, id, header.number, header.options)
            if parsed is None or read_with != session.reading:
                parsed, read_with = await posted.read(session.reading), session.reading
            now, judge = datetime.now(UTC), self._judge
            step = partial(steps.apply_round, session, header.number, parsed, final=header.final, now=now, judge=judge)
            change = await self._changes.run(step, session, parsed.answers)
            if await self._changes.commit(tenant, change, stored):
                return verdict(change.session, header.number), not change.events
        raise contended()

    async def load_or_begin(
        self, tenant: str, id: str, number: int, options: SessionOptions | None
    ) -> tuple[Stored | None, Session]:
        """Return what is stored, and the session that round `number` is for. An overdue round is closed first."""
        stored = await self._store.load(tenant, id)
        while (
            stored and (open_round := stored.session.open_round) and open_rounds.is_due(open_round, datetime.now(UTC))
        ):
            await self.close_overdue_round(tenant, stored)
            stored = await self._store.load(tenant, id)
        check_order(stored.session if stored else None, number, options)
        return stored, stored.session if stored else await self._begin(tenant, id, options)

    async def close_overdue_round(self, tenant: str, stored: Stored) -> None:
        """Apply an open round that has reached its deadline, unless another request changes the session first."""
        session = stored.session
        step = partial(steps.close_round_if_due, session, now=datetime.now(UTC), judge=self._judge)
        try:
            change = await self._changes.run(step, session)
        except Invalid as error:
            # The same agents would be refused as a whole round, which leaves the round to be posted again.
            logger.warning("the open round of session %s is dropped at its deadline: %s", session.id, error.code)
            if not session.rounds:
                await self._store.delete(tenant, stored)
                return
            change = Change(replace(session, open_round=None))
        await self._changes.commit(tenant, change, stored)

    async def get(self, tenant: str, id: str, *, allow_empty: bool = False) -> Stored:
        """Return a session. One whose first round is still open is found only with `allow_empty`."""
        if (stored := await self._store.load(tenant, id)) is None:
            raise no_session(id)
        if not stored.session.rounds and not allow_empty:
            raise NotFound(f"session {id} has no verdict yet, because its first round is still open", code="round_open")
        return stored

    def view(self, tenant: str, session: Session) -> SessionView:
        """Return the session's view, where `label_counts` takes its profile's promise into account."""
        return view(session, self.promises.last_read(tenant, session.settings.profile))

    async def gate(self, tenant: str, id: str, minimums: Mapping[str, Any], answer: str | None) -> GateVerdict:
        session = (await self.get(tenant, id)).session
        asked = None if answer is None else named_answer(answer, session.reading, "answer")
        step = partial(steps.apply_gate, session, minimums, asked, self._judge)
        return await self._changes.run(step, session, [asked]) if asked else step()

    async def set_outcome(
        self, tenant: str, id: str, outcome: UnparsedOutcome, *, if_match: Collection[str] | None = None
    ) -> Session:
        """Record an outcome. With `if_match`, it changes the session only if its `etag` is one of those."""
        for _ in ATTEMPTS:
            stored = await self.get(tenant, id)
            session = stored.session
            step = partial(steps.apply_outcome, session, outcome, now=datetime.now(UTC), judge=self._judge)
            change = await self._changes.run(step, session, steps.outcome_answers(session, outcome))
            _check_tag(stored, change, if_match)
            if await self._changes.commit(tenant, change, stored):
                return change.session
        raise contended()

    async def withdraw_outcome(self, tenant: str, id: str, *, if_match: Collection[str] | None = None) -> Session:
        """Withdraw the outcome, if there is one. `if_match` is as in `set_outcome`."""
        for _ in ATTEMPTS:
            stored = await self.get(tenant, id)
            change = outcomes.withdraw_outcome(stored.session, datetime.now(UTC))
            _check_tag(stored, change, if_match)
            if await self._changes.commit(tenant, change, stored):
                return change.session
        raise contended()

    async def etag_after(self, tenant: str, written: Session) -> str | None:
        """Return the `etag` of a session that was just written, or None if it has changed again or cannot be read."""
        try:
            stored = await self._store.load(tenant, written.id)
        except Unavailable:
            return None
        return etag(stored) if stored and stored.session == written else None

    async def delete(self, tenant: str, id: str) -> None:
        for _ in ATTEMPTS:
            if await self._changes.delete(tenant, await self.get(tenant, id, allow_empty=True)):
                return
        raise contended()

    async def page(
        self, tenant: str, query: Query, cursor: str | None, limit: int, size: Callable[[Session], int] | None = None
    ) -> Page:
        """Return a page of sessions. `size` gives the bytes that a session takes in the reply, which bound the page."""
        return await self._store.page(tenant, self._since_restart(tenant, query), cursor, limit, size)

    async def count(self, tenant: str, query: Query) -> int:
        return await self._store.count(tenant, self._since_restart(tenant, query))

    async def scan(self, tenant: str, query: Query) -> AsyncIterator[list[Session]]:
        """Yield every match, a page at a time. There is always a first page."""
        page = await self.page(tenant, query, None, SCAN_PAGE)
        yield page.sessions
        while page.next:
            page = await self.page(tenant, query, page.next, SCAN_PAGE)
            yield page.sessions

    async def score(self, tenant: str, posted: PostedDebate) -> Scored:
        options, calibration = posted.header.options, posted.header.calibration
        if calibration or posted.header.target_error:
            # An exported line stands alone, even where its profile is not known.
            name, version = options.wanted_profile
            settings = merge(options, profile=name, version=version or 0)
            settings = replace(settings, target_error=posted.header.target_error)
        else:
            settings, profile = await self.profiles.resolve(tenant, options)
            calibration = profile.calibration
        debate = await posted.read(settings.reading)
        step = partial(steps.run_debate, debate, settings, calibration, datetime.now(UTC), self._judge)
        return Scored(view(await self._changes.run_on_thread(step)).rounds)

    def _since_restart(self, tenant: str, query: Query) -> Query:
        """Narrow a query for a profile's labels that count to the sessions that its promise is still collecting."""
        promise = self.promises.last_read(tenant, query.profile) if query.label_counts and query.profile else None
        if promise and promise.automatic and promise.since:
            return replace(query, since=max(promise.since, query.since or promise.since))
        return query

    async def _begin(self, tenant: str, id: str, options: SessionOptions | None) -> Session:
        settings, profile = await self.profiles.resolve(tenant, options or SessionOptions())
        promise = await self.promises.for_new_session(tenant, profile)
        return begin_session(id, settings, profile, promise, datetime.now(UTC))


def _check_tag(stored: Stored, change: Change, if_match: Collection[str] | None) -> None:
    """Refuse a stale write. One that changes nothing passes, since it may be a retry whose first reply was lost."""
    if change.events and if_match is not None and etag(stored) not in if_match:
        raise PreconditionFailed(f"session {stored.session.id} has changed since you read it; read it again first")
