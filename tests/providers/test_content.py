import math

import pytest

from tests.harness.replies import chat, read

WORK, RESULT = "Let me compute 53 + 15", "68"
GUESS = "My first guess is that the answer is 58."


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def message(words, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": words}], **fields}


def delta(index, words):
    return {"type": "response.output_text.delta", "output_index": index, "delta": words}


def anthropic_events(*blocks):
    for index, block in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block | {"text": ""}}
        yield from ({"type": "content_block_delta", "index": index, "delta": {"text": c}} for c in block["text"])


def gemini(*parts):
    return {"candidates": [{"content": {"parts": parts}}]}


def chunks(*blocks):
    return [{"type": "AIMessageChunk", "content": [block]} for block in blocks]


CITED = [text("The answer is 6"), text("8", citations=[]), text(".")]
REPLIES = {
    "Anthropic": {"type": "message", "content": [text(WORK), {"type": "server_tool_use"}, text(RESULT)]},
    "Anthropic stream": [*anthropic_events(text(WORK), text(RESULT))],
    "Anthropic citations": {"type": "message", "content": CITED},
    "Anthropic citations streamed": [*anthropic_events(*CITED)],
    "chat": chat([text(WORK), text(RESULT)]),
    "chat stream of blocks": [{"choices": [{"delta": {"content": [text(digit)]}}]} for digit in RESULT],
    "Responses": {"output": [message(WORK), message(RESULT)]},
    "Responses deltas": [delta(0, WORK), delta(1, "6"), delta(1, "8")],
    "Responses commentary": {"output": [message(GUESS, phase="commentary"), message(RESULT, phase="final_answer")]},
    "Responses commentary streamed": [
        {"type": "response.output_item.added", "output_index": 0, "item": {"type": "message", "phase": "commentary"}},
        delta(0, GUESS),
        delta(1, RESULT),
    ],
    "Gemini": gemini({"text": WORK}, {"text": RESULT}),
    "Gemini stream": [
        gemini({"text": WORK}),
        gemini({"executableCode": {}}),
        gemini({"text": "6"}),
        gemini({"text": "8"}),
    ],
    "Bedrock": {"output": {"message": {"content": [{"text": WORK}, {"text": RESULT}]}}, "stopReason": "end_turn"},
    "Bedrock stream": [
        {"contentBlockDelta": {"contentBlockIndex": index, "delta": {"text": words}}}
        for index, words in ((0, WORK), (1, "6"), (1, "8"))
    ],
    "LangChain": {"type": "ai", "content": [text(GUESS, phase="commentary"), text(WORK), text(RESULT)]},
    "LangChain chunks": chunks(
        text("", index=0, phase="commentary"),
        text(GUESS, index=0),
        text(WORK, index=1),
        text("6", index=2),
        text("8", index=2),
    ),
}


@pytest.mark.parametrize("name", REPLIES)
def test_blocks_are_not_run_together_and_commentary_is_not_the_answer(name):
    assert read({"response": REPLIES[name]}, answer_kind="number").answer == "68"


@pytest.mark.parametrize("field", ["topLogprobs", "top_logprobs"])
def test_a_logprob_that_xais_protobuf_leaves_out_is_zero(field):
    entry = {"token": "4", field: [{"token": "4"}, {"token": "5", "logprob": -math.log(3)}]}
    (agent,) = read({"response": {"outputs": [{"message": {"content": "4"}, "logprobs": {"content": [entry]}}]}}).agents
    assert agent.entropy == pytest.approx(-(0.75 * math.log(0.75) + 0.25 * math.log(0.25)))
    assert (agent.mean_logprob, agent.answer_logprob) == (0, 0)


def test_the_warning_for_missing_logprobs_names_litellms_stream_builder():
    assert "stream_chunk_builder" in read({"response": chat("4")}).warnings[0].message
