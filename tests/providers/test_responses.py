import json
import math

import pytest

from saucepan import Invalid, Tracker
from saucepan.core.settings import ReadingOptions
from saucepan.formats.decoding import decode
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import AgentInput, RoundInput
from saucepan.providers.responses import read_response
from tests.harness import bodies
from tests.harness.replies import read
from tests.harness.shared import data

LIKELY, UNLIKELY = math.log(0.75), math.log(0.25)
ENTROPY = -(0.75 * LIKELY + 0.25 * UNLIKELY)
TOP = [{"token": "4", "logprob": LIKELY}, {"token": "5", "logprob": UNLIKELY}]
ENTRY = {"token": "4", "logprob": LIKELY, "top_logprobs": TOP}
TRIPLES = [[LIKELY, 1, None], [UNLIKELY, 2, None]]
IDS = {"1": {"logprob": LIKELY, "rank": 1}, "2": {"logprob": UNLIKELY, "rank": 2}}
GEMINI = {"topCandidates": [{"candidates": [{"logProbability": LIKELY}, {"logProbability": UNLIKELY}]}]}


def chat(logprobs, text="4"):
    return {"choices": [{"message": {"content": text}, "logprobs": logprobs}]}


def sglang(text, count, **meta):
    return {"text": text, "meta_info": {"output_top_logprobs": [TRIPLES] * count, **meta}}


def test_every_recorded_and_constructed_response():
    for name, expected in json.loads(data("responses/expected.json").read_text()).items():
        agent = {"response": json.loads(data(f"responses/{name}").read_text())}
        completions = read_response(decode(json.dumps(agent).encode(), AgentInput).response, name)
        for got, completion, wanted in zip(read(agent).agents, completions, expected, strict=True):
            assert completion.text.endswith(wanted["text_ends"]) and bool(completion.text) == bool(wanted["text_ends"])
            assert (got.entropy_source, got.tokens) == (wanted["entropy_source"], wanted["tokens"]), name
            assert got.entropy == pytest.approx(wanted["entropy"], abs=1e-8), name


TWO_TOKENS = {
    "chat stream with DONE": [
        *[{"choices": [{"delta": {"content": "4"}, "logprobs": {"content": [ENTRY]}}]}] * 2,
        "[DONE]",
    ],
    "legacy stream": [{"choices": [{"text": "4", "logprobs": {"top_logprobs": [{"4": LIKELY, "5": UNLIKELY}]}}]}] * 2,
    "Together's single map": [{"choices": [{"text": "4", "logprobs": {"top_logprobs": {"4": LIKELY, "5": UNLIKELY}}}]}]
    * 2,
    "content in parts": chat(
        {"content": [ENTRY] * 2}, [{"type": "thinking", "text": "9"}, {"type": "text", "text": "44"}]
    ),
    "Responses cut short": [
        {"type": "response.output_text.delta", "output_index": 0, "delta": "4", "logprobs": [ENTRY]}
    ]
    * 2,
    "Responses with reasoning": {
        "text": {"format": {}},
        "output": [
            {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "9"}]},
            {"type": "message", "content": [{"type": "output_text", "text": "44", "logprobs": [ENTRY] * 2}]},
        ],
    },
    "Gemini stream": [
        *[{"candidates": [{"content": {"parts": [{"text": "4"}]}, "logprobsResult": GEMINI}]}] * 2,
        {"usageMetadata": {}},
    ],
    "vLLM RequestOutput": {"prompt": "9", "outputs": [{"text": "44", "token_ids": [1, 1], "logprobs": [IDS, IDS]}]},
    "vLLM cumulative": [{"outputs": [{"text": "4" * n, "token_ids": [1] * n, "logprobs": [IDS] * n}]} for n in (1, 2)],
    "xAI protobuf": {"outputs": [{"message": {"content": "44"}, "logprobs": {"content": [{"topLogprobs": TOP}] * 2}}]},
    "SGLang cumulative": [sglang("4", 1), sglang("44", 2, finish_reason="stop")],
    "SGLang incremental": [sglang("4", 1), sglang("4", 1, finish_reason="stop")],
    "llama.cpp stream": [
        *[{"content": "4", "stop": False, "completion_probabilities": [ENTRY]}] * 2,
        {"content": "", "stop": True},
    ],
    "llama.cpp stream that repeats": [
        *[{"content": "4", "stop": False, "completion_probabilities": [ENTRY]}] * 2,
        {"content": "", "stop": True, "completion_probabilities": [ENTRY] * 2},
    ],
    "Ollama generate": {"response": "44", "done": True, "thinking": "9", "logprobs": [ENTRY] * 2},
    "TGI stream": [
        {"token": {"text": "4", "logprob": LIKELY}, "top_tokens": TOP, "generated_text": t} for t in (None, "44")
    ],
    "TGI in an array": [{"generated_text": "44", "details": {"top_tokens": [TOP, TOP]}}],
    "LangChain chunks": [
        {"type": "AIMessageChunk", "content": "4", "response_metadata": {"logprobs": {"content": [ENTRY]}}}
    ]
    * 2,
    "LangChain message_to_dict": {
        "type": "ai",
        "data": {"content": "44", "response_metadata": {"logprobs": [ENTRY] * 2}},
    },
    "LangChain dumpd": {"lc": 1, "kwargs": {"content": "44", "response_metadata": {"logprobs": [ENTRY] * 2}}},
    "AutoGen stream": ["4", "4", {"content": "44", "finish_reason": "stop", "logprobs": [ENTRY] * 2}],
    "other shapes' names as unknown fields": chat({"content": [ENTRY] * 2}, "44")
    | {"text": 1, "message": "ok", "details": 3},
}


