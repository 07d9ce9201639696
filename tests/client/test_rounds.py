import json
import re

import msgspec
import ollama
import pytest
from google.genai import types as gemini
from langchain_core.messages import AIMessage
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response

from saucepan import (
    AsyncClient,
    Client,
    Tracker,
)
from tests.harness import bodies
from tests.harness.clients import Watched, content
from tests.harness.service import new_id
from tests.harness.shared import assert_matches, data, raw_debates


def recorded(name):
    return json.loads(data(f"responses/{name}.json").read_text())


@pytest.mark.slow
@pytest.mark.anyio
async def test_both_clients_and_the_tracker_agree_on_the_sdks_objects(plain, client):
    async with AsyncClient(plain.url, on_unavailable="raise", timeout=30) as awaited:
        for debate, expected in raw_debates():
            settings = debate["settings"]
            blocking, other, tracker = client.session(**settings), awaited.session(**settings), Tracker(**settings)
            for round, wanted in zip(debate["rounds"], expected, strict=True):
                responses = [ChatCompletion.model_validate(agent["response"]) for agent in round["agents"]]
                for verdict in (
                    blocking.add_round(responses),
                    await other.add_round(responses),
                    tracker.add_round(responses),
                ):
                    assert_matches(verdict, wanted)


def test_a_reduced_round_gets_the_raw_ones_verdict(plain, client):
    for name in json.loads(data("responses/expected.json").read_text()):
        response = recorded(name.removesuffix(".json"))
        raw = client.post_round(id := new_id(), {"round": 1, "agents": [{"response": response}] * 2})
        reduced = client.session().add_round([response] * 2)
        assert msgspec.structs.replace(reduced, session=id, at=raw.at) == raw, name


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("recorded/vertex_gemini_top5", gemini.GenerateContentResponse.model_validate),
        ("recorded/gemini_api_thought_part", gemini.GenerateContentResponse.model_validate),
        ("recorded/ollama_chat", ollama.ChatResponse.model_validate),
        ("recorded/ollama_chat_stream", lambda chunks: map(ollama.ChatResponse.model_validate, chunks)),
        ("recorded/openai_chat_stream_top5_sdkdump", lambda chunks: [*map(ChatCompletionChunk.model_validate, chunks)]),
        ("recorded/deepseek_thinking_9999", lambda body: ChatCompletion.construct(**body)),
        ("recorded/openai_responses_top3", lambda body: Response.construct(**body)),
        ("constructed/langchain_openai_message", AIMessage.model_validate),
    ],
)
def test_an_sdks_object_reads_as_its_json_does(name, build):
    expected = Tracker(answer_kind="text").add_round([recorded(name)]).agents
    assert Tracker(answer_kind="text").add_round([build(recorded(name))]).agents == expected
    assert expected[0].entropy and expected[0].answer


def test_a_37_megabyte_round_leaves_as_under_2_kilobytes_read_with_the_profiles_settings(plain, client):
    client.put_profile(name := new_id(), {"top_k": 5})
    responses, watched = bodies.responses(8192, agents=1) * 3, Watched()
    with Client(plain.url, transport=watched, timeout=60) as watching:
        verdict = watching.session(profile=name).add_round(responses)
    assert verdict.entropy == Tracker(top_k=5).add_round(responses[:1]).entropy
    assert len(watched.requests[-1].content) < 2000 and b"step" not in watched.requests[-1].content


def test_without_reducing_the_service_reads_the_responses(plain):
    responses, watched = bodies.responses(20), Watched()
    with Client(plain.url, transport=watched, reduce=False) as raw:
        assert raw.session().add_round(responses).agents == Tracker().add_round(responses).agents
    assert b"top_logprobs" in watched.requests[-1].content


def test_exceptions_abstain_and_names_come_from_a_dict(client):
    verdict = client.session().add_round({"a": "The answer is 4.", "b": TimeoutError("slow"), "c": {"answer": 4}})
    assert [(agent.agent, agent.answer) for agent in verdict.agents] == [("a", "4"), ("b", None), ("c", "4")]
    assert "TimeoutError: slow" in next(each.message for each in verdict.warnings if each.agent == "b")


@pytest.mark.parametrize(
    ("settings", "texts"),
    [
        ({"answer_kind": "number"}, ["The answer is $1,250.50.", "So we get 1250.5", "Answer: 3 kg", "No idea."]),
        ({}, ["The answer is 3.10", "The answer is 007", "I would go with Paris, all things considered", ""]),
        ({"answer_options": ["refund", "no refund"]}, ["No refund is due.", "Verdict: refund", "no refund", "Hmm."]),
        ({"answer_options": {"A": "Paris", "B": "Rome"}}, ["It is Paris.", "The answer is (A).", "B"]),
        ({"answer_pattern": r"<<(.+?)>>"}, ["<<5 mg>>, not 6", "The answer is 7. <<5 mg>>", "5 mg"]),
        ({"answer_kind": "number", "tolerance": 0.01}, ["The answer is 3.14", "The answer is 3.141", "3.2"]),
        ({"non_answers": ["ask a human"]}, ["The answer is yes", "The answer is: ask a human", "yes"]),
        (
            {"answer_kind": "json", "answer_fields": ["ok", "item.n"]},
            [
                '{"ok": true, "item": {"n": 1.0}, "why": "x"}',
                '```json\n{"item": {"n": 1}, "ok": true}\n```',
                '{"ok": ',
                '{"ok": true}',
            ],
        ),
        (
            {"answer_kind": "meaning", "question": "Who wrote Emma?"},
            ["Jane Austen wrote Emma.", "Emma was written by Jane Austen.", "It was Charlotte Bronte."],
        ),
    ],
)
def test_under_each_setting_reducing_changes_nothing_in_the_verdict_or_in_what_is_stored(client, settings, texts):
    agents = [{"response": spoken(text, -0.1 * n), "signals": {"stated": n / 10}} for n, text in enumerate(texts, 1)]
    raw = client.post_round(new_id(), {"round": 1, "agents": agents, "settings": settings})
    reduced = (session := client.session(**settings)).add_round(agents)
    assert content(reduced) == content(raw) == content(session.get().rounds[0])
    assert raw.agents[0].answer_logprob < 0 and raw.agents[0].signals == {"stated": 0.1} and raw.conviction


def spoken(text, logprob):
    """Return a completion in which each word and each mark is a token."""
    tokens = [{"token": token, "logprob": logprob} for token in re.findall(r"\s*(?:\w+|\S)", text)]
    entries = [token | {"top_logprobs": [token, {"token": "~", "logprob": -3}]} for token in tokens]
    return {"choices": [{"finish_reason": "stop", "message": {"content": text}, "logprobs": {"content": entries}}]}


def test_under_meaning_the_text_is_sent_but_not_its_logprobs(plain):
    with Client(plain.url, transport=(watched := Watched()), timeout=30) as client:
        client.session(answer_kind="meaning").add_round([spoken("Jane Austen wrote it in Chawton.", -0.1)])
    assert (
        b"wrote it in Chawton" in watched.requests[-1].content and b"top_logprobs" not in watched.requests[-1].content
    )
