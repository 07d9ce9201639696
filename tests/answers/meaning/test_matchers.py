"""Votes by meaning over a whole session, under either matcher."""

import json
import math
import socket
import threading

import pytest

from saucepan import Client, Invalid, ModelJudge, Tracker
from tests.harness.agreement import cases, fault
from tests.harness.model_server import completion
from tests.harness.service import Service, new_id

CITY = {"answer_kind": "meaning", "question": "Where was the treaty signed?"}
BY_MODEL = CITY | {"matcher": "model"}


def said(*texts):
    return [{"text": text, "entropy": 0.1} for text in texts]


def codes(verdict):
    return [warning.code for warning in verdict.warnings]


class Judge:
    """Finds the listed pairs the same, and keeps what it was asked."""

    def __init__(self, *same):
        self.same, self.calls, self.is_down = [set(pair) for pair in same], [], False

    def judge(self, question, pairs):
        self.calls.append(list(pairs))
        return [None if self.is_down else set(pair) in self.same for pair in pairs]


@pytest.mark.parametrize("name", ["agreement.jsonl", "agreement-blind.jsonl"])
def test_the_cases_whose_votes_are_known(name):
    def add_round(settings, agents):
        return [agent.answer for agent in Tracker(**settings).add_round(agents).agents]

    faults = {str(case["agents"]): fault(case, add_round) for case in cases(name, meaning=True)}
    assert faults and {agents: found for agents, found in faults.items() if found} == {}


def test_a_vote_keeps_its_first_wording_through_the_session():
    tracker = Tracker(**CITY)
    tracker.add_round(said("It was signed in Paris.", "Rome", "Vienna"))
    verdict = tracker.add_round(said("Paris", "the city of Paris", "In Rome."))
    assert verdict.votes == {"It was signed in Paris.": 2, "Rome": 1} and verdict.answer_text == "Paris"


def test_agreement_in_prose_stops_without_a_warning():
    verdict = Tracker(**CITY).add_round(
        said("Paris", "The treaty was signed in Paris in 1783, after long talks.", "Paris")
    )
    assert (verdict.action, codes(verdict)) == ("stop", [])


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0), (0, 2, 1)])
@pytest.mark.parametrize("matcher", ["words", "model"])
def test_votes_do_not_chain_within_a_round_or_across_rounds(matcher, order):
    wordings = ["Paris, France", "Paris", "Paris, Texas"]
    texts = [wordings[position] for position in order]
    together, apart = (Tracker(**CITY, matcher=matcher, judge=Judge(wordings[:2], wordings[1:])) for _ in "ab")
    apart.add_round(said(*texts[:2]))
    for tracker in together, apart:
        assert sorted(tracker.add_round(said(*texts)).votes.values()) == [1, 2]


def test_the_gate_matches_its_answer_by_meaning():
    tracker = Tracker(**CITY)
    tracker.add_round(said("Paris", "Paris", "In Paris."))
    assert [tracker.gate(answer=text).passed for text in ("It was signed in Paris.", "Near Paris")] == [True, False]


def test_answer_logprob_sums_the_words_that_are_added_to_the_question():
    tokens = {"It": -1, " was": -2, " signed": -4, " in": -8, " San": -0.25, " Re": -0.125, "mo": -0.5, ".": -16}
    response = completion("".join(tokens))
    response["choices"][0]["logprobs"] = {"content": [{"token": t, "logprob": p} for t, p in tokens.items()]}
    assert math.isclose(Tracker(**CITY).add_round([{"response": response}]).agents[0].answer_logprob, -0.875)


def test_the_model_is_asked_once_a_round_and_never_about_equal_or_known_wordings():
    tracker = Tracker(**BY_MODEL, judge=(judge := Judge(("NYC", "New York"))))
    first = tracker.add_round(said("NYC", "nyc.", "New York", "Rome"))
    assert first.votes == {"NYC": 3, "Rome": 1}
    assert judge.calls == [[("NYC", "New York"), ("NYC", "Rome"), ("New York", "Rome")]]
    judge.same = []
    assert tracker.add_round(said("NYC", "nyc.", "New York", "Rome"), round=1) == first
    assert tracker.add_round(said("New York", "Rome", "NYC", "NYC")).votes == {"NYC": 3, "Rome": 1}
    assert tracker.gate(answer="New York", min_support=0).passed and len(judge.calls) == 1


def test_pairs_that_failed_are_tried_again_and_the_stored_round_stays():
    tracker = Tracker(**BY_MODEL, judge=(judge := Judge(("NYC", "New York"))))
    judge.is_down = True
    first = tracker.add_round(said("NYC", "New York"))
    judge.is_down = False
    second = tracker.add_round(said("NYC", "New York"))
    assert (first.votes, codes(first)) == ({"NYC": 1, "New York": 1}, ["matcher_failed"])
    assert (second.votes, codes(second), tracker.rounds[0]) == ({"NYC": 2}, [], first)


@pytest.mark.parametrize("failure", ["slow", "dead", "nonsensical"])
def test_a_failing_model_gives_a_warning_and_no_agreement(models, failure):
    release = threading.Event()

    def reply(request):
        if failure == "slow":
            release.wait(20)
        return 200, completion("same" if failure == "slow" else "They are the same, I suppose"), {}

    models.intercept = reply
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1" if failure == "dead" else models.url
        judge = ModelJudge(url, "m", seconds=0.5 if failure == "slow" else 30)
        verdict = Tracker(**BY_MODEL, judge=judge).add_round(said("Paris", "In Paris.", "Rome"))
    release.set()
    assert (list(verdict.votes.values()), verdict.action, codes(verdict)) == ([1, 1, 1], "continue", ["matcher_failed"])


def test_the_model_matcher_needs_a_model():
    with pytest.raises(Invalid, match="SAUCEPAN_MATCHER_URL"):
        Tracker(**BY_MODEL)


@pytest.mark.slow
def test_a_service_matches_rounds_and_gold_with_the_operators_model(models, tmp_path):
    def reply(request):
        first, second = (json.loads(line[3:]) for line in request["messages"][-1]["content"].splitlines()[1:])
        return 200, completion("different" if "Rome" in first + second else "same"), {}

    models.intercept = reply
    named = {"SAUCEPAN_MATCHER_URL": models.url, "SAUCEPAN_MATCHER_MODEL": "m"}
    with Service(tmp_path, **named) as service, Client(service.url, timeout=60) as client:
        session = client.session(new_id(), **BY_MODEL)
        assert session.add_round(said("NYC", "New York", "Rome")).votes == {"NYC": 2, "Rome": 1}
        assert service.metric("saucepan_matcher_pairs_total", result="same") == 1
        session.set_outcome("The Big Apple")
        assert json.loads(service.http.get("/v1/export").text)["gold"] == ["The Big Apple", "NYC"]
