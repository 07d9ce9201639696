import itertools
import json

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow, RoundRobinGroupChat, SelectorGroupChat
from autogen_ext.models.azure import AzureAIChatCompletionClient
from autogen_ext.models.ollama import OllamaChatCompletionClient
from autogen_ext.models.openai import OpenAIChatCompletionClient
from azure.core.credentials import AzureKeyCredential

from saucepan import (
    AsyncClient,
    Tracker,
)
from saucepan.client.autogen import SaucepanTermination
from tests.harness import model_server
from tests.harness.service import new_id


def expected():
    tracker = Tracker(answer_kind="number")
    return [tracker.add_round(responses) for responses in model_server.ROUNDS][-1]


@pytest.mark.anyio
@pytest.mark.parametrize("stream", [False, True])
async def test_an_autogen_team_ends_by_rounds_and_the_verdict_outlasts_the_reset(plain, models, stream):
    info = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"), False)
    model = OpenAIChatCompletionClient(
        model="m", base_url=models.url, api_key="-", model_info=info | {"family": "unknown"}
    )
    async with AsyncClient(plain.url) as client:
        termination, sessions = SaucepanTermination(client, answer_kind="number"), set()
        agents = [AssistantAgent(name, termination.wrap(name, model), model_client_stream=stream) for name in "abc"]
        team = RoundRobinGroupChat(agents, termination_condition=termination)
        for _ in range(2):
            result = await team.run(task="What is 63 - 10 + 15?")
            assert result.stop_reason.startswith("escalate") and not termination.terminated
            assert (termination.verdict.round, termination.verdict.confidence) == (3, expected().confidence)
            sessions.add((await termination.session.set_outcome(68)).session)
            await team.reset()
    await model.close()
    assert len(sessions) == 2


pytestmark = pytest.mark.filterwarnings("ignore:Resolved model mismatch")

INFO = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"), False) | {"family": "unknown"}
TASK = "What is 63 - 10 + 15?"


@pytest.fixture
async def model(models):
    opened = OpenAIChatCompletionClient(model="m", base_url=models.url, api_key="-", model_info=INFO)
    yield opened
    await opened.close()


@pytest.fixture
async def awaited(plain):
    async with AsyncClient(plain.url, timeout=30) as opened:
        yield opened


def wrapped(termination, model):
    return [AssistantAgent(name, termination.wrap(name, model)) for name in "abc"]


@pytest.mark.anyio
async def test_an_agent_that_the_selector_never_picks_abstains(awaited, model):
    termination, turns = SaucepanTermination(awaited, answer_kind="number"), itertools.cycle("ab")
    team = SelectorGroupChat(
        wrapped(termination, model),
        model,
        termination_condition=termination,
        selector_func=lambda _: next(turns),
        max_turns=12,
    )
    assert (await team.run(task=TASK)).stop_reason.startswith("escalate")
    rounds = (await termination.session.get()).rounds
    assert [[agent.error for agent in each.agents] for each in rounds] == [
        [None, None, "did not speak in this round"]
    ] * 3


@pytest.mark.anyio
async def test_agents_that_speak_at_the_same_time_all_vote(awaited, model):
    termination, builder = SaucepanTermination(awaited, answer_kind="number", max_rounds=1), DiGraphBuilder()
    builder.add_node(summary := AssistantAgent("summary", model))
    for agent in wrapped(termination, model):
        builder.add_node(agent).add_edge(agent, summary)
    await GraphFlow(builder.get_participants(), builder.build(), termination_condition=termination).run(task=TASK)
    assert termination.verdict.votes == {"15": 2, "68": 1}


