import subprocess
import sys
from typing import TypedDict

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from saucepan import AsyncClient, Client, Invalid, Tracker
from saucepan.client.autogen import SaucepanTermination
from saucepan.client.langgraph import saucepan_node, saucepan_router
from tests.harness.model_server import ROUNDS
from tests.harness.processes import environment
from tests.harness.service import new_id, votes
from tests.harness.shared import ROOT, program


def expected():
    tracker = Tracker(answer_kind="number")
    return [tracker.add_round(responses) for responses in ROUNDS][-1]


class State(TypedDict):
    responses: list
    verdict: dict


def graph(node):
    built = StateGraph(State)
    built.add_node("agents", lambda state: {"responses": votes(*"AAA" if state.get("verdict") else "AAB")})
    built.add_node("saucepan", node)
    built.add_edge(START, "agents")
    built.add_edge("agents", "saucepan")
    built.add_conditional_edges("saucepan", saucepan_router, {"continue": "agents", "stop": END, "escalate": END})
    return built.compile(checkpointer=InMemorySaver())


def test_a_langgraph_node_that_runs_again_after_an_interrupt_posts_one_round(plain):
    def interrupted(state, config):
        # A new node and client each time, as after a restart of the process.
        with Client(plain.url) as client:
            update = saucepan_node(client, group="interrupted").invoke(state, config)
        interrupt("approve?")
        return update

    compiled, config = graph(interrupted), {"configurable": {"thread_id": "t"}}
    compiled.invoke({"responses": []}, config)
    compiled.invoke(Command(resume=True), config)
    verdict = compiled.invoke(Command(resume=True), config)["verdict"]
    sessions = plain.http.get("/v1/sessions").json()["sessions"]
    assert [(s["session"], s["round"]) for s in sessions if s["settings"]["group"] == "interrupted"] == [
        (verdict["session"], 2)
    ]


def test_a_langgraph_node_goes_on_with_an_ended_session_only_in_shadow(plain):
    with Client(plain.url) as client:
        state = {"session_id": new_id(), "responses": votes(*"AAA")}
        state |= saucepan_node(client).invoke(state)
        with pytest.raises(Invalid, match="has ended"):
            saucepan_node(client).invoke(state)
        assert saucepan_node(client, shadow=True).invoke(state)["verdict"]["round"] == 2
        assert saucepan_node(client).invoke(state | {"session_id": new_id()})["verdict"]["round"] == 1


@pytest.mark.anyio
async def test_a_langgraph_thread_begins_a_new_session_for_each_debate(plain):
    async with AsyncClient(plain.url) as client:
        compiled, config = graph(saucepan_node(client)), {"configurable": {"thread_id": "t"}}
        first, second = [(await compiled.ainvoke({"responses": []}, config))["verdict"] for _ in range(2)]
    assert (first["round"], second["round"], second["action"]) == (2, 1, "stop")
    assert first["session"] != second["session"]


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


@pytest.mark.parametrize("name", sorted(p.name for p in (ROOT / "examples").iterdir() if p.suffix in (".py", ".mjs")))
def test_an_example_runs(plain, models, name):
    runner = sys.executable if name.endswith(".py") else program("node")
    before = plain.metric("saucepan_rounds_total")
    env = environment(OPENAI_BASE_URL=models.url, OPENAI_API_KEY="-", MODEL="m", SAUCEPAN_URL=plain.url)
    run = subprocess.run([runner, ROOT / "examples" / name], capture_output=True, text=True, env=env, timeout=120)
    assert run.stdout.endswith("escalate 68 0.64\n"), run.stderr
    assert plain.metric("saucepan_rounds_total") == before + 3
    assert plain.http.get("/v1/sessions?limit=1").json()["sessions"][0]["confidence"] == pytest.approx(
        expected().confidence
    )
