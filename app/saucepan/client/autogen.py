"""AutoGen AgentChat: a termination condition, and the model client that feeds it. Needs the extra `autogen`."""

from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Any, Unpack

from autogen_agentchat.base import TerminatedException, TerminationCondition
from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage, StopMessage
from autogen_core.models import ChatCompletionClient, CreateResult, LLMMessage, ModelInfo, RequestUsage

from saucepan.client.arguments import SessionArguments
from saucepan.client.asynchronous import AsyncClient, AsyncSession
from saucepan.errors import invalid
from saucepan.verdict import Verdict


class SaucepanTermination(TerminationCondition):
    """Ends a team's run on Saucepan's advice. A round is one message from each agent that was `wrap`ped.

    Each run is a new session, named by `session_id()` if that is given. A team resets its condition straight
    after a stop, so `verdict` and `session` outlast `reset()`.
    """

    def __init__(
        self,
        client: AsyncClient,
        *,
        session_id: Callable[[], str] | None = None,
        **settings: Unpack[SessionArguments],
    ) -> None:
        self.verdict: Verdict | None = None
        self.session: AsyncSession | None = None
        self._begin: Callable[[], AsyncSession] = lambda: client.session(
            session_id() if session_id else None, **settings
        )
        self._models: dict[str, RecordingClient] = {}
        self._round: dict[str, dict[str, Any]] = {}
        self._running: AsyncSession | None = None
        self._terminated = False

    def wrap(
        self,
        agent: str,
        client: ChatCompletionClient,
        *,
        model: str | None = None,
        top_logprobs: int | None = 20,
    ) -> ChatCompletionClient:
        """The model client for the agent of that name. With `top_logprobs=None` it asks for no logprobs."""
        if agent in self._models:
            raise invalid("agent", f"{agent} is wrapped already; each agent needs a name of its own")
        self._models[agent] = RecordingClient(client, model, top_logprobs)
        return self._models[agent]

    @property
    def terminated(self) -> bool:
        return self._terminated

    async def __call__(self, messages: Sequence[BaseAgentEvent | BaseChatMessage]) -> StopMessage | None:
        if self._terminated:
            raise TerminatedException("Saucepan has already ended this debate")
        if not self._models:
            raise invalid("agents", "are unknown; give each a model client from `termination.wrap(name, client)`")
        if self._running is None:
            self._running = self.session = self._begin()
            self.verdict = None
        for message in messages:
            if isinstance(message, BaseChatMessage) and (client := self._models.get(message.source)):
                result, client.result = client.result, None
                self._round[message.source] = {
                    "text": message.to_text(),
                    "response": result,
                    "model": client.model,
                }
            if len(self._round) == len(self._models):
                agents = [{"agent": name, **self._round.pop(name)} for name in self._models]
                self.verdict = verdict = await self._running.add_round(agents)
                if verdict.done:
                    self._terminated = True
                    return StopMessage(content=f"{verdict.action}: {verdict.message}", source="Saucepan")
        return None

    async def reset(self) -> None:
        self._running, self._terminated = None, False
        self._round.clear()


class RecordingClient(ChatCompletionClient):
    """Asks for logprobs and keeps the last result, since a team's messages carry only text."""

    def __init__(self, client: ChatCompletionClient, model: str | None, top_logprobs: int | None) -> None:
        self.model = model
        self.result: CreateResult | None = None
        self._client = client
        self._arguments = {"logprobs": True, "top_logprobs": top_logprobs} if top_logprobs else {}

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        options["extra_create_args"] = {**self._arguments, **options.get("extra_create_args", {})}
        self.result = await self._client.create(messages, **options)
        return self.result

    async def create_stream(
        self, messages: Sequence[LLMMessage], **options: Any
    ) -> AsyncGenerator[str | CreateResult, None]:
        # AutoGen's streaming keeps only the last chunk's logprobs, so the text comes in one piece instead.
        result = await self.create(messages, **options)
        if isinstance(result.content, str):
            yield result.content
        yield result

    async def close(self) -> None:
        await self._client.close()

    def actual_usage(self) -> RequestUsage:
        return self._client.actual_usage()

    def total_usage(self) -> RequestUsage:
        return self._client.total_usage()

    def count_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        return self._client.count_tokens(messages, **options)

    def remaining_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        return self._client.remaining_tokens(messages, **options)

    @property
    def capabilities(self) -> Any:
        return self._client.capabilities

    @property
    def model_info(self) -> ModelInfo:
        return self._client.model_info
