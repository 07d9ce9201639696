"""The Debate (Du et al. 2024) and DyLAN (Liu et al. 2023) protocols."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Raw

from saucepan.core.settings import Settings
from saucepan.debates import prompts
from saucepan.debates.models import Message, ModelServer, Reply
from saucepan.errors import Unavailable
from saucepan.reading.answers.reasoning import visible_text
from saucepan.tracker import Tracker
from saucepan.verdict import Verdict

# Takes a round's agents and whether it is final.
Judge = Callable[[list[dict[str, Any]], bool], Awaitable[Verdict]]

SURVIVORS = 2


@dataclass
class Debater:
    name: str
    model: str
    messages: list[Message] = field(default_factory=list)
    # What it said in the last round, as the others see it. Empty if it failed.
    said: str = ""


@dataclass(frozen=True)
class Played:
    """A round's verdict, with each agent's text and, if the ranker ran before it, a word on that."""

    verdict: Verdict
    texts: list[str]
    ranking: str | None


async def play(
    question: str, models: Sequence[str], settings: Settings, server: ModelServer, judge: Judge
) -> AsyncIterator[Played]:
    """Each round in turn, to the protocol's own end. A caller that obeys the advice stops sooner."""
    team = [Debater(str(number), model) for number, model in enumerate(models, 1)]
    dylan, ranking = settings.protocol == "dylan", None
    for number in range(1, settings.max_rounds + 1):
        if dylan and number > 1 and len(team) > SURVIVORS:
            team, ranking = await _prune(question, team, server)
        agents = await _round(question, team, settings, server)
        final = number == settings.max_rounds
        if dylan and not final:
            count = Tracker(answer_kind=settings.answer_kind).add_round
            votes = (await asyncio.to_thread(count, agents)).votes
            final = 3 * max(votes.values(), default=0) > 2 * len(team)
        yield Played(await judge(agents, final), [each.said for each in team], ranking)
        if final:
            return
        ranking = None


async def _round(question: str, team: list[Debater], settings: Settings, server: ModelServer) -> list[dict[str, Any]]:
    def turn(debater: Debater) -> list[Message]:
        others = [other.said for other in team if other is not debater and other.said]
        if debater.messages or others:
            prompt = prompts.rebuttal(question, others, settings.answer_kind)
        else:
            prompt = prompts.opening(question, settings.answer_kind)
        return [*debater.messages, {"role": "user", "content": prompt}]

    turns = [turn(debater) for debater in team]
    asked = (server.complete(debater.model, messages) for debater, messages in zip(team, turns, strict=True))
    replies = await asyncio.gather(*asked, return_exceptions=True)
    errors = [reply for reply in replies if isinstance(reply, BaseException)]
    # An agent whose server is away abstains. A refused request, or no reply at all, ends the debate.
    for error in errors:
        if not isinstance(error, Unavailable) or len(errors) == len(team):
            raise error

    agents = []
    for debater, messages, reply in zip(team, turns, replies, strict=True):
        if isinstance(reply, Reply):
            debater.said = visible_text(reply.text).strip()
            debater.messages = [*messages, {"role": "assistant", "content": debater.said}]
            agents.append({"agent": debater.name, "response": Raw(reply.body)})
        else:
            debater.said = ""
            agents.append({"agent": debater.name, "error": str(reply)})
    return agents


async def _prune(question: str, team: list[Debater], server: ModelServer) -> tuple[list[Debater], str]:
    replied = [debater for debater in team if debater.said]
    places, how = None, "The ranker kept"
    if len(replied) > SURVIVORS:
        prompt = prompts.ranking(question, [debater.said for debater in replied])
        try:
            reply = await server.complete(team[0].model, [{"role": "user", "content": prompt}], logprobs=False)
            places = prompts.ranked(visible_text(reply.text), len(replied))
        except Unavailable:
            pass
    if places is None:
        kept, how = (
            sorted(team, key=lambda debater: not debater.said)[:SURVIVORS],
            "With no ranking to go by, kept",
        )
    else:
        kept = [replied[place] for place in places]
    return kept, f"{how} agents {kept[0].name} and {kept[1].name}."
