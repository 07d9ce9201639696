"""vLLM's offline `RequestOutput` and `CompletionOutput`, dumped as JSON, and xAI's like `outputs`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.reading.decoding import decode_part
from saucepan.reading.logprobs import Alternative, Row, add_any, row_values
from saucepan.reading.shapes.base import ABSENT, ByChoice, Completion, Shape, cumulative, visible
from saucepan.reading.shapes.openai_chat import Message


class Output(Struct, gc=False):
    index: int | None = None
    text: str | None = None
    message: Message | None = None
    token_ids: list[int] | None = None
    logprobs: Raw = ABSENT
    finish_reason: Any = None


class Body(Output, gc=False):
    outputs: list[Output] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    found = ByChoice(list[Output], path)
    for chunk in chunks:
        for position, output in enumerate([chunk] if chunk.outputs is None else chunk.outputs):
            found[output.index or position].append(output)
    return [_join(each, path) for each in found.in_order()]


def _join(outputs: list[Output], path: str) -> Completion:
    completion = Completion()
    completion.ended_by(outputs[-1].finish_reason)
    for output in outputs[-1:] if cumulative([output.text or "" for output in outputs]) else outputs:
        completion.pieces.append(visible(output.message.content) if output.message else output.text or "")
        if output.token_ids is None or not output.logprobs:
            add_any(completion.tokens, output.logprobs, path)
            continue
        rows: list[Row] = decode_part(output.logprobs, list[Row] | None, path) or []
        completion.tokens.add_rows(map(row_values, rows))
        for token, row in zip(output.token_ids, rows, strict=False):
            own = row.get(str(token)) if isinstance(row, dict) else None
            completion.tokens.sampled.append(own.logprob if isinstance(own, Alternative) else own)
    return completion


SHAPE = Shape("vLLM offline", Body, lambda fields: "outputs" in fields or fields >= {"text", "token_ids"}, read)
