"""OpenAI chat and legacy completions, whole or streamed, and the many servers that follow them.

Azure, vLLM, SGLang, llama.cpp, Ollama, TGI, Together, Fireworks, DeepSeek, Mistral, xAI and the routers differ
only in the logprobs object, which `logprobs` reads.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct

from saucepan.errors import invalid
from saucepan.providers.completion import ByChoice, Completion, ResponseFormat, error_text
from saucepan.providers.content import Message, add_message
from saucepan.providers.logprobs import Entry, Logprobs, add_entries, add_object
from saucepan.providers.tokens import Token


class Choice(Struct, gc=False):
    index: int | None = None
    message: Message | None = None
    delta: Message | None = None
    text: str | None = None
    logprobs: Logprobs | list[Entry | None] | float | None = None
    finish_reason: Any = UNSET
    # Mistral's TypeScript SDK renames the fields.
    finishReason: Any = UNSET
    # Bedrock's name for it. vLLM has both, and means the stop sequence by this one.
    stop_reason: Any = None
    error: Any = None


class Groq(Struct, gc=False):
    usage: Any = None


class Body(Struct, gc=False):
    choices: list[Choice] | None = None
    x_groq: Groq | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    found = ByChoice(Completion, path)
    for chunk in chunks:
        for position, choice in enumerate(chunk.choices or ()):
            # Some servers number every choice of a whole response 0.
            whole = len(chunks) == 1 and choice.delta is None
            index = position if whole or choice.index is None else choice.index
            if choice.message and not choice.delta and index in found:
                raise invalid(path, "lists several whole responses; send each as an agent of its own")
            _add(found[index], choice, path)
    return found.in_order()


def _add(completion: Completion, choice: Choice, path: str) -> None:
    completion.index = choice.index
    message = choice.delta or choice.message
    if message:
        add_message(completion, message, path, streamed=choice.delta is not None)
    text = (message and message.content) or choice.text
    if not (message and message.content):
        completion.add_text(choice.text)
    reason = choice.finishReason if choice.finish_reason is UNSET else choice.finish_reason
    completion.ended_by(choice.stop_reason if reason is UNSET else reason)
    if choice.delta and reason is None:
        completion.expects_reason = True
    if choice.error:
        completion.failure = ("provider_error", error_text(choice.error))
    if isinstance(choice.logprobs, Logprobs):
        add_object(completion.tokens, choice.logprobs)
    elif isinstance(choice.logprobs, list):
        add_entries(completion.tokens, choice.logprobs)
    elif choice.logprobs is not None:
        completion.tokens.add_sampled([Token(text, choice.logprobs)])


FORMAT = ResponseFormat(
    Body,
    ["choices"],
    read,
    bulk=("choices",),
    other_usage=lambda body: body.x_groq and body.x_groq.usage,
)

CHOICE_FORMAT = ResponseFormat(
    Choice,
    ["index message finish_reason|finishReason"],
    lambda choices, path: read([Body([choice]) for choice in choices], path),
)
