"""A client for an OpenAI-compatible server's chat completions. The debate runner and the model matcher both use it."""

import asyncio
import functools
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import httpx

from saucepan.core.credentials import safe_error
from saucepan.core.limits import MAX_BODY_BYTES
from saucepan.errors import Invalid, Unavailable
from saucepan.formats.decoding import decode
from saucepan.formats.http import retry_after
from saucepan.providers.completion import Completion
from saucepan.providers.responses import Document, read_response

Message = dict[str, str]
Parameters = dict[str, Any]

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60.0
# Twenty is the most that any provider gives, and five the least that those with a cap allow.
FEWER_ALTERNATIVES = 5

# Providers refuse a prompt that is filtered or too long with these, but also a wrong model or parameter.
_PROMPT_STATUSES = (400, 403, 413, 422, 451)
_TEST_PROMPT = [{"role": "user", "content": "Say OK."}]
# An error's other fields can repeat the whole request, with the name of every parameter.
_EXPLAINING_FIELDS = ("error", "message", "detail", "msg", "loc", "param")
_OBJECTION = re.compile(
    r"support|deprecated|invalid|unknown|unrecogni|must|cannot|only|not (?:allow|permit|enabl|avail|accept)|at most"
)
_certificates = functools.cache(httpx.create_ssl_context)


class ServerUnavailable(Unavailable):
    """One request failed, and another may succeed. `retry_after` is the pause in seconds that the server asks for."""

    code = "model_server"

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class RequestRefused(Invalid):
    """The server refuses a request, with the HTTP status `server_status`."""

    code = "model_server"

    def __init__(self, cause: str, server_status: int) -> None:
        super().__init__(cause)
        self.server_status = server_status


class PromptRefused(Invalid):
    """The server refuses this prompt, and accepts others."""

    code = "model_server"


@dataclass(frozen=True)
class Sampling:
    """By default the paper's decoding. None leaves a parameter out, and a `top_logprobs` of 0 asks for no logprobs."""

    temperature: float | None = 0.7
    top_p: float | None = 0.9
    max_tokens: int | None = None
    top_logprobs: int = 20


class Reply(NamedTuple):
    """The server's response as it came, and its first choice."""

    body: bytes
    completion: Completion


