"""Agents that post one at a time: adding one, waiting for its round, and closing rounds at their deadlines."""

import asyncio
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from saucepan import steps
from saucepan.core.events import Change
from saucepan.core.open_rounds import pending_agent
from saucepan.core.records import ParsedRound, PendingAgent, Session
from saucepan.core.views import verdict, waiting_view
from saucepan.errors import NotFound, TooManyRequests, invalid
from saucepan.service.bodies import AgentBody
from saucepan.service.changes import Changes
from saucepan.service.sessions import Sessions, no_session
from saucepan.service.waits import Waits
from saucepan.store import Stored
from saucepan.verdict import Verdict, Waiting

# How many overdue rounds a worker closes at once, for each tenant.
CLOSED_AT_ONCE = 32


class OpenRounds:
    """`limit` is how many open rounds each tenant may have."""

    def __init__(self, sessions: Sessions, changes: Changes, waits: Waits, limit: int) -> None:
        self._sessions = sessions
        self._changes = changes
        self._store = changes.store
        self._waits = waits
        self._limit = limit

    async def add_agent(
        self, tenant: str, id: str, number: int, name: str, body: AgentBody
    ) -> tuple[Verdict | Waiting, bool]:
        """Return the round's verdict or what it still waits for, and whether the agent was stored already."""
        header = body.header
        if header.name not in (None, name):
            raise invalid("agent", "differs from the name in the path; leave it out")

        async def add(session: Session, parsed: ParsedRound) -> Change:
            pending = _named(pending_agent(parsed, final=header.final), name)
            now, judge = datetime.now(UTC), self._changes.judge
            step = partial(
                steps.apply_agent, session, number, pending, header.expected, text=parsed.texts[0], now=now, judge=judge
            )
            change = await self._changes.run(step, session, [pending.answer] if pending.answer else [])
            opens_round = change.session.open_round and not session.open_round
            if opens_round and await self._store.count_open_rounds(tenant) >= self._limit:
                detail = f"the tenant has {self._limit:,} open rounds, which is the limit"
                raise TooManyRequests(f"{detail}; try again when some have closed", code="too_many_open_rounds")
            return change

        stored, events = await self._sessions.update_round(tenant, id, number, body, add)
        return _state_of(stored.session, id, number), not events

    async def get_round(self, tenant: str, id: str, number: int, seconds: float) -> Verdict | Waiting:
        """Return the round's verdict, waiting up to `seconds` for it. The wait may begin before the round does."""
        last_round = 0

        def done(stored: Stored | None) -> bool:
            """The wait also ends if the session is deleted or its open round is dropped."""
            nonlocal last_round
            closed = len(stored.session.rounds) if stored else 0
            before, last_round = last_round, closed + bool(stored and stored.session.open_round)
            return closed >= number or last_round < before

        stored = await self._waits.until(tenant, id, seconds, partial(self._store.load, tenant, id), done)
        return _state_of(stored.session if stored else None, id, number)

    async def close_overdue(self) -> None:
        """Close every round that has reached its deadline. Each worker does this, and only one of them succeeds."""
        while due := await self._store.due_rounds(datetime.now(UTC), CLOSED_AT_ONCE):
            closing = [self._sessions.close_overdue_round(tenant, stored) for tenant, stored in due]
            for result in await asyncio.gather(*closing, return_exceptions=True):
                if isinstance(result, BaseException):
                    raise result
            if len(due) < CLOSED_AT_ONCE:
                return


def _named(pending: PendingAgent, name: str) -> PendingAgent:
    warnings = tuple(replace(warning, agent=name) if warning.agent else warning for warning in pending.warnings)
    return replace(pending, agent=replace(pending.agent, name=name), warnings=warnings)


def _state_of(session: Session | None, id: str, number: int) -> Verdict | Waiting:
    if session is None:
        raise no_session(id)
    if number <= len(session.rounds):
        return verdict(session, number)
    if (waiting := waiting_view(session)) and waiting.round == number:
        return waiting
    raise NotFound(f"round {number} of session {id} is not open: no agent has posted in it, or it was dropped")
