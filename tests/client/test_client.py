import json
from datetime import UTC, datetime

import httpx
import msgspec
import ollama
import pytest
from google.genai import types as gemini
from langchain_core.messages import AIMessage
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response

from saucepan import AsyncClient, Client, Conflict, Invalid, NotFound, Tracker, Unauthorized
from saucepan.api.routers import ROUTERS
from tests.harness import bodies
from tests.harness.profiles import calibrated
from tests.harness.service import Service, new_id, votes
from tests.harness.shared import assert_matches, data, raw_debates


class Watched(httpx.HTTPTransport):
    def __init__(self):
        super().__init__()
        self.requests = []

    def handle_request(self, request):
        self.requests.append(request)
        return super().handle_request(request)


@pytest.fixture
def client(plain):
    with Client(plain.url, on_unavailable="raise", timeout=30) as opened:
        yield opened


def recorded(name):
    return json.loads(data(f"responses/{name}.json").read_text())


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


def test_a_caller_resumes_by_round_on_the_profile_that_it_began_with(client):
    client.put_profile(name := new_id(), {"min_support": 0.99})
    first = client.session(id := new_id(), profile=name).add_round(votes(*"AAB"))
    client.put_profile(name, {"min_support": 0.1})
    assert client.session(id, profile=name).add_round(votes(*"AAB")) == first
    resumed = client.session(id, profile=name)
    assert resumed.add_round(votes(*"AAB"), round=2).gate.failed[0].minimum == 0.99
    assert resumed.add_round(votes(*"AAB")).round == 3


def test_a_4xx_raises_and_leaves_the_numbering_alone(plain, tmp_path):
    with Client(plain.url) as client:
        session = client.session(id := new_id(), team_size=2)
        with pytest.raises(Invalid, match="team_size"):
            session.add_round(votes(*"AAA"))
        assert session.add_round(votes(*"AB")).round == 1
        with pytest.raises(Conflict) as conflict:
            client.session(id).add_round(votes(*"BB"))
        assert (conflict.value.code, conflict.value.verdict.votes) == ("round_conflict", {"A": 1, "B": 1})
        with pytest.raises(Invalid, match="profile"):
            client.session(profile="missing").add_round(votes("A"))
    with Service(tmp_path, SAUCEPAN_API_KEYS="a:write:k") as keyed:
        with Client(keyed.url) as client, pytest.raises(Unauthorized):
            client.session().add_round(votes("A"))
        with Client(keyed.url, api_key="k") as client:
            assert not client.session().add_round(votes("A")).degraded


@pytest.mark.anyio
@pytest.mark.parametrize("kind", [Client, AsyncClient])
async def test_every_route_has_a_method(tmp_path, kind):
    async def done(value):
        return await value if kind is AsyncClient else value

    with Service(tmp_path) as service:
        client, began = kind(service.url), datetime.now(UTC)
        assert (await done(client.put_profile("p", calibrated()))).version == 1
        assert (await done(client.profile("p", 1))).calibration.certificate.target_error == 0.1
        assert [each.name for each in await done(client.profiles())] == ["default", "p"]
        session = client.session("..", profile="p", metadata={"line": "a\u2028b"})
        await done(session.add_round(votes(*"AAB")))
        assert not (await done(session.gate(answer="B", min_probability=None))).passed
        assert (await done(session.set_outcome("a"))).outcome.gold == "A"
        assert (await done(client.sessions(labelled=True, since=began))).sessions == (await done(session.get()),)
        (line,) = [each async for each in client.export()] if kind is AsyncClient else client.export()
        assert (await done(client.score(line)))[0].probability > 0.8
        assert (await done(session.withdraw_outcome())).outcome is None
        await done(session.add_agent("a", "A", expected=1))
        assert (await done(session.wait(2))).round == 2
        assert [each async for each in client.events()] if kind is AsyncClient else list(client.events())
        await done(session.delete())
        with pytest.raises(NotFound):
            await done(session.get())
        assert await done(client.healthy()) and await done(client.ready())
        await done(client.metrics())
        assert all(service.metric("saucepan_requests_total", route=r.name) for each in ROUTERS for r in each.routes)
        await done(client.aclose() if kind is AsyncClient else client.close())
