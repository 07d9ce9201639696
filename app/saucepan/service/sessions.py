"""What can be done to sessions.

A write loads the session, works out the next one in the core, and saves it only if nothing changed
meanwhile. So any worker can take any request, and a round is applied at most once.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, TypeVar

from saucepan.core.gate_query import query_gate
from saucepan.core.ordering import check_order, check_repeat
from saucepan.core.records import Answer, Session
from saucepan.core.session import add_round, new_session, set_outcome
from saucepan.core.settings import SessionOptions, merge
from saucepan.core.views import GateVerdict, Scored, verdict, view
from saucepan.errors import NotFound, Unavailable
from saucepan.reading import symbolic
from saucepan.reading.debates import run_debate
from saucepan.reading.documents import UnparsedOutcome
from saucepan.reading.outcomes import named_answer
from saucepan.service.forms import DebateForm, RoundForm
from saucepan.service.intake import Intake
from saucepan.service.profiles import Profiles
from saucepan.store import Query, Store, Stored
from saucepan.store.base import position
from saucepan.verdict import Verdict

T = TypeVar("T")

# Told of each change once it is stored: the tenant, and the session before and after.
Observer = Callable[[str, Session, Session], None]

# Every lost race means that another write got through, so this is reached only under a flood on one session.
ATTEMPTS = range(200)
SCAN_PAGE = 200


class Sessions:
    def __init__(self, store: Store, intake: Intake, observer: Observer) -> None:
        self.profiles = Profiles(store)
        self._store = store
        self._intake = intake
        self._observer = observer
        self._threads = ThreadPoolExecutor(32, "saucepan-symbolic")

    async def add_round(self, tenant: str, id: str, body: list[bytes]) -> tuple[Verdict, bool]:
        """The round's verdict, and whether it was stored already."""
        async with self._intake.open(RoundForm, body) as posted:
            head, read, read_as = posted.head, None, None
            for _ in ATTEMPTS:
                stored = await self._store.load(tenant, id)
                check_order(stored.session if stored else None, head.round, head.options)
                session = stored.session if stored else await self._begin(tenant, id, head.options)
                if read is None or read_as != session.settings:
                    read, read_as = await posted.read(session.settings), session.settings
                reading = read
                if symbolic.is_needed(session, read.answers):
                    reading = await self._blocking(symbolic.match_round, session, read)

                if stored and head.round <= len(session.rounds):
                    check_repeat(session, head.round, reading, final=head.final)
                    if await self._store.confirm(tenant, stored):
                        return verdict(session, head.round), True
                    continue
                after = add_round(session, reading, final=head.final, now=datetime.now(UTC))
                if await self._store.save(tenant, after, stored):
                    self._observer(tenant, session, after)
                    return verdict(after), False
        raise _contended()

    async def get(self, tenant: str, id: str) -> Stored:
        if stored := await self._store.load(tenant, id):
            return stored
        raise NotFound(f"there is no session {id}; it was never begun, or has expired or been deleted")

    async def gate(self, tenant: str, id: str, minimums: Mapping[str, Any], answer: str | None) -> GateVerdict:
        session = (await self.get(tenant, id)).session
        return query_gate(session, minimums, None if answer is None else await self._named(session, answer, "answer"))

    async def set_outcome(self, tenant: str, id: str, judged: UnparsedOutcome) -> Session:
        for _ in ATTEMPTS:
            stored = await self.get(tenant, id)
            if judged.key and (shown := stored.session.spellings.get(judged.key)):
                answer = Answer(judged.key, shown, shown)
            else:
                answer = await self._named(stored.session, judged.text, judged.field)
            now = datetime.now(UTC)
            after = set_outcome(stored.session, answer, correct=judged.correct, is_gold=judged.is_gold, now=now)
            if await self._store.save(tenant, after, stored):
                self._observer(tenant, stored.session, after)
                return after
        raise _contended()

    async def delete(self, tenant: str, id: str) -> None:
        for _ in ATTEMPTS:
            if await self._store.delete(tenant, await self.get(tenant, id)):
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

    async def score(self, tenant: str, body: list[bytes]) -> Scored:
        async with self._intake.open(DebateForm, body) as posted:
            options, calibration = posted.head.options or SessionOptions(), posted.head.calibration
            if calibration:
                # An exported line stands alone, even where its profile is not known.
                name, version = options.wanted_profile
                settings = merge(options, profile=name, version=version or 0)
            else:
                settings, profile = await self.profiles.resolve(tenant, options)
                calibration = profile.calibration
            debate = await posted.read(settings)
        session = await self._blocking(run_debate, debate, settings, calibration, datetime.now(UTC))
        return Scored(view(session).rounds)

    async def _begin(self, tenant: str, id: str, options: SessionOptions | None) -> Session:
        settings, profile = await self.profiles.resolve(tenant, options or SessionOptions())
        return new_session(id, settings, profile.calibration, datetime.now(UTC))

    async def _named(self, session: Session, text: str, field: str) -> Answer:
        answer = named_answer(text, session.settings.answer_kind, field)
        if symbolic.is_needed(session, [answer]):
            return await self._blocking(symbolic.match_answer, session, answer)
        return answer

    async def _blocking(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._threads.submit(work, *arguments))


def _contended() -> Unavailable:
    return Unavailable("this session is being changed by too many requests at once; try again", code="busy")
