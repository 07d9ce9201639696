"""The model client through which `SaucepanTermination` sees an AutoGen agent's logprobs."""

import logging
import weakref
from collections.abc import AsyncGenerator, Sequence
from typing import Any, Self

from autogen_core import Component, ComponentModel
from autogen_core.models import ChatCompletionClient, CreateResult, LLMMessage, ModelInfo, RequestUsage
from pydantic import BaseModel

from saucepan.core.credentials import safe_error

logger = logging.getLogger("saucepan.client")

# AutoGen loads a team's agents and its condition separately, so the condition finds its agents' clients here.
_loaded: "weakref.WeakValueDictionary[tuple[str, str], RecordingClient]" = weakref.WeakValueDictionary()


class RecordingClientConfig(BaseModel):
    client: ComponentModel
    team: str
    agent: str
    model: str | None = None
    top_logprobs: int | None = None


class RecordingClient(ChatCompletionClient, Component[RecordingClientConfig]):
    """Asks for logprobs and keeps the last result, since a team's messages carry only text."""

    component_type = "model"
    component_config_schema = RecordingClientConfig

    def __init__(
        self, client: ChatCompletionClient, model: str | None, top_logprobs: int | None, team: str = "", agent: str = ""
    ) -> None:
        self.model = model
        self.result: CreateResult | None = None
        self._client = client
        self._top_logprobs = top_logprobs
        self._team = team
        self._agent = agent
        self._asks_for_logprobs = bool(top_logprobs)

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        if self._asks_for_logprobs:
            arguments = {"logprobs": True, "top_logprobs": self._top_logprobs, **options.get("extra_create_args", {})}
            with_logprobs: dict[str, Any] = options | {"extra_create_args": arguments}
            try:
                return self._record(await self._client.create(messages, **with_logprobs))
            except Exception as error:
                # The Azure AI client refuses these arguments, and so do some models.
                if "logprobs" not in str(error):
                    raise
                logger.warning("agent %s goes on without logprobs: %s", self._agent, safe_error(str(error)))
        result = await self._client.create(messages, **options)
        self._asks_for_logprobs = False
        return self._record(result)

    def _record(self, result: CreateResult) -> CreateResult:
        """Keep the result. From AutoGen's Ollama client, `unknown` is Ollama's `length`, which it does not map."""
        self.result = result
        if result.finish_reason == "unknown" and "ollama" in type(self._client).__module__:
            self.result = result.model_copy(update={"finish_reason": "length"})
        return result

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

    def _to_config(self) -> RecordingClientConfig:
        return RecordingClientConfig(
            client=self._client.dump_component(),
            team=self._team,
            agent=self._agent,
            model=self.model,
            top_logprobs=self._top_logprobs,
        )

    @classmethod
    def _from_config(cls, config: RecordingClientConfig) -> Self:
        client = ChatCompletionClient.load_component(config.client)
        loaded = cls(client, config.model, config.top_logprobs, config.team, config.agent)
        _loaded[config.team, config.agent] = loaded
        return loaded


def take_loaded(team: str, agent: str) -> RecordingClient | None:
    """Return the client that was last loaded for that agent, unless another condition has taken it."""
    return _loaded.pop((team, agent), None)
