import operator
from typing import Annotated, TypedDict

import httpx
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph

from saucepan import Client, Unavailable
from saucepan.client.langgraph import saucepan_node, saucepan_router, saucepan_start
from tests.harness.clients import Watched
from tests.harness.service import new_id
from tests.harness.small_panel import MEMBERS, PANEL, replies


def follow(session, answers):
    verdicts = []
    while session.ask:
        verdicts.append(session.add_round(replies(session.ask, answers)))
    return verdicts


def steps(verdicts):
    return ["".join(agent.agent for agent in verdict.agents) for verdict in verdicts]


@pytest.mark.parametrize(
    ("answers", "settings", "expected"),
    [("AAAAB", {}, ["abcd"]), ("AABAA", {}, ["abcd", "e"]), ("AAAAB", {"audit_rate": 1}, ["abcde"])],
)
def test_a_session_says_whom_to_ask(plain, connect, answers, settings, expected):
    client = connect(plain.url)
    client.put_profile("five", PANEL)
    assert client.plan("five").steps == (tuple("abcd"), ("e",))
    verdicts = follow(client.session(profile="five", **settings), answers)
    assert (steps(verdicts), verdicts[-1].action, verdicts[-1].answer) == (expected, "stop", "A")
    assert client.session().ask is None


def test_a_panel_that_began_elsewhere_is_resumed(client):
    id = new_id()
    client.session(id, **PANEL).add_round(replies("abcd", "AABAA"))
    (verdict,) = follow(client.session(id), "AABAA")
    assert (verdict.round, verdict.action) == (2, "stop") and client.session(id).ask == ()


def test_a_round_is_judged_by_the_profile_that_chose_its_members(client):
    client.put_profile("changing", PANEL)
    session = client.session(profile="changing")
    names = session.ask
    client.put_profile("changing", PANEL | {"min_support": 1, "max_rounds": 1})
    assert session.add_round(replies(names, "AAAAA")).action == "stop"


def test_members_that_post_alone_learn_the_next_step(client):
    id = new_id()
    sessions = {name: client.session(id, **PANEL) for name in MEMBERS}
    for name, answer in zip(MEMBERS, "AABAA", strict=True):
        assert name in sessions[name].ask
        sessions[name].add_agent(name, answer)
    assert sessions["a"].wait().ask == sessions["a"].ask == ("e",)
    assert sessions["b"].ask == () and sessions["b"].get().action == "stop"


def test_a_panel_goes_on_in_an_outage_as_the_service_would(plain):
    with Client(plain.url, timeout=0.5, transport=(watched := Watched())) as client:
        session = client.session(**PANEL)
        assert session.ask
        watched.down = True
        local = follow(session, "AABAA")
        assert [(each.degraded, each.action, each.ask) for each in local] == [
            (True, "continue", ("e",)),
            (True, "stop", ()),
        ]
        watched.down = False
        assert [each.confidence for each in session.get().rounds] == [each.confidence for each in local]


def test_a_panel_that_begins_in_an_outage_asks_everyone_and_never_stops(plain):
    with Client(plain.url, timeout=0.5, transport=(watched := Watched())) as client:
        client.put_profile("five", PANEL)
        follow(client.session(profile="five"), "AAAAA")
        watched.down = True
        verdicts = follow(client.session(profile="five"), "AAAAA")
        assert (steps(verdicts), verdicts[-1].action) == (["abcde"], "escalate")
        assert client.session(profile="five").add_round(replies("abcd", "AAAAA")).ask == ("e",)
        with pytest.raises(Unavailable):
            follow(client.session(profile="never-seen"), "AAAAA")
        watched.down = False


def test_after_a_lost_reply_ask_names_the_step_that_the_service_needs(plain):
    def lose_first_round(request, body):
        if request.url.path.endswith("/rounds") and body["round"] == 1:
            raise httpx.ReadError("lost")

    with Client(plain.url, timeout=1, on_unavailable="raise", transport=Watched(lose_first_round)) as client:
        session = client.session(**PANEL)
        with pytest.raises(Unavailable):
            follow(session, "AABAA")
        assert steps(follow(session, "AABAA")) == ["e"]


@pytest.mark.parametrize(
    ("channel", "by_name"),
    [(list, False), (Annotated[list, operator.add], False), (dict, True), (Annotated[dict, operator.or_], True)],
)
def test_a_langgraph_panel_asks_only_whom_it_needs_question_after_question(client, channel, by_name):
    called = []

    def agents(state):
        called.append("".join(names := state["verdict"]["ask"]))
        said = replies(names, state["answers"])
        return {"responses": dict(zip(names, said, strict=True)) if by_name else said}

    built = StateGraph(TypedDict("State", {"answers": str, "responses": channel, "verdict": dict}))
    built.add_sequence(
        [("start", saucepan_start(client, **PANEL)), agents, ("saucepan", saucepan_node(client, **PANEL))]
    )
    built.add_edge(START, "start")
    built.add_conditional_edges("saucepan", saucepan_router, {"continue": "agents", "stop": END, "escalate": END})
    graph, config = built.compile(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "t"}}
    votes = [graph.invoke({"answers": each}, config)["verdict"]["votes"] for each in ("AABAA", "BBBBB", "BBBBB")]
    assert (called, votes) == (["abcd", "e", "abcd", "abcd"], [{"A": 4, "B": 1}, {"B": 4}, {"B": 4}])
