import json

import pytest

from saucepan import Tracker
from tests.harness.replies import chat, function_call, read
from tests.harness.shared import lines

ARGUMENTS = {"amount": 20, "to": "Ann"}
WRITTEN = json.dumps(ARGUMENTS)
FRAGMENTS = [WRITTEN[:5], WRITTEN[5:13], WRITTEN[13:]]


def delta(*calls, finish_reason=None):
    return {"choices": [{"index": 0, "delta": {"tool_calls": calls}, "finish_reason": finish_reason}]}


def gemini(part):
    return {"candidates": [{"content": {"parts": [{"text": "Refunding."}, part]}, "finishReason": "STOP"}]}


WHOLE = {
    "OpenAI chat": chat(None, None, "tool_calls", tool_calls=[function_call("refund", WRITTEN)]),
    "OpenAI's older function_call": chat(None, function_call={"name": "refund", "arguments": WRITTEN}),
    "a bare message": {"role": "assistant", "content": None, "tool_calls": [function_call("refund", WRITTEN)]},
    "Mistral with an object": chat("", None, "tool_calls", tool_calls=[function_call("refund", ARGUMENTS)]),
    "Responses": {
        "output": [{"type": "web_search_call"}, {"type": "function_call", "name": "refund", "arguments": WRITTEN}]
    },
    "Anthropic": {
        "type": "message",
        "content": [
            {"type": "server_tool_use", "name": "web_search", "input": {}},
            {"type": "tool_use", "name": "refund", "input": ARGUMENTS},
        ],
    },
    "Gemini": gemini({"functionCall": {"name": "refund", "args": ARGUMENTS}}),
    "Gemini's SDK": gemini({"function_call": {"name": "refund", "args": ARGUMENTS}}),
    "Cohere": {"message": {"tool_calls": [function_call("refund", WRITTEN)]}, "finish_reason": "TOOL_CALL"},
    "Ollama": [
        {"message": {"content": "", "tool_calls": [function_call("refund", ARGUMENTS)]}, "done": False},
        {"message": {"content": ""}, "done": True},
    ],
    "xAI": {"outputs": [{"message": {"toolCalls": [function_call("refund", WRITTEN)]}}]},
    "Bedrock": {
        "output": {"message": {"content": [{"toolUse": {"name": "refund", "input": ARGUMENTS}}]}},
        "stopReason": "tool_use",
    },
    "LangChain": {"type": "ai", "content": "", "tool_calls": [{"name": "refund", "args": ARGUMENTS}]},
    "AutoGen": {"content": [{"id": "1", "name": "refund", "arguments": WRITTEN}], "finish_reason": "function_calls"},
    "pydantic-ai": {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "refund", "args": WRITTEN}]},
}
# The chunks that begin the call, one chunk for each fragment, and the chunk that ends the reply.
STREAMS = {
    "OpenAI chat": [
        delta(function_call("refund", "", index=0)),
        *(delta({"index": 0, "function": {"arguments": each}}) for each in FRAGMENTS),
        delta(finish_reason="tool_calls"),
    ],
    "Responses": [
        {"type": "response.output_item.added", "output_index": 1, "item": {"type": "function_call", "name": "refund"}},
        *({"type": "response.function_call_arguments.delta", "output_index": 1, "delta": each} for each in FRAGMENTS),
        {"type": "response.completed", "response": {"output": []}},
    ],
    "Anthropic": [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "server_tool_use", "name": "search"}},
        {"type": "content_block_delta", "index": 0, "delta": {"partial_json": "{}"}},
        {
            "type": "content_block_start",
            "index": 1,
            "content_block": {"type": "tool_use", "name": "refund", "input": {}},
        },
        *({"type": "content_block_delta", "index": 1, "delta": {"partial_json": each}} for each in FRAGMENTS),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    ],
    "Cohere": [
        {"type": "tool-call-start", "index": 0, "delta": {"message": {"tool_calls": function_call("refund", "")}}},
        *(
            {
                "type": "tool-call-delta",
                "index": 0,
                "delta": {"message": {"tool_calls": {"function": {"arguments": each}}}},
            }
            for each in FRAGMENTS
        ),
        {"type": "message-end", "delta": {"finish_reason": "TOOL_CALL"}},
    ],
    "Bedrock": [
        {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": {"name": "refund"}}}},
        *({"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"toolUse": {"input": each}}}} for each in FRAGMENTS),
        {"messageStop": {"stopReason": "tool_use"}},
    ],
    "LangChain": [
        {"type": "AIMessageChunk", "tool_call_chunks": [{"name": "refund", "args": "", "index": 0}]},
        *(
            {"tool_call_chunks": [{"args": each, "index": 0}], "tool_calls": [{"name": "refund", "args": {}}]}
            for each in FRAGMENTS
        ),
        {"response_metadata": {"finish_reason": "tool_calls"}},
    ],
}


def calls(response):
    answer = read({"response": response}, answer_kind="json").answer
    return answer and json.loads(answer)


def test_one_call_is_one_vote_from_every_provider_whole_or_streamed():
    responses = {**WHOLE, **{f"{name} stream": chunks for name, chunks in STREAMS.items()}}
    verdict = Tracker(answer_kind="json").add_round({name: {"response": each} for name, each in responses.items()})
    assert {agent.agent: agent.answer for agent in verdict.agents} == dict.fromkeys(responses, verdict.answer)
    assert json.loads(verdict.answer) == [{"name": "refund", "arguments": {"amount": 20, "to": "Ann"}}]
    assert {each.code for each in verdict.warnings} == {"no_logprobs", "assumed_entropy"}


@pytest.mark.parametrize("name", STREAMS)
def test_half_streamed_arguments_abstain(name):
    chunks = STREAMS[name]
    assert [calls(chunks[:end]) for end in range(1, len(chunks) - 1)] == [None] * (len(chunks) - 2)


@pytest.mark.parametrize("name", STREAMS)
def test_a_finished_stream_with_no_fragments_is_a_call_without_arguments(name):
    assert calls(STREAMS[name][:-4] + STREAMS[name][-1:]) == [{"name": "refund", "arguments": {}}]


@pytest.mark.parametrize(
    "chunks",
    [
        [
            delta(function_call("add", '{"n":', index=0), function_call("add", '{"n":', index=1, id="b")),
            delta({"index": 1, "function": {"arguments": "2}"}}, {"index": 0, "function": {"arguments": "1}"}}),
        ],
        [delta(function_call("add", '{"n":1}', index=0)), delta(function_call("add", '{"n":2}', index=0))],
        [
            delta(function_call("add", '{"n":')),
            delta(function_call("add", "1}")),
            delta(function_call("add", '{"n":2}', id="b")),
        ],
    ],
    ids=["interleaved", "all at index 0", "the name in every fragment"],
)
def test_parallel_calls_stay_apart(chunks):
    assert calls([*chunks, delta(finish_reason="tool_calls")]) == [
        {"name": "add", "arguments": {"n": n}} for n in (1, 2)
    ]


@pytest.mark.parametrize(
    "response",
    [
        chat(None, None, "length", tool_calls=[function_call("refund", "")]),
        {
            "type": "message",
            "content": [{"type": "tool_use", "name": "refund", "input": {}}],
            "stop_reason": "max_tokens",
        },
        gemini({"functionCall": {"name": "refund", "willContinue": True}}),
        {"type": "ai", "tool_calls": [{"name": "a", "args": {}}], "invalid_tool_calls": [{"name": "b", "args": '{"n'}]},
        STREAMS["OpenAI chat"][1:],
    ],
)
def test_a_call_that_is_not_whole_abstains(response):
    assert calls(response) is None


def test_free_text_and_built_in_tools_are_calls():
    custom = chat(None, tool_calls=[{"type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}])
    item = {"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"}
    assert calls(custom) == calls({"output": [item]}) == [{"name": "sql", "arguments": {"input": "SELECT 1"}}]
    click = {"output": [{"type": "computer_call", "action": {"x": 1}}]}
    assert calls(click) == [{"name": "computer_call", "arguments": {"x": 1}}]


def names_of_calls(value):
    """Every name that stands beside arguments, found without knowing any provider's format."""
    if isinstance(value, list):
        return {name for member in value for name in names_of_calls(member)}
    if not isinstance(value, dict):
        return set()
    if value.get("name") and not value.keys().isdisjoint(("arguments", "args", "input")):
        return {value["name"]}
    return names_of_calls([member for field, member in value.items() if field != "tools"])


def test_every_recorded_body_is_read_and_each_tool_call_votes():
    recorded = lines("responses/tools-and-bedrock.jsonl.gz")
    with_calls = 0
    for line in recorded:
        verdict = read({"response": line["response"]}, answer_kind="json")
        if verdict.warnings[0].code == "empty_completion":
            assert all("reasoningContent" in block for block in line["response"]["output"]["message"]["content"])
        if names := names_of_calls(line["response"]):
            with_calls += 1
            assert {call["name"] for call in json.loads(verdict.answer or "[]")} == names, line["source"]
    assert (len(recorded), with_calls) == (136, 90)
