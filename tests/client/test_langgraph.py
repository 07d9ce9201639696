import functools
import itertools
import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Command, interrupt
from openai.types.chat import ChatCompletion

from saucepan import (
    AsyncClient,
    Client,
    Conflict,
    Invalid,
)
from saucepan.client.langgraph import saucepan_node, saucepan_router
from tests.harness.model_server import completion
from tests.harness.service import new_id, votes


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


class Gathered(TypedDict, total=False):
    session_id: str
    script: list
    responses: Annotated[list, operator.add]
    verdict: dict


class Deltas(Gathered):
    responses: Annotated[
        list, DeltaChannel(lambda held, writes: [*held, *itertools.chain(*writes)], snapshot_frequency=3)
    ]


class Scripted(TypedDict, total=False):
    session_id: str
    script: list
    responses: list
    verdict: dict


THREAD = {"configurable": {"thread_id": "t"}}


def scripted(node, state=Gathered, reply=lambda answer: answer, checkpointer=InMemorySaver, **pauses):
    """Return a graph whose agents give the next of the state's `script`, such as "AAB", in each round."""

    def agents(values: state):
        return {"responses": [*map(reply, values["script"][0])], "script": values["script"][1:]}

    built = StateGraph(state)
    built.add_node("agents", agents)
    built.add_node("saucepan", node)
    built.add_edge(START, "agents")
    built.add_edge("agents", "saucepan")
    built.add_conditional_edges("saucepan", saucepan_router, {"continue": "agents", "stop": END, "escalate": END})
    return built.compile(checkpointer=checkpointer and checkpointer(), **pauses)


def stored_votes(client, state):
    return [each.votes for each in client.session(state["verdict"]["session"]).get().rounds]


def sdk_reply(answer):
    if answer == "!":
        return {"agent": "failed", "error": "slow"}
    return ChatCompletion.model_validate(
        completion(answer) | {"id": new_id(), "created": 1, "model": "m", "object": "chat.completion"}
    )


@pytest.mark.parametrize("reply", [str, AIMessage, sdk_reply])
@pytest.mark.parametrize("gathering", [Gathered, Deltas])
def test_in_a_list_that_gathers_replies_only_the_new_ones_vote(client, reply, gathering):
    compiled = scripted(saucepan_node(client), gathering, reply=reply, interrupt_after=["saucepan"])
    compiled.invoke({"script": ["AB!", "BCC", "CCC"]}, THREAD)
    # Each round reads the list back from a checkpoint.
    state = [compiled.invoke(None, THREAD) for _ in range(2)][-1]
    assert stored_votes(client, state) == [{"A": 1, "B": 1}, {"B": 1, "C": 2}, {"C": 3}]
    assert stored_votes(client, compiled.invoke({"script": ["DDD"]}, THREAD)) == [{"D": 3}]


class DeltaMessages(Gathered):
    responses: Annotated[list, DeltaChannel(lambda held, writes: functools.reduce(add_messages, writes, held))]


@pytest.mark.parametrize("reply", [AIMessage, lambda answer: ("ai", answer)])
def test_messages_that_get_new_ids_from_each_checkpoint_do_not_vote_again(client, reply):
    compiled = scripted(saucepan_node(client), DeltaMessages, reply, interrupt_after=["saucepan"])
    compiled.invoke({"script": ["AAB", "BCC", "CCC"]}, THREAD)
    state = [compiled.invoke(None, THREAD) for _ in range(2)][-1]
    assert stored_votes(client, state) == [{"A": 2, "B": 1}, {"B": 1, "C": 2}, {"C": 3}]
    assert stored_votes(client, compiled.invoke({"script": ["DDD"]}, THREAD)) == [{"D": 3}]


@pytest.mark.parametrize("durability", ["async", "exit"])
def test_agents_in_parallel_that_write_deltas_vote_once(client, durability):
    built = (
        StateGraph(Deltas).add_node("ask", lambda state: {}).add_node("saucepan", saucepan_node(client, min_rounds=3))
    )
    for name in "ABCDE":
        built.add_node(name, lambda state, name=name: {"responses": [name]}).add_edge("ask", name)
    built.add_edge(START, "ask").add_edge([*"ABCDE"], "saucepan").add_edge("saucepan", "ask")
    compiled = built.compile(checkpointer=InMemorySaver(), interrupt_after=["saucepan"])
    state = [compiled.invoke(each, THREAD, durability=durability) for each in ({"script": []}, None, None)][-1]
    assert stored_votes(client, state) == [dict.fromkeys("ABCDE", 1)] * 3