@pytest.mark.anyio
@pytest.mark.parametrize("turns", [1, 2, 3])
async def test_a_pause_keeps_the_session_and_its_unfinished_round(awaited, model, turns):
    termination = SaucepanTermination(awaited, answer_kind="number")
    team = RoundRobinGroupChat(wrapped(termination, model), termination_condition=termination, max_turns=turns)
    results = [await team.run(task=None if run else TASK) for run in range(-(-9 // turns))]
    assert results[-1].stop_reason.startswith("escalate")
    assert (termination.verdict.round, termination.verdict.confidence) == (3, expected().confidence)


@pytest.mark.anyio
async def test_after_a_pause_a_new_task_or_a_reset_begins_a_new_session(awaited, model):
    termination, sessions = SaucepanTermination(awaited, answer_kind="number"), set()
    team = RoundRobinGroupChat(wrapped(termination, model), termination_condition=termination, max_turns=2)
    for task in (TASK, "Another question?", None):
        if task is None:
            await team.reset()
        await team.run(task=task)
        assert termination.verdict is None  # Two turns of one question never complete another's round.
        sessions.add(termination.session.id)
    assert len(sessions) == 3


@pytest.mark.anyio
async def test_feedback_as_a_task_goes_on_with_a_session_that_keeps_its_id(awaited, model):
    id = new_id()
    termination = SaucepanTermination(awaited, session_id=lambda: id, answer_kind="number")
    team = RoundRobinGroupChat(wrapped(termination, model), termination_condition=termination, max_turns=3)
    for task in (TASK, "Check your signs."):
        await team.run(task=task)
    assert (termination.verdict.session, termination.verdict.round) == (id, 2)


@pytest.mark.anyio
async def test_a_dumped_team_loads_with_its_logprobs_and_without_secrets(plain, model):
    url = plain.url.replace("//", "//user:secret@")
    client = AsyncClient(url, api_key="secret", headers={"X-Key": "secret"}, timeout=30)
    termination = SaucepanTermination(client, answer_kind="number", min_confidence=None, group=(group := new_id()))
    condition = termination | MaxMessageTermination(20)
    dumped = RoundRobinGroupChat(wrapped(termination, model), termination_condition=condition).dump_component()
    written = dumped.model_dump_json()
    assert "secret" not in written
    for team in [RoundRobinGroupChat.load_component(json.loads(written)) for _ in range(2)]:
        assert (await team.run(task=TASK)).stop_reason.startswith("escalate")
    sessions = [
        each for each in plain.http.get("/v1/sessions").json()["sessions"] if each["settings"]["group"] == group
    ]
    assert [each["confidence"] for each in sessions] == [expected().confidence] * 2


@pytest.mark.anyio
@pytest.mark.parametrize("provider", ["azure", "ollama"])
async def test_a_client_with_no_logprobs_votes_with_a_warning(awaited, models, provider):
    message = {"role": "assistant", "content": "The answer is 68."}
    reply = {"choices": [{"index": 0, "finish_reason": "stop", "message": message}], "message": message}
    models.paths |= {"/api/chat"}
    models.intercept = lambda request: (200, reply | {"done": True, "done_reason": "stop"}, {})
    if provider == "azure":
        model = AzureAIChatCompletionClient(endpoint=models.url, credential=AzureKeyCredential("-"), model_info=INFO)
    else:
        model = OllamaChatCompletionClient(model="m", host=models.url.removesuffix("/v1"), model_info=INFO)
    termination = SaucepanTermination(awaited, answer_kind="number")
    await RoundRobinGroupChat(wrapped(termination, model), termination_condition=termination).run(task=TASK)
    await model.close()
    assert termination.verdict.votes == {"68": 3} and len(models.requests) == 3
    assert [each.agent for each in termination.verdict.warnings if each.code == "no_logprobs"] == [*"abc"]


@pytest.mark.anyio
@pytest.mark.parametrize(("provider", "reason", "truncated"), [("openai", "eos", 0), ("ollama", "length", 3)])
async def test_a_finish_reason_that_autogen_does_not_map(awaited, models, model, provider, reason, truncated):
    message = {"role": "assistant", "content": "The answer is B"}
    reply = {"choices": [{"index": 0, "finish_reason": reason, "message": message}], "message": message}
    models.paths |= {"/api/chat"}
    models.intercept = lambda request: (200, reply | {"done": True, "done_reason": reason}, {})
    if provider == "ollama":
        model = OllamaChatCompletionClient(model="m", host=models.url.removesuffix("/v1"), model_info=INFO)
    termination = SaucepanTermination(awaited, answer_kind="choice", max_rounds=1)
    await RoundRobinGroupChat(wrapped(termination, model), termination_condition=termination).run(task=TASK)
    assert [each.code for each in termination.verdict.warnings].count("truncated") == truncated
    assert truncated or termination.verdict.action == "stop"
