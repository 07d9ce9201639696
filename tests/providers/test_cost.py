"""Tokens and cost. Expected dollars are worked out from published prices of models with a fixed date."""

import json
import subprocess
import sys

import pytest
from anthropic.types import Message
from google.genai.types import GenerateContentResponse
from langchain_core.messages import AIMessage, AIMessageChunk
from ollama import ChatResponse
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from saucepan import Client, Invalid, Tracker
from tests.harness.processes import environment
from tests.harness.replies import chat, read
from tests.harness.service import new_id
from tests.harness.shared import data, lines

GPT = "gpt-4o-2024-08-06"  # $2.50 in, $1.25 cached and $10 out, a million tokens.
CLAUDE = "claude-sonnet-4-20250514"  # $3 in, $0.30 cached, $3.75 or for an hour $6 written to the cache, and $15 out.
PRICES = {"m": {"input": 2, "output": 10, "cached_input": 0.5}}
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
TEXT = {"role": "assistant", "content": "4"}
GEMINI = {"candidates": [{"content": {"parts": [{"text": "4"}]}, "finishReason": "STOP"}], "modelVersion": "m"}


def billed(model="m", **usage):
    return chat("4") | {"model": model, "usage": USAGE | usage}


def claude(model="m", **usage):
    fields = {"id": "1", "type": "message", "role": "assistant", "model": model, "stop_reason": "end_turn"}
    return fields | {"content": [{"type": "text", "text": "4"}], "usage": usage}


def chunk(text=None, reason=None, **usage):
    choices = [{"index": 0, "delta": {"content": text}, "finish_reason": reason}] if text or reason else []
    return ChatCompletionChunk.construct(model="m", choices=choices, usage=usage or None)


def spent(response, prices=PRICES, **fields):
    (agent,) = read({"response": response, **fields}, prices=prices).agents
    assert agent.answer == "4"
    return agent.input_tokens, agent.output_tokens, agent.cost and pytest.approx(agent.cost * 1e6)


