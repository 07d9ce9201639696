import pytest

from saucepan import (
    Client,
    Conflict,
    Invalid,
    Unauthorized,
    Unavailable,
)
from tests.harness.clients import ROUNDS, numbers, unbroken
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
