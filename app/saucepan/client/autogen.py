"""AutoGen AgentChat: a termination condition that follows Saucepan's advice. Needs the extra `autogen`."""

import os
import uuid
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack

from autogen_agentchat.base import TerminatedException, TerminationCondition
from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage, StopMessage
from autogen_core import Component
from autogen_core.models import ChatCompletionClient
from pydantic import BaseModel

from saucepan.client.arguments import SessionArguments
from saucepan.client.asynchronous import AsyncClient
from saucepan.client.autogen_models import RecordingClient, take_loaded
from saucepan.client.session import AsyncSession
from saucepan.client.state import OnUnavailable
from saucepan.errors import invalid
from saucepan.verdict import Verdict

__all__ = ["RecordingClient", "SaucepanTermination"]

Message = BaseAgentEvent | BaseChatMessage

DID_NOT_SPEAK = "did not speak in this round"


class SaucepanTerminationConfig(BaseModel):
    """It holds no API key, headers or functions. `team` links the condition to its agents' model clients."""

    url: str
    timeout: float
    reduce: bool
    on_unavailable: OnUnavailable
    settings: dict[str, Any]
    team: str
    agents: list[str]
    spool: str | bool | None = True


class SaucepanTermination(TerminationCondition, Component[SaucepanTerminationConfig]):
    """Ends a team's run on Saucepan's advice.

    A round ends when each agent that was wrapped has spoken, or when one speaks again, and then the others abstain.
    Each task is a new session, named by `session_id()` if that is given. A run that resumes a paused team goes on with
    the session. A team resets its condition straight after a stop, so `verdict` and `session` outlast `reset()`.
    """

    component_config_schema = SaucepanTerminationConfig

    def __init__(
        self,
        client: AsyncClient,
        *,
        session_id: Callable[[], str] | None = None,
        **settings: Unpack[SessionArguments],
    ) -> None:
        self.client = client
        self.verdict: Verdict | None = None
        self.session: AsyncSession | None = None
        self._session_id = session_id
        self._settings = settings
        self._team = uuid.uuid4().hex
        # An agent has None only while its client has not been loaded from a config.
        self._models: dict[str, RecordingClient | None] = {}
        self._round: dict[str, dict[str, Any]] = {}
        self._running: AsyncSession | None = None
        self._paused = False
        self._terminated = False

    def wrap(
        self,
        agent: str,
        client: ChatCompletionClient,
        *,
        model: str | None = None,
        top_logprobs: int | None = 20,
    ) -> ChatCompletionClient:
        """Return the model client for the agent of that name. With `top_logprobs=None` it asks for no logprobs."""
        if self._models.get(agent):
            raise invalid("agent", f"{agent} is wrapped already; each agent needs a name of its own")
        self._models[agent] = recording = RecordingClient(client, model, top_logprobs, self._team, agent)
        return recording

    @property
    def terminated(self) -> bool:
        return self._terminated

    async def __call__(self, messages: Sequence[Message]) -> StopMessage | None:
        if self._terminated:
            raise TerminatedException("Saucepan has already ended this debate")
        if not self._models:
            raise invalid("agents", "are unknown; give each a model client from `termination.wrap(name, client)`")
        self._find_loaded_models()
        session = self._session_for(messages)
        for name, reply in self._replies(messages):
            if name in self._round and (stop := await self._end_round(session)):
                return stop
            self._round[name] = reply
            if len(self._round) == len(self._models) and (stop := await self._end_round(session)):
                return stop
        return None

    async def reset(self) -> None:
        # A team resets its condition at the end of every run, even one that only pauses. `team.reset()` does so again.
        if self._terminated or self._paused:
            self._running = None
        self._paused, self._terminated = True, False

    def _session_for(self, messages: Sequence[Message]) -> AsyncSession:
        """Return the running session, or begin one if there is none or these messages are a new task."""
        first_of_run, self._paused = self._paused or self._running is None, False
        is_task = first_of_run and all(map(self._may_be_task, messages))
        if self._running and not is_task:
            return self._running
        id = self._session_id() if self._session_id else None
        if self._running is None or id != self._running.id:
            self._running = self.session = self.client.session(id, **self._settings)
            self.verdict = None
            self._round.clear()
            for model in self._models.values():
                if model and is_task:
                    model.result = None  # A cancelled run may have left one.
        return self._running

    def _may_be_task(self, message: Message) -> bool:
        is_chat = isinstance(message, BaseChatMessage)
        return is_chat and message.source not in self._models and message.models_usage is None

    def _replies(self, messages: Sequence[Message]) -> list[tuple[str, dict[str, Any]]]:
        """Return what the wrapped agents have said since the last call, as agents of a round."""
        spoken: list[tuple[str, str | None]] = [
            (each.source, each.to_text())
            for each in messages
            if isinstance(each, BaseChatMessage) and each.source in self._models
        ]
        # Of agents that speak at the same time, a team shows its condition only the last one's message.
        shown = {name for name, _ in spoken}
        spoken += [(name, None) for name, model in self._models.items() if model and model.result and name not in shown]
        return [(name, self._reply(name, text)) for name, text in spoken]

    def _reply(self, name: str, text: str | None) -> dict[str, Any]:
        if (model := self._models[name]) is None:
            return {"text": text}
        result, model.result = model.result, None
        # Where the message is the model's own text, the result also says whether it was cut off or filtered.
        return {"text": None if result and result.content == text else text, "response": result, "model": model.model}

    async def _end_round(self, session: AsyncSession) -> StopMessage | None:
        replies, self._round = self._round, {}
        agents = [
            {"agent": name, **replies.get(name, {"error": DID_NOT_SPEAK, "model": model and model.model})}
            for name, model in self._models.items()
        ]
        self.verdict = verdict = await session.add_round(agents)
        self._terminated = verdict.done
        return StopMessage(content=f"{verdict.action}: {verdict.message}", source="Saucepan") if verdict.done else None

    def _find_loaded_models(self) -> None:
        for name, model in self._models.items():
            self._models[name] = model or take_loaded(self._team, name)

    def _to_config(self) -> SaucepanTerminationConfig:
        state = self.client._state
        spool = state.spool_option
        return SaucepanTerminationConfig(
            url=state.endpoint.url_without_password,
            timeout=state.endpoint.timeout,
            reduce=state.reduce,
            on_unavailable=state.on_unavailable,
            settings=dict(self._settings),
            team=self._team,
            agents=list(self._models),
            spool=os.fspath(spool) if isinstance(spool, os.PathLike) else spool,
        )

    @classmethod
    def _from_config(cls, config: SaucepanTerminationConfig) -> Self:
        options = config.model_dump(include={"timeout", "reduce", "on_unavailable", "spool"})
        client = AsyncClient(config.url, **options)
        loaded = cls(client, **config.settings)
        loaded._team, loaded._models = config.team, dict.fromkeys(config.agents)
        loaded._find_loaded_models()
        return loaded
