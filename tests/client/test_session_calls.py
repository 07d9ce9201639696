from concurrent.futures import ThreadPoolExecutor

import pytest

from saucepan import (
    Client,
    Conflict,
    Invalid,
    Unauthorized,
    Unavailable,
)
from tests.harness.clients import ROUNDS, Watched, numbers, unbroken
from tests.harness.processes import wait_for
from tests.harness.service import Service, new_id, votes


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


@pytest.fixture
def raised(nginx):
    """A session whose second round raised, with the service back again."""
    with Client(nginx.url, timeout=1.5, on_unavailable="raise") as client:
        session = client.session()
        session.add_round(ROUNDS[0])
        with nginx.answering(502), pytest.raises(Unavailable):
            session.add_round(ROUNDS[1])
        yield session


def test_the_caller_can_choose_an_exception_and_try_the_round_again(raised):
    assert [numbers(raised.add_round(agents)) for agents in ROUNDS[1:]] == unbroken()[1:]


def test_a_caller_that_goes_on_after_an_exception_loses_no_round(raised):
    assert numbers(raised.add_round(ROUNDS[2])) == unbroken()[2]


def test_a_gap_that_cannot_be_mended_is_never_renumbered(plain):
    with Client(plain.url) as client:
        verdict = client.session().add_round(votes(*"AAA"), round=2)
        assert (verdict.round, verdict.degraded, verdict.action) == (2, True, "continue")
    with Client(plain.url, on_unavailable="raise") as client, pytest.raises(Conflict):
        client.session().add_round(votes(*"AAA"), round=2)


METHODS = {
    "add_round": lambda session: session.add_round(ROUNDS[2]),
    "next round": lambda session: session.add_round(ROUNDS[2], round=2),
    "add_agent": lambda session: session.add_agent("a", "A", round=2, expected=2),
    "wait": lambda session: session.wait(1),
    "long wait": lambda session: session.wait(2, timeout=1),
    "get": lambda session: session.get(),
    "gate": lambda session: session.gate(),
    "sync": lambda session: session.sync(),
    "set_outcome": lambda session: session.set_outcome("B"),
    "withdraw_outcome": lambda session: session.withdraw_outcome(),
    "delete": lambda session: session.delete(),
}


@pytest.mark.parametrize("method", METHODS)
def test_a_session_that_names_another_question_can_neither_read_nor_change_the_stored_one(client, method):
    (own := client.session(question="Is it red?")).add_round(ROUNDS[2])
    before = own.set_outcome("A")
    with pytest.raises(Conflict, match="question") as conflict:
        METHODS[method](client.session(own.id, question="Is it blue?"))
    assert (conflict.value.code, conflict.value.verdict) == ("settings_conflict", None)
    assert own.get() == client.session(own.id).get() == before


def test_a_wait_does_not_return_the_verdict_of_another_question_that_began_meanwhile(plain):
    with Client(plain.url, transport=(link := Watched())) as client, ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.session(id := new_id(), question="Is it blue?").wait, 1, timeout=30)
        wait_for(lambda: any("wait" in request.url.params for request in link.requests), "the wait")
        plain.debate("AAA", id=id, question="Is it red?")
        assert isinstance(waiting.exception(), Conflict)


def test_another_question_cannot_take_the_id_of_a_session_that_waits_to_be_sent(plain):
    with Client(plain.url, transport=(link := Watched()), timeout=0.05) as client:
        link.down = True
        client.session(id := new_id(), question="Is it red?").add_round(ROUNDS[0])
        for method in ("add_round", "next round", "delete"):
            with pytest.raises(Conflict, match="question"):
                METHODS[method](client.session(id, question="Is it blue?"))
        assert len(client.undelivered()) == 1
