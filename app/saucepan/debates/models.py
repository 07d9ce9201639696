"""Chat completions from an OpenAI-compatible server, with retries and plain errors."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx

from saucepan.errors import Invalid, Unavailable
from saucepan.reading.decoding import decode
from saucepan.reading.responses import Document, read_response

Message = dict[str, str]

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60.0
# Twenty is the most that any provider gives, and five the least that those with a cap allow.
FEWER_ALTERNATIVES = 5


@dataclass(frozen=True)
class Sampling:
    """The paper's decoding. `top_logprobs` of 0 asks for no logprobs."""

    temperature: float = 0.7
    top_p: float = 0.9
    max_tokens: int | None = None
    top_logprobs: int = 20


@dataclass(frozen=True)
class Reply:
    body: bytes
    text: str


class ModelServer:
    def __init__(
        self, http: httpx.AsyncClient, sampling: Sampling, notify: Callable[[str], None] = lambda _: None
    ) -> None:
        self._http = http
        self._sampling = sampling
        self._notify = notify
        self._top_logprobs: dict[str, int] = {}
        self._limit_name: dict[str, str] = {}

    async def complete(self, model: str, messages: list[Message], *, logprobs: bool = True) -> Reply:
        """Raises `Unavailable` if the server stays away, and `Invalid` if it refuses the request."""
        attempt = 0
        while True:
            request = self._request(model, messages, logprobs)
            pause = random.uniform(0.5, 1) * FIRST_PAUSE_SECONDS * 2**attempt
            try:
                response = await self._http.post("chat/completions", json=request)
            except httpx.TransportError as error:
                cause = "it timed out" if isinstance(error, httpx.TimeoutException) else "it cannot be reached"
            else:
                if response.is_success:
                    return _reply(response)
                cause = f"HTTP {response.status_code}: {' '.join(response.text.split())[:300]}"
                if response.status_code < 500 and response.status_code not in (408, 429):
                    self._give_way(request, cause)
                    continue
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    pause = min(int(asked), LONGEST_PAUSE_SECONDS)
            if (attempt := attempt + 1) == ATTEMPTS:
                raise Unavailable(
                    f"the model server at {self._http.base_url} failed {ATTEMPTS} times ({cause})",
                    code="model_server",
                )
            await asyncio.sleep(pause)

    def _request(self, model: str, messages: list[Message], logprobs: bool) -> dict[str, Any]:
        sampling = self._sampling
        request: dict[str, Any] = {"model": model, "messages": messages}
        request |= {"temperature": sampling.temperature, "top_p": sampling.top_p}
        if sampling.max_tokens:
            request[self._limit_name.get(model, "max_tokens")] = sampling.max_tokens
        if logprobs and (k := self._top_logprobs.get(model, sampling.top_logprobs)):
            request |= {"logprobs": True, "top_logprobs": k}
        return request

    def _give_way(self, request: dict[str, Any], cause: str) -> None:
        """Ask for less next time, or raise if the refusal is about something else."""
        model, asked = request["model"], request.get("top_logprobs", 0)
        if "max_tokens" in request and "max_completion_tokens" in cause:
            self._limit_name[model] = "max_completion_tokens"
        elif asked and "logprob" in cause.lower():
            fewer = FEWER_ALTERNATIVES if asked > FEWER_ALTERNATIVES else 0
            if fewer < self._top_logprobs.get(model, asked):
                self._top_logprobs[model] = fewer
                self._notify(
                    f"{model} refuses top_logprobs={asked}, so asking for {fewer}."
                    if fewer
                    else f"{model} refuses logprobs, so going on without: confidence will reflect agreement alone."
                )
        else:
            advice = "Check --base-url (it usually ends in /v1), --model and OPENAI_API_KEY"
            raise Invalid(f"the model server refused the request ({cause}). {advice}.", code="model_server")


def _reply(response: httpx.Response) -> Reply:
    try:
        completion = read_response(decode(response.content, Document), "response")[0]
    except Invalid:
        raise Invalid(f"{response.url} did not return a chat completion; check --base-url") from None
    return Reply(response.content, completion.text)
