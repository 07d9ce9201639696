"""The Debate (Du et al. 2024) and DyLAN (Liu et al. 2023) protocols, and panels."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Raw

from saucepan.answers.reasoning import visible
from saucepan.core.settings import Settings
from saucepan.debates import prompts
from saucepan.debates.members import Member
from saucepan.debates.questions import Question
from saucepan.errors import Unavailable
from saucepan.providers.chat import ChatClient, Message, Reply
from saucepan.verdict import Verdict

Agents = list[dict[str, Any]]

SURVIVORS = 2


@dataclass
class Debater:
    name: str
    model: str
    server: ChatClient
    messages: list[Message] = field(default_factory=list)
    # Its reply in the last round, as the others see it. Empty if it failed.
    reply: str = ""


@dataclass(frozen=True)
class PlayedRound:
    """A round's agents as they were sent, their texts, and the verdict. `ranking` says whom DyLAN's ranker kept."""

    agents: Agents
    texts: list[str]
    verdict: Verdict
    ranking: str | None


@dataclass(frozen=True)
class Debate:
    """One question's debate.

    `add_round` takes a round's agents and whether it is final. `count_leading` returns how many agents give the most
    common answer, and stores nothing. With `needs_every_reply`, a model that is unavailable ends the debate.
    Otherwise its agent abstains.
    """

    question: Question
    settings: Settings
    members: Mapping[str, Member]
    add_round: Callable[[Agents, bool], Awaitable[Verdict]]
    count_leading: Callable[[Agents], int]
    needs_every_reply: bool

    async def play_panel(self, names: Sequence[str]) -> AsyncIterator[PlayedRound]:
        """Yield each step of a panel. The first asks `names`, and each later one those that the verdict asks for."""
        while names:
            team = [Debater(name, *self.members[name]) for name in names]
            agents = await self._ask(team)
            verdict = await self.add_round(agents, False)
            yield PlayedRound(agents, [each.reply for each in team], verdict, None)
            names = verdict.ask or ()

    async def play(self) -> AsyncIterator[PlayedRound]:
        """Yield each round, up to the protocol's own end. A caller that obeys the advice stops sooner."""
        team = [Debater(name, *member) for name, member in self.members.items()]
        is_dylan = self.settings.protocol == "dylan"
        for number in range(1, self.settings.max_rounds + 1):
            ranking = None
            if is_dylan and number > 1 and len(team) > SURVIVORS:
                team, ranking = await self._prune(team)
            agents = await self._ask(team)
            final = number == self.settings.max_rounds
            if is_dylan and not final:
                final = 3 * await asyncio.to_thread(self.count_leading, agents) > 2 * len(team)
            yield PlayedRound(agents, [each.reply for each in team], await self.add_round(agents, final), ranking)
            if final:
                return

    async def _ask(self, team: list[Debater]) -> Agents:
        conversations = [self._conversation(debater, team) for debater in team]
        asked = (each.server.complete(each.model, said) for each, said in zip(team, conversations, strict=True))
        replies = await asyncio.gather(*asked, return_exceptions=True)
        errors = [reply for reply in replies if isinstance(reply, BaseException)]
        # A panel's other members can still answer.
        nobody_left = len(errors) == len(self.members if self.settings.is_panel else team)
        for error in sorted(errors, key=lambda error: isinstance(error, Unavailable)):
            if not isinstance(error, Unavailable) or self.needs_every_reply or nobody_left:
                raise error

        agents = []
        for debater, messages, reply in zip(team, conversations, replies, strict=True):
            debater.reply = _text(reply) if isinstance(reply, Reply) else ""
            # Some providers refuse an empty message, so a turn with no reply is left out of the conversation.
            if debater.reply:
                debater.messages = [*messages, {"role": "assistant", "content": debater.reply}]
            output = {"response": Raw(reply.body)} if isinstance(reply, Reply) else {"error": str(reply)}
            agents.append({"agent": debater.name, **output})
        return agents

    def _conversation(self, debater: Debater, team: list[Debater]) -> list[Message]:
        prompt = prompts.opening(self.question.text, self.settings, has_letters=self.question.has_letters)
        others = [other.reply for other in team if other is not debater and other.reply]
        if debater.messages or others:
            prompt = prompts.rebuttal(prompt, others)
        return [*debater.messages, {"role": "user", "content": prompt}]

    async def _prune(self, team: list[Debater]) -> tuple[list[Debater], str]:
        """Return the agents that go on, and a sentence that says why."""
        replied = [debater for debater in team if debater.reply]
        places = None
        if len(replied) > SURVIVORS:
            prompt = prompts.ranking(self.question.text, [debater.reply for debater in replied])
            try:
                reply = await team[0].server.complete(
                    team[0].model, [{"role": "user", "content": prompt}], logprobs=False
                )
                places = prompts.ranked(_text(reply), len(replied))
            except Unavailable:
                if self.needs_every_reply:
                    raise
        if places is None:
            kept = sorted(team, key=lambda debater: not debater.reply)[:SURVIVORS]
            return kept, f"With no ranking to go by, kept agents {kept[0].name} and {kept[1].name}."
        kept = [replied[place] for place in places]
        return kept, f"The ranker kept agents {kept[0].name} and {kept[1].name}."


def _text(reply: Reply) -> str:
    return visible(reply.completion.text).text.strip()
