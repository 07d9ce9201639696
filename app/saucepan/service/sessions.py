"""What can be done to sessions.

A write loads the session, works out the next one in the core, and saves it only if nothing changed
meanwhile. So any worker can take any request, and a round is applied at most once.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from saucepan import steps
from saucepan.core.events import Change, Deleted
from saucepan.core.ordering import check_order
from saucepan.core.records import Session
from saucepan.core.session import new_session
from saucepan.core.settings import SessionOptions, merge
from saucepan.core.views import GateVerdict, Scored, verdict, view
from saucepan.errors import NotFound, Unavailable
from saucepan.reading.documents import UnparsedOutcome
from saucepan.reading.outcomes import named_answer
from saucepan.service.posted import PostedDebate, PostedRound
from saucepan.service.profiles import Profiles
from saucepan.store import Query, Store, Stored
from saucepan.store.base import position
from saucepan.verdict import Verdict

T = TypeVar("T")

# Told of each change once it is stored: the tenant, and the change.
Observer = Callable[[str, Change], None]

# Every lost race means that another write got through, so this is reached only under a flood on one session.
ATTEMPTS = range(200)
SCAN_PAGE = 200


class Sessions:
    def __init__(self, store: Store, observer: Observer) -> None:
        self.profiles = Profiles(store)
        self._store = store
        self._observer = observer
        self._threads = ThreadPoolExecutor(32, "saucepan-symbolic")

    async def add_round(self, tenant: str, id: str, posted: PostedRound) -> tuple[Verdict, bool]:
        """Return the round's verdict, and whether the round was stored already."""
        header, parsed, read_with = posted.header, None, None
        for _ in ATTEMPTS:
            stored = await self._store.load(tenant, id)
            check_order(stored.session if stored else None, header.number, header.options)
            session = stored.session if stored else await self._begin(tenant, id, header.options)
            if parsed is None or read_with != session.reading:
                parsed, read_with = await posted.read(session.reading), session.reading
            step = partial(steps.apply_round, session, header.number, parsed, final=header.final, now=datetime.now(UTC))
            change = await self._blocking(step) if steps.would_block(session, parsed.answers) else step()
            if await self._commit(tenant, change, stored):
                return verdict(change.session, header.number), not change.events
        raise _contended()

    async def get(self, tenant: str, id: str) -> Stored:
        if stored := await self._store.load(tenant, id):
            return stored
        raise NotFound(f"there is no session {id}; it was never begun, or has expired or been deleted")

    async def gate(self, tenant: str, id: str, minimums: Mapping[str, Any], answer: str | None) -> GateVerdict:
        session = (await self.get(tenant, id)).session
        asked = None if answer is None else named_answer(answer, session.reading, "answer")
        step = partial(steps.apply_gate, session, minimums, asked)
        return await self._blocking(step) if asked and steps.would_block(session, [asked]) else step()

    async def set_outcome(self, tenant: str, id: str, outcome: UnparsedOutcome) -> Session:
        for _ in ATTEMPTS:
            stored = await self.get(tenant, id)
            step = partial(steps.apply_outcome, stored.session, outcome, now=datetime.now(UTC))
            blocks = steps.would_block(stored.session, steps.outcome_answers(stored.session, outcome))
            change = await self._blocking(step) if blocks else step()
            if await self._commit(tenant, change, stored):
                return change.session
        raise _contended()

    async def delete(self, tenant: str, id: str) -> None:
        for _ in ATTEMPTS:
            stored = await self.get(tenant, id)
            if await self._store.delete(tenant, stored):
                self._observer(tenant, Change(stored.session, (Deleted(),)))
                return
        raise _contended()

    async def page(self, tenant: str, query: Query, cursor: str | None, limit: int) -> tuple[list[Session], str | None]:
        """Sessions newest first, and the cursor of the next page if there is one."""
        sessions = await self._store.page(tenant, query, cursor, limit + 1)
        return sessions[:limit], position(sessions[limit - 1]) if len(sessions) > limit else None

    async def scan(self, tenant: str, query: Query) -> AsyncIterator[list[Session]]:
        """Every match, a page at a time. There is always a first page."""
        sessions, cursor = await self.page(tenant, query, None, SCAN_PAGE)
        yield sessions
        while cursor:
            sessions, cursor = await self.page(tenant, query, cursor, SCAN_PAGE)
            yield sessions

    async def score(self, tenant: str, posted: PostedDebate) -> Scored:
        options, calibration = posted.header.options, posted.header.calibration
        if calibration:
            # An exported line stands alone, even where its profile is not known.
            name, version = options.wanted_profile
            settings = merge(options, profile=name, version=version or 0)
        else:
            settings, profile = await self.profiles.resolve(tenant, options)
            calibration = profile.calibration
        debate = await posted.read(settings.reading)
        session = await self._blocking(steps.run_debate, debate, settings, calibration, datetime.now(UTC))
        return Scored(view(session).rounds)

    async def _commit(self, tenant: str, change: Change, stored: Stored | None) -> bool:
        """Store a change and report it. Return False if another request changed the session first."""
        if stored and not change.events:
            return await self._store.confirm(tenant, stored)
        if saved := await self._store.save(tenant, change.session, stored):
            self._observer(tenant, change)
        return saved

    async def _begin(self, tenant: str, id: str, options: SessionOptions | None) -> Session:
        settings, profile = await self.profiles.resolve(tenant, options or SessionOptions())
        return new_session(id, settings, profile.calibration, datetime.now(UTC))

    async def _blocking(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._threads.submit(work, *arguments))


def _contended() -> Unavailable:
    return Unavailable("this session is being changed by too many requests at once; try again", code="busy")
