"""Running debates whose verdicts come from a service's session, or from a `Tracker`."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict, replace

from saucepan.answers.matching import PairJudge
from saucepan.client.asynchronous import AsyncClient
from saucepan.client.session import AsyncSession
from saucepan.core.limits import MAX_QUESTION_CHARS
from saucepan.core.profiles import Profile
from saucepan.core.settings import SessionOptions, Settings, check, merge
from saucepan.debates.log import DebateLog
from saucepan.debates.members import Member, numbered, panel_of
from saucepan.debates.protocols import Agents, Debate, PlayedRound
from saucepan.debates.questions import Question
from saucepan.errors import Unavailable
from saucepan.formats.decoding import convert
from saucepan.steps import check_available
from saucepan.tracker import Tracker
from saucepan.verdict import Verdict

logger = logging.getLogger("saucepan.debates")

QUESTION_CHARS_IN_METADATA = 600


@dataclass(frozen=True)
class Runner:
    """`options` are the settings that the user gave, and `settings` those with the profile's merged in."""

    members: dict[str, Member]
    client: AsyncClient | None
    profile: Profile
    options: dict[str, Any]
    settings: Settings
    judge: PairJudge | None

    @classmethod
    async def create(
        cls,
        members: Sequence[Member],
        client: AsyncClient | None,
        profile: Profile,
        options: dict[str, Any],
        judge: PairJudge | None = None,
    ) -> "Runner":
        """Check the settings before any model is paid for, and return the runner."""
        parsed = convert(options, SessionOptions)
        if client:
            with contextlib.suppress(Unavailable):  # Each verdict will say that it is degraded.
                profile = await client.profile(*parsed.wanted_profile)
        settings = merge(profile, parsed)
        by_name = panel_of(members, settings.agents) if settings.is_panel else numbered(members)
        if settings.is_panel and settings.agents is None:
            options = options | {"agents": list(by_name)}
            settings = merge(profile, convert(options, SessionOptions))
        check(settings, calibrated=profile.calibration is not None, at="")
        # A service has its own model for matching.
        check_available(replace(settings, matcher="words") if client else settings, judge, at="")
        return cls(by_name, client, profile, options, settings, judge)

    async def run_until_done(self, question: Question) -> AsyncIterator[PlayedRound]:
        """Yield each round until Saucepan's advice ends the debate."""
        session = self._session(question)
        debate = self._debate(question, session, in_full=False)
        if self.settings.is_panel:
            rounds = debate.play_panel((session.ask if isinstance(session, Tracker) else await session.ask) or ())
        else:
            rounds = debate.play()
        async for played in rounds:
            yield played
            if played.verdict.done:
                return

    async def run_in_full(self, question: Question, log: DebateLog) -> None:
        """Run every round, or ask the whole panel, whatever the advice, as a calibration needs, and log it.

        If a model is unavailable or refuses the question, that is raised and nothing is logged.
        """
        session = self._session(question, group=question.group)
        debate = self._debate(question, session, in_full=True)
        rounds = debate.play_panel(list(self.members)) if self.settings.is_panel else debate.play()
        log.append(question, debate.settings, [played async for played in rounds])
        if isinstance(session, AsyncSession):
            try:
                await session.set_outcome(question.gold)
            except Unavailable as error:
                logger.warning("the outcome of %s is in the log only: %s", question.id, error)

    def _session(self, question: Question, **settings: Any) -> AsyncSession | Tracker:
        if self.client is None:
            return Tracker(profile=self.profile, judge=self.judge, question=_stored(question), **self.options)
        metadata = {"question": question.text[:QUESTION_CHARS_IN_METADATA]}
        return self.client.session(**self.options, **settings, question=_stored(question), metadata=metadata)

    def _debate(self, question: Question, session: AsyncSession | Tracker, *, in_full: bool) -> Debate:
        settings = replace(self.settings, question=_stored(question))

        async def add_round(agents: Agents, final: bool) -> Verdict:
            if isinstance(session, Tracker):
                return await asyncio.to_thread(session.add_round, agents, final=final)
            return await session.add_round(agents, final=final)

        def count_leading(agents: Agents) -> int:
            reading = asdict(settings.reading if self.judge else replace(settings.reading, matcher="words"))
            return max(Tracker(judge=self.judge, **reading).add_round(agents).votes.values(), default=0)

        return Debate(question, settings, self.members, add_round, count_leading, needs_every_reply=in_full)


def _stored(question: Question) -> str:
    """Return the question as a session can store it. A long one keeps its end, which is what it asks."""
    text = question.text
    return text if len(text) <= MAX_QUESTION_CHARS else "…" + text[1 - MAX_QUESTION_CHARS :]