def test_gathering_needs_no_checkpointer_and_works_through_a_function(client):
    compiled = scripted(saucepan_node(client, lambda state: state["responses"], min_rounds=3), checkpointer=None)
    assert stored_votes(client, compiled.invoke({"script": ["AB", "AB", "BB"]})) == [{"A": 1, "B": 1}] * 2 + [{"B": 2}]


def test_a_list_that_is_replaced_votes_whole_even_if_it_begins_as_the_last_did(client):
    state = scripted(saucepan_node(client, max_rounds=2), Scripted).invoke({"script": ["AB", "ABB"]}, THREAD)
    assert stored_votes(client, state) == [{"A": 1, "B": 1}, {"A": 1, "B": 2}]


def test_a_gathering_list_with_nothing_new_is_refused(client):
    with pytest.raises(Invalid, match="no replies that are new"):
        scripted(saucepan_node(client, min_rounds=3)).invoke({"script": ["AB", "AB", ""]}, THREAD)


@pytest.mark.parametrize("durability", ["async", "sync", "exit"])
@pytest.mark.parametrize("state", [Scripted, Gathered, Deltas])
def test_a_new_question_after_an_unfinished_debate_is_a_new_session(client, state, durability):
    compiled = scripted(saucepan_node(client), state, interrupt_before=["saucepan"])
    compiled.invoke({"script": ["ABC", "AAA"]}, THREAD, durability=durability)
    # The second round's replies are in the state, and never reach the node.
    unfinished = compiled.invoke(None, THREAD, durability=durability)["verdict"]
    compiled.invoke({"script": ["DDD"]}, THREAD, durability=durability)
    answered = compiled.invoke(None, THREAD, durability=durability)
    assert not unfinished["done"] and answered["verdict"]["session"] != unfinished["session"]
    assert stored_votes(client, answered) == [{"D": 3}]


def test_a_session_id_carries_a_debate_through_several_inputs(client):
    compiled, id = scripted(saucepan_node(client), interrupt_after=["saucepan"]), new_id()
    state = [compiled.invoke({"session_id": id, "script": [round]}, THREAD) for round in ("AB", "BB")][-1]
    assert (state["verdict"]["session"], stored_votes(client, state)) == (id, [{"A": 1, "B": 1}, {"B": 2}])


def test_a_node_in_a_subgraph_that_runs_once_a_round_keeps_one_session(client):
    inner = StateGraph(Scripted).add_node("post", saucepan_node(client)).add_edge(START, "post").compile()
    assert scripted(inner, Scripted).invoke({"script": ["ABC", "AAB", "AAA"]}, THREAD)["verdict"]["round"] == 3


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("kept", [0, 1])
@pytest.mark.parametrize("restarted", [False, True])
def test_time_travel_branches_the_session_and_leaves_the_first_as_it_was(client, named, kept, restarted):
    saver = InMemorySaver()
    compiled = scripted(saucepan_node(client), checkpointer=lambda: saver)
    first = compiled.invoke({"script": ["ABC", "AAB", "AAA"]} | ({"session_id": new_id()} if named else {}), THREAD)
    before = stored_votes(client, first)
    if restarted:
        compiled = scripted(saucepan_node(client), checkpointer=lambda: saver)
    earlier = [each for each in compiled.get_state_history(THREAD) if each.next == ("agents",)][::-1][kept]
    branch = compiled.invoke(
        None, compiled.update_state(earlier.config, {"script": ["BBC", "BBB"]}, "saucepan" if kept else START)
    )
    assert stored_votes(client, branch) == [*before[:kept], {"B": 2, "C": 1}, {"B": 3}]
    assert stored_votes(client, first) == before
    assert stored_votes(client, compiled.invoke(None, earlier.config)) == before


def test_a_session_id_that_another_question_had_is_still_a_conflict(plain, client):
    with pytest.raises(Conflict):
        scripted(saucepan_node(client)).invoke({"session_id": plain.debate("AAA"), "script": ["BBB"]}, THREAD)


@pytest.mark.anyio
async def test_an_async_graph_gathers_and_begins_new_questions_too(plain, client):
    async with AsyncClient(plain.url, timeout=30) as awaited:
        compiled = scripted(saucepan_node(awaited), interrupt_after=["saucepan"])
        await compiled.ainvoke({"script": ["ABC"]}, THREAD)
        await compiled.ainvoke({"script": ["DE", "EE"]}, THREAD)
        state = await compiled.ainvoke(None, THREAD)
    assert stored_votes(client, state) == [{"D": 1, "E": 1}, {"E": 2}]