@pytest.mark.parametrize("name", TWO_TOKENS)
def test_further_shapes(name):
    (agent,) = read({"response": TWO_TOKENS[name]}).agents
    assert (agent.answer, agent.tokens, agent.entropy) == ("44", 2, pytest.approx(ENTROPY))


@pytest.mark.parametrize(
    ("response", "source"),
    [
        ({"type": "message", "content": [{"type": "thinking", "thinking": "9"}, {"type": "text", "text": "44"}]}, None),
        (
            [
                {"type": "message_start", "message": {"model": "claude", "content": []}},
                {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "9"}},
                *[{"type": "content_block_delta", "delta": {"type": "text_delta", "text": "4"}}] * 2,
            ],
            None,
        ),
        ({"source": "critic", "content": "44", "type": "TextMessage"}, None),
        (
            [
                {
                    "type": "content-delta",
                    "delta": {"message": {"content": {"text": "4"}}},
                    "logprobs": {"logprobs": [-1]},
                }
            ]
            * 2,
            "surprisal",
        ),
        ([{"choices": [{"delta": {"content": "4"}, "logprobs": -0.5}]}] * 2, "surprisal"),
        (chat({"content": [{"logprob": 0, "top_logprobs": []}, {"logprob": -9999}]}, "44"), None),
        (chat({"content": [{"logprob": 21.5}]}, "44"), None),
    ],
)
def test_shapes_without_alternatives(response, source):
    (agent,) = read({"response": response}).agents
    assert (agent.answer, agent.entropy_source) == ("44", source)


@pytest.mark.parametrize(
    "logprobs",
    [
        [[LIKELY, UNLIKELY]],
        [[LIKELY, None, -9999, -3.4e38, "-Infinity", UNLIKELY], [], None],
        [[LIKELY + 20, UNLIKELY + 20]],
        [TOP],
        [ENTRY],
        [IDS],
        [{"4": LIKELY, "5": UNLIKELY}],
        [{"logprobs": LIKELY, "5": UNLIKELY}],
        {"content": [ENTRY]},
        GEMINI,
    ],
)
def test_logprobs_beside_text(logprobs):
    assert read({"text": "4", "logprobs": logprobs}).entropy == pytest.approx(ENTROPY)


