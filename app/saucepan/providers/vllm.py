"""vLLM's offline `RequestOutput` and `CompletionOutput`, dumped as JSON, and xAI's and Bedrock's lists of `outputs`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT, decode_part
from saucepan.providers.completion import ByChoice, Completion, ResponseFormat, cumulative
from saucepan.providers.content import Message, add_message
from saucepan.providers.logprobs import Alternative, ProtobufAlternative, add_any, row_values
from saucepan.providers.tokens import Logprob, Token, Tokens


class Candidate(Alternative, gc=False):
    decoded_token: Any = None


Row = dict[str, Logprob | Candidate] | list[Logprob | Candidate] | None


class XaiEntry(Token, gc=False):
    """Protobuf leaves out a logprob of 0, and an empty token."""

    token: Any = ""
    logprob: Logprob = 0.0
    top_logprobs: list[ProtobufAlternative] | None = None
    topLogprobs: list[ProtobufAlternative] | None = None


class XaiLogprobs(Struct, gc=False):
    content: list[XaiEntry] | None = None


class Output(Struct, gc=False):
    index: int | None = None
    text: str | None = None
    token_ids: list[int] | None = None
    logprobs: Raw = ABSENT
    finish_reason: Any = None


class ListedOutput(Output, gc=False):
    message: Message | None = None
    delta: Message | None = None
    finishReason: Any = None
    # Mistral on Bedrock gives its reason here. vLLM means the stop sequence.
    stop_reason: Any = None


class Body(Output, gc=False):
    outputs: list[ListedOutput] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    found = ByChoice(list[Output], path)
    for chunk in chunks:
        for position, output in enumerate([chunk] if chunk.outputs is None else chunk.outputs):
            found[output.index or position].append(output)
    return [_join(each, path) for each in found.in_order()]


def _join(outputs: list[Output], path: str) -> Completion:
    completion = Completion()
    for output in outputs[-1:] if cumulative([output.text or "" for output in outputs]) else outputs:
        completion.ended_by(output.finish_reason)
        if isinstance(output, ListedOutput):
            is_bedrock = output.finish_reason is None and output.token_ids is None
            completion.ended_by(output.finishReason or (is_bedrock and output.stop_reason))
            if message := output.message or output.delta:
                add_message(completion, message, path)
                _add_xai_logprobs(completion.tokens, output, path)
                continue
        completion.add_text(output.text)
        _add_vllm_logprobs(completion.tokens, output, path)
    return completion


def _add_xai_logprobs(tokens: Tokens, output: Output, path: str) -> None:
    if not output.logprobs or memoryview(output.logprobs)[0] != ord("{"):
        add_any(tokens, output.logprobs, path)
        return
    entries = decode_part(output.logprobs, XaiLogprobs, path).content or ()
    tokens.add_sampled(entries)
    tokens.add_rows([each.logprob for each in row] for e in entries if (row := e.top_logprobs or e.topLogprobs))


def _add_vllm_logprobs(tokens: Tokens, output: Output, path: str) -> None:
    if output.token_ids is None or not output.logprobs:
        add_any(tokens, output.logprobs, path)
        return
    rows = decode_part(output.logprobs, list[Row] | None, path) or []
    tokens.add_rows(map(row_values, rows))
    for id, row in zip(output.token_ids, rows, strict=False):
        own = row.get(str(id)) if isinstance(row, dict) else None
        tokens.add_sampled([Token(own.decoded_token, own.logprob) if isinstance(own, Candidate) else Token(None, own)])


FORMAT = ResponseFormat(Body, ["outputs", "text token_ids"], read)
