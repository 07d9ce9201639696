"""Logprobs that are read straight from Python objects give what their JSON gives."""

import copy
import json
import math

import msgspec
import pytest
from google.genai.types import GenerateContentResponse
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage
from ollama import ChatResponse
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response

from saucepan import Invalid
from saucepan.core.settings import ReadingOptions
from saucepan.formats.decoding import decode
from saucepan.inputs.python_objects import agent_inputs
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import LoggedRound
from tests.harness import bodies
from tests.harness.replies import entries

usual = st.floats(-20, 0) | st.sampled_from([0, -9999.0])
unusual = st.sampled_from([None, math.nan, -math.inf, "-Infinity", 3.5, "high", True, [], 10**400])
words = st.sampled_from(["The answer is", " 4", "2", ".", " ", "\n", "é"])


def listed(logprobs):
    alternative = st.fixed_dictionaries({"token": words, "logprob": logprobs})
    required = {"token": words, "logprob": logprobs, "top_logprobs": st.lists(alternative, max_size=3) | st.none()}
    return st.lists(st.fixed_dictionaries(required), max_size=5)


def text(entries):
    return "".join(entry["token"] for entry in entries)


def chat(entries):
    choices = [{"message": {"content": text(each)}, "logprobs": {"content": each}} for each in (entries, entries[1:])]
    return {"choices": choices}


def stream(entries):
    return [{"choices": [{"delta": {"content": each["token"]}, "logprobs": {"content": [each]}}]} for each in entries]


def responses(entries):
    part = {"type": "output_text", "text": text(entries), "logprobs": entries}
    return {"output": [{"type": "message", "content": [part]}]}


def gemini(entries):
    def candidates(each):
        return [{"token": one["token"], "logProbability": one["logprob"]} for one in each or ()]

    top = [{"candidates": candidates(each["top_logprobs"])} for each in entries]
    result = {"chosenCandidates": candidates(entries), "topCandidates": top}
    return {"candidates": [{"content": {"parts": [{"text": text(entries)}]}, "logprobsResult": result}]}


def langchain(entries):
    return {"content": text(entries), "response_metadata": {"logprobs": {"content": entries}}}


def ollama(entries):
    return {"done": True, "message": {"role": "assistant", "content": text(entries)}, "logprobs": entries}


# The OpenAI SDK builds its objects with `construct`, which validates nothing.
SDKS = {
    chat: lambda body: ChatCompletion.construct(**body),
    responses: lambda body: Response.construct(**body),
    stream: lambda chunks: [ChatCompletionChunk.construct(**chunk) for chunk in chunks],
    gemini: GenerateContentResponse.model_validate,
    langchain: AIMessage.model_validate,
    ollama: ChatResponse.model_validate,
}


def dumped(response):
    if isinstance(response, list):
        return [*map(dumped, response)]
    return response.model_dump(warnings=False) if hasattr(response, "model_dump") else response


def outcome(inputs, options):
    try:
        return read_round(inputs(), options)
    except Invalid as error:
        return error.pointer


def assert_reads_as_its_json(response, options):
    body = json.dumps({"agents": [{"response": dumped(response)}]}).encode()
    direct = outcome(lambda: agent_inputs([{"response": response}]), options)
    assert direct == outcome(lambda: decode(body, LoggedRound).agents, options)


@pytest.mark.parametrize("shape", SDKS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(listed(usual), st.none() | st.just(2))
def test_objects_and_their_json_are_read_alike(shape, entries, top_k):
    assert_reads_as_its_json(SDKS[shape](shape(entries)), ReadingOptions("number", top_k))
    assert_reads_as_its_json(shape(entries), ReadingOptions("number", top_k))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(listed(usual), unusual, st.integers(0, 20), st.sampled_from([chat, responses, stream, gemini]))
def test_an_unusual_logprob_gets_the_same_result_or_error_as_in_json(entries, value, place, shape):
    places = [each for entry in entries for each in (entry, *(entry["top_logprobs"] or ()))]
    if places:
        places[place % len(places)]["logprob"] = value
    assert_reads_as_its_json(shape(entries), ReadingOptions("number"))
    if shape is not gemini and not isinstance(value, int):
        assert_reads_as_its_json(SDKS[shape](shape(entries)), ReadingOptions("number"))


@pytest.mark.parametrize("shape", SDKS)
def test_the_logprobs_are_not_written_as_json_and_the_response_is_not_changed(shape):
    response = SDKS[shape](shape(entries(["4", "2"])))
    before = copy.deepcopy(dumped(response))
    (sent,) = agent_inputs([{"response": response}])
    assert b'{"extracted":0}' in msgspec.json.encode(sent.response)
    assert read_round([sent], ReadingOptions()).agents[0].tokens == 2
    assert dumped(response) == before


def test_a_posted_placeholder_stands_for_nothing():
    read_round(agent_inputs(bodies.responses(5)), ReadingOptions())
    body = b'{"agents": [{"text": "4", "logprobs": [{"token": {"extracted": 0}}]}]}'
    assert read_round(decode(body, LoggedRound).agents, ReadingOptions()).agents[0].entropy is None


CALL = {"index": 0, "function": {"name": "f", "arguments": "{}"}}
deltas = st.fixed_dictionaries({"content": words | st.none()}) | st.sampled_from(
    [{"content": "4", "tool_calls": [CALL]}, {"content": "4", "refusal": "No"}, {}, None]
)
choices = st.fixed_dictionaries(
    {"index": st.sampled_from([0, 0, 0, 1]), "delta": deltas},
    optional={
        "logprobs": st.fixed_dictionaries({}, optional={"content": listed(usual), "reasoning_content": listed(usual)}),
        "finish_reason": st.sampled_from([None, None, "stop", "length"]),
    },
)
chunks = st.fixed_dictionaries(
    {"choices": st.lists(choices, min_size=1, max_size=2)},
    optional={"model": st.sampled_from(["", "m"]), "error": st.sampled_from([None, None, {"message": "Lost"}])},
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(chunks, st.integers(1, 3)), min_size=1, max_size=4))
def test_joining_a_streams_chunks_changes_nothing(repeated):
    listed = [chunk for chunk, count in repeated for _ in range(count)]
    assert_reads_as_its_json(listed, ReadingOptions("json"))
    assert_reads_as_its_json(SDKS[stream](listed), ReadingOptions("number"))


def test_chunks_of_plain_text_are_joined():
    (sent,) = agent_inputs([SDKS[stream](stream(entries(["1", "2", "3"])))])
    assert len(sent.response) == 1
