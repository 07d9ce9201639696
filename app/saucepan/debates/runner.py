"""Debates with their judge: a service's session, or a `Tracker`."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

from saucepan.client.asynchronous import AsyncClient, AsyncSession
from saucepan.core.profiles import Profile
from saucepan.core.settings import SessionOptions, Settings, check, merge
from saucepan.debates.models import ModelServer
from saucepan.debates.protocols import Played, play
from saucepan.debates.questions import DebateLog, Question
from saucepan.errors import Unavailable
from saucepan.reading.decoding import convert
from saucepan.steps import check_available
from saucepan.tracker import Tracker
from saucepan.verdict import Verdict

logger = logging.getLogger("saucepan.debates")


@dataclass(frozen=True)
class Runner:
    server: ModelServer
    models: Sequence[str]
    client: AsyncClient | None
    profile: Profile
    options: dict[str, Any]
    settings: Settings

    @classmethod
    async def create(
        cls,
        server: ModelServer,
        models: Sequence[str],
        client: AsyncClient | None,
        profile: Profile,
        options: dict[str, Any],
    ) -> "Runner":
        """Settings are checked here, before any model is paid for."""
        parsed = convert(options, SessionOptions)
        if client:
            with contextlib.suppress(Unavailable):  # Each verdict will say that it is degraded.
                profile = await client.profile(*parsed.wanted_profile)
        settings = merge(profile, parsed)
        check(settings, calibrated=profile.calibration is not None, at="")
        check_available(settings, at="")
        return cls(server, models, client, profile, options, settings)

    async def obeying(self, question: str) -> AsyncIterator[Played]:
        """Each round until Saucepan's advice ends the debate."""
        session = self._session(metadata={"question": question[:600]})
        async for played in self._play(question, session):
            yield played
            if played.verdict.done:
                return

    async def in_full(self, question: Question, log: DebateLog) -> None:
        """Run every round whatever the advice, as a calibration needs, and log the debate."""
        session = self._session(group=question.group, metadata={"question": question.text[:600]})
        log.append(question, self.settings, [played async for played in self._play(question.text, session)])
        if session:
            try:
                await session.set_outcome(question.gold)
            except Unavailable as error:
                logger.warning("the outcome of %s is in the log only: %s", question.id, error)

    def _session(self, **settings: Any) -> AsyncSession | None:
        return self.client.session(**self.options, **settings) if self.client else None

    def _play(self, question: str, session: AsyncSession | None) -> AsyncIterator[Played]:
        tracker = None if session else Tracker(profile=self.profile, **self.options)

        async def judge(agents: list[dict[str, Any]], final: bool) -> Verdict:
            if tracker:
                return await asyncio.to_thread(tracker.add_round, agents, final=final)
            assert session
            return await session.add_round(agents, final=final)

        return play(question, self.models, self.settings, self.server, judge)
