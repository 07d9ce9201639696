"""Adding whole rounds and outcomes to sessions, and reading, listing and deleting them."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from saucepan import steps
from saucepan.core import open_rounds, outcomes
from saucepan.core.events import Change, Deleted
from saucepan.core.ordering import check_order
from saucepan.core.panel_views import NextStep, PlanView, next_step, plan_view
from saucepan.core.promise.sessions import depends_on_promise, under_promise
from saucepan.core.records import ParsedRound, Session
from saucepan.core.settings import SessionOptions, merge
from saucepan.core.views import GateVerdict, Scored, SessionView, verdict, view
from saucepan.errors import Invalid, NotFound, PreconditionFailed
from saucepan.fair_queue import current_tenant
from saucepan.inputs.outcomes import named_answer
from saucepan.inputs.schemas import UnparsedOutcome
from saucepan.service.bodies import AgentBody, DebateBody, RoundBody
from saucepan.service.changes import Changes, Committed
from saucepan.service.profiles import Profiles
from saucepan.service.promises.states import Promises
from saucepan.service.reports import Reports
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
        self.promises = Promises(changes)
        self.profiles = Profiles(changes.store, self.promises, changes.judge)
        self.reports = Reports(changes.store, self.profiles)
        self._changes = changes
        self._store = changes.store
        self._judge = changes.judge

    async def add_round(self, tenant: str, id: str, body: RoundBody) -> tuple[Verdict, bool]:
        """Return the round's verdict, and whether the round was stored already."""
        number, final = body.header.number, body.header.final

        async def add(session: Session, parsed: ParsedRound) -> Change:
            now, judge = datetime.now(UTC), self._judge
            step = partial(steps.apply_round, session, number, parsed, final=final, now=now, judge=judge)
            return await self._changes.run(step, session, parsed.answers)

        stored, events = await self.update_round(tenant, id, number, body, add)
        return verdict(stored.session, number), not events

    async def update_round(
        self,
        tenant: str,
        id: str,
        number: int,
        body: RoundBody | AgentBody,
        add: Callable[[Session, ParsedRound], Awaitable[Change]],
    ) -> Committed:
        """Store what `add` makes of the posted agents. A new session is begun, and an overdue round closed, first."""
        options, parsed, read_with = body.header.options, None, None

        async def change(stored: Stored | None) -> Change | None:
            nonlocal parsed, read_with
            if stored and (pending := stored.session.open_round) and open_rounds.is_due(pending, datetime.now(UTC)):
                await self.close_overdue_round(tenant, stored)
                return None
            check_order(stored.session if stored else None, number, options)
            if stored is None:
                session = await self.profiles.begin_session(tenant, id, options or SessionOptions())
                session = replace(session, counter_row=await self.reports.counter_row(tenant, session))
            elif number > len(stored.session.rounds):
                session = await self._under_promise(tenant, stored.session)
            else:
                session = stored.session
            if parsed is None or read_with != session.reading:
                parsed, read_with = await body.read(session.reading), session.reading
            return await add(session, parsed)

        return await self._changes.update(tenant, id, change)

    async def update(
        self, tenant: str, id: str, change: Callable[[Stored], Awaitable[Change]], *, allow_empty: bool = False
    ) -> Stored:
        """Change a session that `get` would find, and return it as it is then stored."""
        done = await self._changes.update(tenant, id, lambda stored: change(_existing(stored, id, allow_empty)))
        return done.stored

    async def close_overdue_round(self, tenant: str, stored: Stored) -> None:
        """Apply an open round that has reached its deadline, unless another request changes the session first."""
        current_tenant.set(tenant)
        session = await self._under_promise(tenant, stored.session)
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
        return _existing(await self._store.load(tenant, id), id, allow_empty)

    def view(self, tenant: str, session: Session) -> SessionView:
        """Return the session's view, where `label_counts` takes its profile's promise into account."""
        return view(session, self.promises.last_read(tenant, session.settings.profile))

    async def next_step(self, tenant: str, id: str, options: SessionOptions | None) -> NextStep:
        """Return whom to ask next, in the stored session or else in the one that these options would begin."""
        if (stored := await self._store.load(tenant, id)) is None:
            return next_step(await self.profiles.begin_session(tenant, id, options or SessionOptions()))
        check_order(stored.session, 1, options)
        return next_step(stored.session)

    async def plan(self, tenant: str, name: str) -> PlanView:
        if (await self.profiles.get(tenant, name)).protocol != "panel":
            raise NotFound(f"the profile {name} has no plan, since its protocol is not panel", code="not_a_panel")
        return plan_view(await self.profiles.begin_session(tenant, "plan", SessionOptions(profile=name)))

    async def gate(self, tenant: str, id: str, minimums: Mapping[str, Any], answer: str | None) -> GateVerdict:
        session = await self._under_promise(tenant, (await self.get(tenant, id)).session)
        asked = None if answer is None else named_answer(answer, session.reading, "answer")
        step = partial(steps.apply_gate, session, minimums, asked, self._judge)
        return await self._changes.run(step, session, [asked]) if asked else step()

    async def set_outcome(
        self, tenant: str, id: str, outcome: UnparsedOutcome | None, *, if_match: Collection[str] | None = None
    ) -> Stored:
        """Record an outcome, or with None withdraw it. With `if_match`, the session's `etag` must be one of those."""

        async def change(stored: Stored) -> Change:
            result = await self.outcome_change(stored.session, outcome)
            # A write that changes nothing passes, since it may be a retry whose first reply was lost.
            if result.events and if_match is not None and etag(stored) not in if_match:
                raise PreconditionFailed(f"session {id} has changed since you read it; read it again first")
            return result

        return await self.update(tenant, id, change)

    async def outcome_change(self, session: Session, outcome: UnparsedOutcome | None) -> Change:
        """Return the change that records an outcome, or with None withdraws it. Nothing is stored."""
        if outcome is None:
            return outcomes.withdraw_outcome(session, datetime.now(UTC))
        step = partial(steps.apply_outcome, session, outcome, now=datetime.now(UTC), judge=self._judge)
        return await self._changes.run(step, session, steps.outcome_answers(session, outcome))

    async def undo_change(self, session: Session) -> Change:
        """Return the change that withdraws the outcome and brings back the one before it. Nothing is stored."""
        earlier = outcomes.replaced_outcome(session)
        step = partial(steps.undo_outcome, session, now=datetime.now(UTC), judge=self._judge)
        return await self._changes.run(step, session, earlier.answers if earlier else ())

    async def delete(self, tenant: str, id: str) -> None:
        async def change(stored: Stored) -> Change:
            return Change(stored.session, (Deleted(),))

        await self.update(tenant, id, change, allow_empty=True)

    async def page(
        self, tenant: str, query: Query, cursor: str | None, limit: int, size: Callable[[Session], int] | None = None
    ) -> Page:
        """Return a page of sessions. `size` gives the bytes that a session takes in the reply, which bound the page."""
        return await self._store.page(tenant, self.since_restart(tenant, query), cursor, limit, size)

    async def count(self, tenant: str, query: Query) -> int:
        return await self._store.count(tenant, self.since_restart(tenant, query))

    async def scan(self, tenant: str, query: Query) -> AsyncIterator[list[Session]]:
        """Yield every match, a page at a time. There is always a first page."""
        page = await self.page(tenant, query, None, SCAN_PAGE)
        yield page.sessions
        while page.next:
            page = await self.page(tenant, query, page.next, SCAN_PAGE)
            yield page.sessions

    async def score(self, tenant: str, body: DebateBody) -> Scored:
        options, calibration = body.header.options, body.header.calibration
        if calibration or body.header.target_error:
            # An exported line stands alone, even where its profile is not known.
            name, version = options.wanted_profile
            settings = merge(options, profile=name, version=version or 0)
            settings = replace(settings, target_error=body.header.target_error)
        else:
            begun = await self.profiles.begin_session(tenant, "debate", options)
            settings, calibration = begun.settings, begun.calibration
        debate = await body.read(settings.reading)
        step = partial(steps.run_debate, debate, settings, calibration, datetime.now(UTC), self._judge)
        return Scored(view(await self._changes.run_on_thread(step)).rounds)

    def since_restart(self, tenant: str, query: Query) -> Query:
        """Narrow a query for a profile's labels that count to the sessions that its promise is still collecting."""
        promise = self.promises.last_read(tenant, query.profile) if query.label_counts and query.profile else None
        if promise and promise.automatic and (since := promise.evidence.since):
            return replace(query, since=max(since, query.since or since))
        return query

    async def _under_promise(self, tenant: str, session: Session) -> Session:
        name = session.settings.profile
        if not depends_on_promise(session, self.promises.last_read(tenant, name)):
            return session
        return under_promise(session, await self.promises.get(tenant, name))


def _existing(stored: Stored | None, id: str, allow_empty: bool) -> Stored:
    if stored is None:
        raise no_session(id)
    if not stored.session.rounds and not allow_empty:
        raise NotFound(f"session {id} has no verdict yet, because its first round is still open", code="round_open")
    return stored