class ChatClient:
    """The connections to the server at `base_url`. Use it in `async with`.

    A parameter that a model refuses is changed, and `notify` is told once. `adjustments` holds those changes for each
    model, and can be shared between clients.
    """

    def __init__(
        self,
        base_url: str,
        key: str | None,
        sampling: Sampling,
        *,
        timeout: float | None = None,
        notify: Callable[[str], None] = lambda _: None,
        adjustments: dict[str, Parameters] | None = None,
        max_reply_bytes: int = MAX_BODY_BYTES,
    ) -> None:
        base = httpx.URL(base_url)
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")
        self._shown_url = base.copy_with(userinfo=b"", query=None)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx.AsyncClient(headers=headers, timeout=timeout, verify=_certificates())
        self._sampling = sampling
        self._notify = notify
        self._adjustments = {} if adjustments is None else adjustments
        self._max_reply_bytes = max_reply_bytes

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._http.aclose()

    async def complete(self, model: str, messages: list[Message], *, logprobs: bool = True) -> Reply:
        """Return the model's reply. Raise `Unavailable` if every attempt fails, and `Invalid` if it is refused."""
        attempt = 0
        while True:
            try:
                return await self.complete_once(model, messages, logprobs=logprobs)
            except RequestRefused as refusal:
                raise await self._explain(refusal, model, messages) from None
            except ServerUnavailable as error:
                if attempt == ATTEMPTS - 1:
                    detail = f"the model server at {self._shown_url} failed {ATTEMPTS} times ({error})"
                    raise Unavailable(detail, code="model_server") from None
                backoff = random.uniform(0.5, 1) * FIRST_PAUSE_SECONDS * 2**attempt
                await asyncio.sleep(backoff if error.retry_after is None else error.retry_after)
            attempt += 1

    async def complete_once(self, model: str, messages: list[Message], *, logprobs: bool = True) -> Reply:
        """Return the model's reply, with no retry of a failure.

        Raise `ServerUnavailable`, `RequestRefused`, or plain `Invalid` for a body that is no chat completion.
        """
        changes: Parameters = {}
        while True:
            parameters = vars(self._sampling) | self._adjustments.get(model, {}) | changes
            request = {name: value for name, value in parameters.items() if value is not None}
            if (alternatives := request.pop("top_logprobs")) and logprobs:
                request |= {"logprobs": True, "top_logprobs": alternatives}
            response, body = await self._post({"model": model, "messages": messages, **request})
            status = response.status_code
            if response.is_success and (reply := self._read(body)):
                # Only now is it known that the parameters were the cause of any refusal.
                self._keep(model, changes)
                return reply
            cause = f"HTTP {status}: {safe_error(' '.join(body.decode(errors='replace').split()))}"
            if not 300 <= status < 500 or status in (408, 429):
                raise ServerUnavailable(cause, retry_after(response, LONGEST_PAUSE_SECONDS))
            if not (change := _adjustment(request, body)):
                raise RequestRefused(cause, status)
            changes |= change

    async def _post(self, request: Parameters) -> tuple[httpx.Response, bytes]:
        """Return the response and its body, which is empty if it is over the limit."""
        body = bytearray()
        try:
            async with self._http.stream("POST", self._url, json=request) as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > self._max_reply_bytes:
                        return response, b""
        except httpx.HTTPError as error:
            timed_out = isinstance(error, httpx.TimeoutException)
            raise ServerUnavailable("it timed out" if timed_out else "it cannot be reached") from None
        return response, bytes(body)

    def _read(self, body: bytes) -> Reply | None:
        """Return the reply, or None if the body is an error. OpenRouter sends those with status 200."""
        try:
            completion = read_response(decode(body, Document), "response")[0]
        except Invalid:
            raise Invalid(f"{self._shown_url} did not return a chat completion; check --base-url") from None
        return None if completion.failure and completion.failure[0] == "provider_error" else Reply(body, completion)

    def _keep(self, model: str, changes: Parameters) -> None:
        kept = self._adjustments.setdefault(model, {})
        for name, value in changes.items() - kept.items():
            if name == "top_logprobs" and not value:
                self._notify(f"{model} refuses logprobs, so going on without: confidence will reflect agreement alone.")
            elif name in ("top_logprobs", "top_p", "temperature"):
                remedy = f"asking for {value}" if value else "leaving it out"
                self._notify(f"{model} refuses {name}={getattr(self._sampling, name)}, so {remedy}.")
        kept |= changes

    async def _explain(self, refusal: RequestRefused, model: str, messages: list[Message]) -> Invalid:
        """Return the error for a refused request. Providers word a filter in many ways, so a harmless prompt tells."""
        if refusal.server_status in _PROMPT_STATUSES and messages != _TEST_PROMPT:
            await self.complete(model, _TEST_PROMPT)
            return PromptRefused(f"the model server refused this question ({refusal})")
        advice = "Check --base-url (it usually ends in /v1), --model and OPENAI_API_KEY"
        return Invalid(f"the model server refused the request ({refusal}). {advice}.", code="model_server")


def _adjustment(request: Parameters, refusal: bytes) -> Parameters:
    """Return a change to the parameter that a refusal objects to, or nothing if it objects to none."""
    try:
        error = decode(refusal, object)
    except Invalid:
        error = refusal.decode(errors="replace")
    fields = list(_explanations(error))
    text = " ".join(value for _, value in fields).lower()
    # OpenAI and vLLM name the field at fault in `param`. Others only have a sentence.
    blamed = {value for name, value in fields if name == "param" and value}
    if not blamed and _OBJECTION.search(text):
        blamed = set(re.findall(r"[\w-]+", text))
    if "max_tokens" in request and "max_completion_tokens" in text:
        return {"max_tokens": None, "max_completion_tokens": request["max_tokens"]}
    if "top_logprobs" in request and ("logprob" in text or "top_n_tokens" in text):
        return {"top_logprobs": FEWER_ALTERNATIVES if request["top_logprobs"] > FEWER_ALTERNATIVES else 0}
    return next(({name: None} for name in ("top_p", "temperature") if name in request and name in blamed), {})


def _explanations(error: object, field: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield the strings that explain an error, each after the name of its field."""
    if isinstance(error, str):
        yield field, error
    elif isinstance(error, dict) and depth < 5:
        for name in _EXPLAINING_FIELDS:
            yield from _explanations(error.get(name), name, depth + 1)
    elif isinstance(error, list) and depth < 5:
        for each in error:
            yield from _explanations(each, field, depth + 1)