@pytest.mark.parametrize(
    ("response", "code"),
    [
        ({"error": {"message": "Rate limit"}}, "provider_error"),
        ({"type": "error", "error": {"type": "overloaded_error"}}, "provider_error"),
        ({"object": "error", "message": "Too long"}, "provider_error"),
        ([{"choices": [{"delta": {"content": "4"}}]}, {"error": {"message": "Lost"}}], "provider_error"),
        ({"choices": [{"message": {"content": None, "refusal": "No."}}]}, "refusal"),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "refusal"),
        ({"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]}, "refusal"),
        ({"detail": "Not Found"}, "provider_error"),
        ({"object": "error", "message": {"detail": [{"msg": "Extra inputs"}]}}, "provider_error"),
        ({"usageMetadata": {"thoughtsTokenCount": 99}, "modelVersion": "g"}, "empty_completion"),
        (["[DONE]"], "empty_completion"),
        ({"choices": []}, "empty_completion"),
        ([], "empty_completion"),
    ],
)
def test_a_failed_agent_abstains_with_a_warning(response, code):
    verdict = Tracker().add_round([{"response": response}, {"answer": "4", "entropy": 0.1}])
    assert (verdict.votes, verdict.agreement, verdict.warnings[0].code) == ({"4": 1}, 0.5, code)


@pytest.mark.parametrize(
    ("agent", "pointer"),
    [
        ({"response": {"completion": "4"}}, "/agents/0/response"),
        ({"response": "4"}, "/agents/0/response"),
        ({"response": [chat(None), chat(None)]}, "/agents/0/response"),
        ({"response": {"choices": [{}, {}]}, "answer": "4"}, "/agents/0/response"),
        ({"response": {"choices": [{}] * 65}}, "/agents"),
        ({"response": {"candidates": [{}] * 65}}, "/agents"),
        ({"response": [{"generated_text": "4"}] * 99}, "/agents"),
        ({"text": "4", "logprobs": "yes"}, "/agents/0/logprobs"),
        ({"answer": "4", "entropy": math.nan}, "/agents/0/entropy"),
        ({"answer": ["4"]}, "/agents/0/answer"),
        ({"answer": "4", "entropi": 1}, "/agents/0/entropi"),
    ],
)
def test_what_cannot_be_read_is_named(agent, pointer):
    with pytest.raises(Invalid) as refusal:
        read(agent)
    assert refusal.value.pointer == pointer


def test_interleaved_choices_are_separate_agents():
    chunks = [{"choices": [{"index": index, "delta": {"content": text}}]} for index, text in ((1, "7"), (0, "4")) * 2]
    assert [(a.agent, a.answer) for a in read({"agent": "m", "response": chunks}).agents] == [
        ("m.0", "44"),
        ("m.1", "77"),
    ]


def test_what_the_caller_sends_wins():
    response = chat({"content": [ENTRY]}) | {"model": "theirs"}
    (agent,) = read({"response": response, "text": "5", "logprobs": [[-1, -1]], "model": "ours"}).agents
    assert (agent.answer, agent.entropy, agent.model) == ("5", pytest.approx(math.log(2)), "ours")
    (agent,) = read({"response": response, "text": "5", "answer": None, "entropy": 0}).agents
    assert (agent.answer, agent.entropy, agent.entropy_source, agent.mean_logprob) == (None, 0, "given", LIKELY)


def test_one_completion_reads_alike_in_every_bulk_shape():
    shapes = (bodies.openai, bodies.stream, bodies.gemini)
    assert len({Tracker(top_k=5).add_round(bodies.responses(50, shape)).entropy for shape in shapes}) == 1


def test_bare_constants_and_half_surrogates_are_forgiven_and_text_is_untouched():
    top = [*TOP, {"token": "\ud83d", "logprob": -math.inf}, {"token": '\\"NaN\\', "logprob": math.nan}]
    text = '"NaN" \\ud800 -Infinity \udc00 \U0001f600'
    body = json.dumps({"round": 1, "agents": [{"response": chat({"content": [{"top_logprobs": top}]}, text)}]})
    reading = read_round(decode(body.encode(), RoundInput).agents, ReadingOptions("text"))
    assert reading.agents[0].entropy == pytest.approx(ENTROPY)
    assert reading.answers[0].shown == text.replace("\udc00", "\ufffd")


def test_a_wrong_choice_of_setting_lists_the_right_ones():
    with pytest.raises(Invalid, match="answer_kind must be one of auto, choice, number, math, text"):
        Tracker(answer_kind="numeric")
