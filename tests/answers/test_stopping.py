"""A guess votes but never stops a session alone, and one response is one vote."""

import random

import httpx
import pytest

from saucepan import Client, Tracker
from tests.harness.profiles import calibrated
from tests.harness.service import new_id

GUESS, PLAIN = "Give 20 mg every 6 hours.", "The answer is 6."
PANEL = {"protocol": "panel", "agents": ["a", "b", "c"]}


def chat(text, id=None, reason="stop"):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": text}}
    return {"id": id, "object": "chat.completion", "choices": [choice]}


def failed(gate):
    return [check.check for check in gate.failed]


def copies(verdict):
    return [warning.agent for warning in verdict.warnings if warning.code == "duplicate_response"]


# Replies with a value, and whether each gives it plainly. That is known here from how the reply is written.
REPLIES = [
    (lambda value: f"The answer is {value}.", True),
    (lambda value: {"answer": value}, True),
    (lambda value: chat(f"**{value}**"), True),
    (lambda value: f"I went back and forth before ({value}) came to mind for no reason at all", False),
    (lambda value: chat(f"The answer is {value}. On the other", reason="length"), False),
]
KINDS = [
    ({"answer_kind": "number"}, ["6", "7"]),
    ({"answer_kind": "choice"}, ["B", "C"]),
    ({"answer_options": ["refund", "replace"]}, ["refund", "replace"]),
]


def test_no_session_without_a_certificate_stops_unless_a_vote_for_its_leader_was_plainly_given():
    chance, stops, held_back = random.Random(0), 0, 0
    for _ in range(400):
        settings, values = chance.choice(KINDS)
        names = list("abcde")[: chance.randint(2, 5)]
        protocol = chance.choice([{"protocol": "debate"}, {"protocol": "dylan"}, PANEL | {"agents": names}])
        tracker = Tracker(**settings, **protocol, min_support=chance.choice([None, 0.5, 0.7]))
        weights, said, verdict = [chance.random() ** 4 for _ in REPLIES], {}, None
        while not (verdict and verdict.done):
            replies = {}
            for name in tracker.ask or names:
                (write, is_plain), value = chance.choices(REPLIES, weights)[0], chance.choices(values, [4, 1])[0]
                replies[name], said[name] = write(value), (value, is_plain)
            verdict = tracker.add_round(replies)
            held_back += failed(verdict.gate) == ["guessed"]
        if verdict.action == "stop":
            stops += 1
            assert (verdict.answer, True) in said.values()
    assert min(stops, held_back) > 50


def test_guesses_cost_a_round_and_the_message_says_how_to_declare_answers():
    tracker = Tracker(answer_kind="number")
    first = tracker.add_round([GUESS] * 3)
    assert (first.action, first.votes, failed(first.gate)) == ("continue", {"6": 3}, ["guessed"])
    assert "answer_options" in first.message
    assert tracker.add_round([GUESS, GUESS, PLAIN]).action == "stop"


@pytest.mark.parametrize(("last", "action"), [(PLAIN, "stop"), (GUESS, "escalate")])
def test_a_panel_that_has_only_guessed_asks_its_other_members(last, action):
    tracker = Tracker(answer_kind="number", min_support=0.5, **PANEL)
    assert tracker.add_round({"a": GUESS, "b": GUESS}).ask == ("c",)
    assert tracker.add_round({"c": last}).action == action


def test_only_a_certificate_that_covers_the_session_lifts_the_check(plain):
    guesses = [{"answer": "A", "found_by": "guess", "entropy": 0.2}] * 3
    assert failed(Tracker(profile=calibrated(), max_rounds=2).add_round(guesses).gate) == ["guessed"]
    with Client(plain.url, timeout=60, on_unavailable="raise") as client:
        client.put_profile("certified", calibrated())
        session, bare = client.session(profile="certified"), client.session()
        assert (session.add_round(guesses).action, bare.add_round(guesses).action) == ("stop", "continue")
        assert session.gate().passed
        assert failed(session.gate(min_probability=0.01)) == failed(bare.gate()) == ["guessed"]


def test_a_long_reply_with_no_cue_stays_with_the_caller_and_is_never_stored(plain):
    letter = "Ann Lee of 12 Mill Road wrote to us about her account last week. " * 5
    sent = []

    class Recording(httpx.HTTPTransport):
        def handle_request(self, request):
            sent.append(request.read())
            return super().handle_request(request)

    with Client(plain.url, timeout=60, transport=Recording(), on_unavailable="raise") as client:
        assert client.session().add_round([letter] * 3).votes == {}
        assert sent and not any(b"Ann Lee" in body for body in sent)
        client.post_round(id := new_id(), {"round": 1, "agents": [{"text": letter}] * 3})
    assert "Ann Lee" not in plain.http.get(f"/v1/sessions/{id}").raise_for_status().text


def test_a_response_that_a_cache_returned_three_times_is_one_vote():
    verdict = Tracker().add_round([chat(PLAIN, "same")] * 3)
    assert (verdict.action, verdict.votes, copies(verdict)) == ("continue", {"6": 1}, ["1", "2"])


@pytest.mark.parametrize(
    "replies",
    [
        [chat(PLAIN, "one"), chat(PLAIN, "two")],
        [chat(PLAIN), chat(PLAIN)],
        [chat(PLAIN, "same"), chat("6", "same")],
        [chat(PLAIN, "same") | {"choices": chat(PLAIN)["choices"] * 2}],
    ],
    ids=["other ids", "no ids", "other content", "choices of one response"],
)
def test_equal_answers_are_no_copies(replies):
    assert Tracker().add_round(replies).votes == {"6": 2}


def test_a_copy_in_a_later_step_of_a_panel_abstains():
    tracker = Tracker(min_support=0.5, **PANEL)
    tracker.add_round({"a": chat(PLAIN, "same"), "b": "7"})
    verdict = tracker.add_round({"c": chat(PLAIN, "same")})
    assert (verdict.action, verdict.votes, copies(verdict)) == ("escalate", {"6": 1, "7": 1}, ["c"])


@pytest.mark.parametrize("reduce", [True, False])
def test_copies_that_post_alone_abstain_and_can_be_retried(plain, reduce):
    with Client(plain.url, timeout=60, reduce=reduce, on_unavailable="raise") as client:
        session = client.session(team_size=2)
        for name in "abb":
            verdict = session.add_agent(name, chat(PLAIN, "same"), round=1)
        assert (verdict.votes, copies(verdict)) == ({"6": 1}, ["b"])
