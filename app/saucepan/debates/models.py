"""Chat completions from an OpenAI-compatible server, with retries and clear errors."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx

from saucepan.answers.reasoning import visible_text
from saucepan.errors import Invalid, Unavailable
from saucepan.formats.decoding import decode
from saucepan.providers.responses import Document, read_response

Message = dict[str, str]

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60.0
# Twenty is the most that any provider gives, and five the least that those with a cap allow.
FEWER_ALTERNATIVES = 5

# Providers refuse a prompt that is filtered or too long with these, but also a wrong model or parameter.
_PROMPT_STATUSES = (400, 403, 413, 422, 451)
_TEST_PROMPT = [{"role": "user", "content": "Say OK."}]


class PromptRefused(Invalid):
    """The server refuses this prompt, and accepts others."""

    code = "model_server"


@dataclass(frozen=True)
class Sampling:
    """The paper's decoding. None leaves a parameter out, and a `top_logprobs` of 0 asks for no logprobs."""

    temperature: float | None = 0.7
    top_p: float | None = 0.9
    max_tokens: int | None = None
    top_logprobs: int = 20


@dataclass(frozen=True)
class Reply:
    """The server's response, and its text without reasoning."""

    body: bytes
    text: str


class ModelServer:
    def __init__(
        self, http: httpx.AsyncClient, sampling: Sampling, notify: Callable[[str], None] = lambda _: None
    ) -> None:
        self._http = http
        self._sampling = sampling
        self._notify = notify
        # For each model, the parameters that it has not refused.
        self._parameters: dict[str, dict[str, Any]] = {}

    async def complete(self, model: str, messages: list[Message], *, logprobs: bool = True) -> Reply:
        """Return the model's reply. Raise `Unavailable` if every attempt fails, and `Invalid` if it is refused."""
        attempt = 0
        while True:
            request = self._request(model, messages, logprobs)
            pause = random.uniform(0.5, 1) * FIRST_PAUSE_SECONDS * 2**attempt
            try:
                response = await self._http.post("chat/completions", json=request)
            except httpx.TransportError as error:
                cause = "it timed out" if isinstance(error, httpx.TimeoutException) else "it cannot be reached"
            else:
                if response.is_success and (reply := _read_reply(response)):
                    return reply
                cause = f"HTTP {response.status_code}: {' '.join(response.text.split())[:300]}"
                if 300 <= response.status_code < 500 and response.status_code not in (408, 429):
                    if self._drop_refused_parameter(request, response.text.lower()):
                        continue
                    raise await self._refusal(request, response.status_code, cause)
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    pause = min(int(asked), LONGEST_PAUSE_SECONDS)
            if (attempt := attempt + 1) == ATTEMPTS:
                raise Unavailable(
                    f"the model server at {self._http.base_url} failed {ATTEMPTS} times ({cause})",
                    code="model_server",
                )
            await asyncio.sleep(pause)

    def _request(self, model: str, messages: list[Message], logprobs: bool) -> dict[str, Any]:
        parameters = self._parameters.setdefault(model, vars(self._sampling).copy())
        request = {name: value for name, value in parameters.items() if value is not None}
        if (alternatives := request.pop("top_logprobs")) and logprobs:
            request |= {"logprobs": True, "top_logprobs": alternatives}
        return {"model": model, "messages": messages, **request}

    def _drop_refused_parameter(self, request: dict[str, Any], refusal: str) -> bool:
        """Change the parameter that the refusal names, for this model from now on. Return False if it names none."""
        model, asked = request["model"], request.get("top_logprobs", 0)
        parameters, changes, remark = self._parameters[model], dict[str, Any](), ""
        if "max_tokens" in request and "max_completion_tokens" in refusal:
            changes = {"max_tokens": None, "max_completion_tokens": request["max_tokens"]}
        elif asked and ("logprob" in refusal or "top_n_tokens" in refusal):
            fewer = FEWER_ALTERNATIVES if asked > FEWER_ALTERNATIVES else 0
            # Another agent's request may already have gone lower.
            changes = {"top_logprobs": min(fewer, parameters["top_logprobs"])}
            remark = f"top_logprobs={asked}, so asking for {fewer}."
            if not fewer:
                remark = "logprobs, so going on without: confidence will reflect agreement alone."
        elif name := next((name for name in ("top_p", "temperature") if name in request and name in refusal), None):
            changes, remark = {name: None}, f"{name}={request[name]}, so leaving it out."
        if remark and not changes.items() <= parameters.items():
            self._notify(f"{model} refuses {remark}")
        parameters |= changes
        return bool(changes)

    async def _refusal(self, request: dict[str, Any], status: int, cause: str) -> Invalid:
        """Return the error for a refused request. Providers word a filter in many ways, so a harmless prompt tells."""
        if status in _PROMPT_STATUSES and request["messages"] != _TEST_PROMPT:
            await self.complete(request["model"], _TEST_PROMPT)
            return PromptRefused(f"the model server refused this question ({cause})")
        advice = "Check --base-url (it usually ends in /v1), --model and OPENAI_API_KEY"
        return Invalid(f"the model server refused the request ({cause}). {advice}.", code="model_server")


def _read_reply(response: httpx.Response) -> Reply | None:
    """Return the reply, or None if the body is an error. OpenRouter sends those with status 200."""
    try:
        completion = read_response(decode(response.content, Document), "response")[0]
    except Invalid:
        raise Invalid(f"{response.url} did not return a chat completion; check --base-url") from None
    if completion.failure and completion.failure[0] == "provider_error":
        return None
    return Reply(response.content, visible_text(completion.text).strip())