RESPONSES_USAGE = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800}, "output_tokens": 100}
RESPONSE = {"model": "m", "output": [{"type": "message", "content": [{"type": "output_text", "text": "4"}]}]}
CONVERSE_USAGE = {"inputTokens": 200, "cacheReadInputTokens": 800, "cacheReadInputTokenCount": 800, "outputTokens": 100}
LANGCHAIN_USAGE = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
CACHED = {
    "OpenAI": ChatCompletion.construct(**billed(prompt_tokens_details={"cached_tokens": 800})),
    "DeepSeek": billed(prompt_cache_hit_tokens=800, prompt_tokens_details={"cached_tokens": 800}),
    "LiteLLM for Claude": billed(cache_read_input_tokens=800, prompt_tokens_details={"cached_tokens": 800}),
    "Mistral": billed(num_cached_tokens=800),
    "Responses": RESPONSE | {"usage": RESPONSES_USAGE},
    "Responses stream": [{"type": "response.completed", "response": RESPONSE | {"usage": RESPONSES_USAGE}}],
    "Anthropic": Message.model_validate(claude(input_tokens=200, cache_read_input_tokens=800, output_tokens=100)),
    "Gemini": GenerateContentResponse.model_validate(
        GEMINI
        | {"usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 800, "candidatesTokenCount": 100}}
    ),
    "Bedrock": {"output": {"message": {"content": [{"text": "4"}]}}, "stopReason": "end_turn", "usage": CONVERSE_USAGE},
    "Bedrock stream": [
        {"contentBlockDelta": {"delta": {"text": "4"}}},
        {"messageStop": {"stopReason": "end_turn"}},
        {"metadata": {"usage": CONVERSE_USAGE}},
    ],
    "LangChain": AIMessage("4", usage_metadata=LANGCHAIN_USAGE | {"input_token_details": {"cache_read": 800}}),
}


@pytest.mark.parametrize("name", CACHED)
def test_cached_tokens_are_billed_once_at_their_own_price(name):
    assert spent(CACHED[name], model="m") == (1000, 100, 200 * 2 + 800 * 0.5 + 100 * 10)


def test_cached_tokens_with_no_price_of_their_own_cost_as_input():
    assert spent(CACHED["OpenAI"], {"m": {"input": 2, "output": 10}}) == (1000, 100, 3000)


def test_list_prices_bill_reading_and_writing_the_cache():
    assert spent(billed(GPT, prompt_tokens_details={"cached_tokens": 800}))[2] == 200 * 2.5 + 800 * 1.25 + 100 * 10
    written = {"cache_creation_input_tokens": 300, "cache_creation": {"ephemeral_1h_input_tokens": 100}}
    response = claude(CLAUDE, input_tokens=200, cache_read_input_tokens=500, output_tokens=100, **written)
    assert spent(response) == (1000, 100, 200 * 3 + 500 * 0.3 + 200 * 3.75 + 100 * 6 + 100 * 15)


def test_list_prices_follow_the_service_tier():
    standard, flex = (spent(billed("gpt-5-2025-08-07") | {"service_tier": tier})[2] for tier in ("default", "flex"))
    assert (standard, flex) == (2250, 1125)


@pytest.mark.parametrize(
    "response",
    [
        billed(completion_tokens_details={"reasoning_tokens": 90}),
        billed(reasoning_tokens=90),
        billed(completion_tokens=10, completion_tokens_details={"reasoning_tokens": 90}),
        GEMINI | {"usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 10, "thoughtsTokenCount": 90}},
        GEMINI | {"usageMetadata": {"promptTokenCount": 1000, "thoughtsTokenCount": 100, "totalTokenCount": 1100}},
    ],
    ids=["OpenAI", "Together", "xAI", "Gemini", "Gemini with only thoughts"],
)
def test_reasoning_tokens_are_billed_once(response):
    assert spent(response) == (1000, 100, 3000)


ANTHROPIC_STREAM = [
    {"type": "message_start", "message": claude(input_tokens=1000, output_tokens=1) | {"stop_reason": None}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Answer: 4."}},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 0, "output_tokens": 100}},
]
STREAMS = {
    "usage in a chunk of its own": [chunk("4"), chunk(reason="stop"), chunk(**USAGE)],
    "usage and text in the last chunk": [chunk(" "), chunk("4", "stop", **USAGE)],
    "running totals": [
        *(chunk(" ", prompt_tokens=1000, completion_tokens=count) for count in (1, 2, 3)),
        chunk("4", "stop", **USAGE),
    ],
    "Groq": [chunk("4"), chunk(reason="stop").model_dump() | {"x_groq": {"usage": USAGE}}],
    "Anthropic": ANTHROPIC_STREAM,
    "Gemini": [
        {"candidates": [{}], "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 60}},
        GEMINI | {"usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100}},
    ],
    "LangChain, whose chunks add up": [
        AIMessageChunk("4", usage_metadata={"input_tokens": 1000, "output_tokens": 1, "total_tokens": 1001}),
        AIMessageChunk("", usage_metadata={"input_tokens": 0, "output_tokens": 99, "total_tokens": 99}),
    ],
    "Cohere": [
        {"type": "content-delta", "delta": {"message": {"content": {"text": "4"}}}},
        {"type": "message-end", "delta": {"usage": {"billed_units": {"input_tokens": 1000.0, "output_tokens": 100}}}},
    ],
    "Ollama": [ChatResponse(message=TEXT, done=True, prompt_eval_count=1000, eval_count=100)],
    "llama.cpp": [{"content": "4", "stop": True, "tokens_evaluated": 1000, "tokens_predicted": 100}],
    "SGLang": [
        {"text": " ", "meta_info": USAGE | {"completion_tokens": 1}},
        {"text": " 4", "meta_info": USAGE | {"finish_reason": "stop"}},
    ],
    "TGI": [
        {"token": {"text": "4"}, "generated_text": "4", "details": {"input_length": 1000, "generated_tokens": 100}}
    ],
    "AutoGen": ["4", {"content": "4", "finish_reason": "stop", "usage": USAGE, "cached": False}],
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_is_billed_its_final_totals(name):
    assert spent(STREAMS[name], model="m") == (1000, 100, 3000)


def test_choices_share_one_usage():
    response = billed() | {"choices": chat("4")["choices"] * 3}
    verdict = read({"response": response}, prices=PRICES)
    assert [(each.input_tokens, each.output_tokens) for each in verdict.agents] == [(334, 34), (333, 33), (333, 33)]
    assert verdict.cost == pytest.approx(0.003) and verdict.agents[0].cost == pytest.approx(0.001)
    assert read({"response": response, "cost": 0.6}).cost == pytest.approx(0.6)
    apart = [{"response": billed(), "usage_share": [index, 3]} for index in range(3)]
    assert Tracker(prices=PRICES).add_round(apart).agents == verdict.agents


@pytest.mark.parametrize(
    ("in_response", "sent", "microdollars"),
    [
        (GPT, "openrouter/auto", 3500),
        (GPT, "gpt-4o-mini", 3500),
        ("smart", GPT, 3500),
        (f"openai/{GPT}", None, 3500),
        (f"us.anthropic.{CLAUDE}-v1:0", None, 4500),
        ("smart", None, None),
        ("openrouter/auto", None, None),
        ("deepseek-r1:8b", None, None),
    ],
)
def test_the_model_that_answered_is_priced_and_not_its_alias(in_response, sent, microdollars):
    assert spent(billed(in_response), model=sent) == (1000, 100, microdollars)


@pytest.mark.parametrize(("name", "microdollars"), [(GPT, 3000), ("gpt-4o", 3000), ("gpt-4", 3500)])
def test_the_callers_prices_outrank_list_prices_for_the_model_that_they_name(name, microdollars):
    assert spent(billed(GPT), {name: PRICES["m"]})[2] == microdollars


@pytest.mark.parametrize(
    ("usage", "microdollars"),
    [
        ({"cost": 0.000123}, 123),
        ({"cost": 0}, 0),
        ({"cost": 0.00001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.0002}}, 210),
        ({"cost": {"total_cost": 0.006}}, 6000),
        ({"cost_in_usd_ticks": 1_230_000}, 123),
    ],
)
def test_a_charge_that_the_provider_reports_is_the_cost(usage, microdollars):
    assert spent(billed(**usage))[2] == microdollars


def test_what_the_caller_sends_wins():
    assert spent(billed(cost=0.5), cost=0.000007) == (1000, 100, 7)
    assert spent(billed(), input_tokens=10) == (10, 100, 1020)
    assert spent(None, answer=4, model=GPT, input_tokens=1000, output_tokens=100) == (1000, 100, 3500)


DECLINED = [{"type": "message", "input_tokens": 900, "output_tokens": 5}, {"input_tokens": 9, "output_tokens": 1}]


@pytest.mark.parametrize(
    "response",
    [
        chat("4"),
        billed("unlisted"),
        billed(prompt_tokens=0, completion_tokens=0, total_tokens=0),
        billed(prompt_tokens=-5),
        billed(prompt_tokens=10**30),
        billed(prompt_tokens="many"),
        billed(prompt_tokens_details={"audio_tokens": 500}),
        chat("4") | {"usage": ["a list"]},
        ANTHROPIC_STREAM[:-1],
        claude(input_tokens=9, output_tokens=1, iterations=DECLINED),
    ],
)
def test_an_unknown_cost_is_null_and_the_agent_still_votes(response):
    verdict = Tracker(prices=PRICES).add_round([response, billed()])
    assert (verdict.votes, verdict.cost, verdict.agents[0].cost) == ({"4": 2}, None, None)


def test_a_verdict_has_the_total_so_far_until_a_cost_is_unknown():
    tracker = Tracker(max_rounds=4, min_rounds=4)
    rounds = [[0.25, 0.5], [0, 1], [None, 1], [1, 1]]
    totals = [tracker.add_round([{"answer": "4", "cost": cost} for cost in costs]).cost for costs in rounds]
    assert totals == [0.75, 1.75, None, None]


def test_every_recorded_usage_is_read():
    responses = [json.loads(path.read_text()) for path in sorted(data("responses/recorded").iterdir())]
    responses += [line["response"] for line in lines("responses/tools-and-bedrock.jsonl.gz")]
    checked = 0
    for response in (each for each in responses if isinstance(each, dict)):
        usage = response.get("usage") or response.get("usageMetadata") or {}
        if total := usage.get("total_tokens") or usage.get("totalTokens") or usage.get("totalTokenCount"):
            agents = read({"response": response}).agents
            assert sum(agent.input_tokens + agent.output_tokens for agent in agents) == total
            checked += 1
    assert checked > 50


@pytest.mark.parametrize(
    ("price", "pointer"),
    [
        ({"input": -1, "output": 1}, ">= 0"),
        ({"input": 1}, "output"),
        ({"input": 1, "output": 1, "cached": 1}, "cached"),
    ],
)
def test_a_bad_price_is_refused_and_no_session_begins(plain, price, pointer):
    refusal = plain.post(id := new_id(), 1, [{"answer": "4"}], settings={"prices": {"m": price}})
    assert refusal.status_code == 422 and "prices" in refusal.json()["detail"] and pointer in refusal.json()["detail"]
    assert plain.http.get(f"/v1/sessions/{id}").status_code == 404


@pytest.mark.parametrize(
    "fields", [{"cost": -1}, {"input_tokens": -1}, {"usage_share": [2, 2]}, {"usage_share": [0, 0]}]
)
def test_a_bad_cost_is_refused(fields):
    with pytest.raises(Invalid, match=next(iter(fields))):
        read({"answer": "4", **fields})


@pytest.mark.parametrize("reduce", [True, False])
def test_the_service_keeps_costs_however_agents_are_posted_and_exports_them(plain, reduce):
    responses, id = {"a": CACHED["OpenAI"], "b": billed(GPT)}, new_id()
    with Client(plain.url, reduce=reduce) as client:
        session = client.session(id, prices=PRICES, min_rounds=2)
        assert session.add_round(responses).cost == pytest.approx(0.0053)
        for name, response in responses.items():
            verdict = session.add_agent(name, response, round=2, expected=2)
    assert verdict.cost == pytest.approx(0.0106) and verdict.agents[0].input_tokens == 1000
    (line,) = plain.http.get("/v1/export", params={"id_prefix": id}).text.splitlines()
    scored = plain.http.post("/v1/score", content=line, headers={"Content-Type": "application/json"}).json()
    assert [each["cost"] for each in scored["rounds"]] == pytest.approx([0.0053, 0.0106])


def test_metrics_count_a_retried_round_once(plain):
    plain.http.put(f"/v1/profiles/{(profile := new_id())}", json={"prices": PRICES}).raise_for_status()
    id, agents = new_id(), [{"response": billed()}, {"response": billed("unlisted")}, {"answer": "4"}]
    for _ in "first", "retry":
        plain.post(id, 1, agents, settings={"profile": profile}).raise_for_status()
    assert plain.metric("saucepan_tokens_total", profile=profile, direction="input") == 2000
    assert plain.metric("saucepan_tokens_total", profile=profile, direction="output") == 200
    assert plain.metric("saucepan_cost_dollars_total", profile=profile) == pytest.approx(0.003)
    assert [plain.metric("saucepan_calls_total", profile=profile, priced=each) for each in ("true", "false")] == [1, 2]


def test_list_prices_are_imported_only_when_needed_and_use_no_network():
    program = f"""
import sys, saucepan
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
assert saucepan.Tracker(prices={PRICES}).add_round({billed()}).cost and "genai_prices" not in sys.modules
assert saucepan.Tracker().add_round({billed(GPT)}).cost
"""
    subprocess.run([sys.executable, "-c", program], check=True, env=environment())


def test_coheres_cached_preamble_is_not_taken_from_the_billed_tokens():
    usage = {"billed_units": {"input_tokens": 1000, "output_tokens": 100}, "cached_tokens": 1024}
    assert spent({"message": TEXT, "finish_reason": "COMPLETE", "usage": usage}, model="m") == (1000, 100, 3000)
