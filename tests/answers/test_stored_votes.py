"""Sessions whose first round was read by earlier rules, which are played here by answers with made-up keys."""

from datetime import UTC, datetime

import msgspec
import pytest
from msgspec.structs import replace

from saucepan import Conflict, steps
from saucepan.core.open_rounds import pending_agent
from saucepan.core.records import Agent, Answer, ParsedRound
from saucepan.core.session import new_session
from saucepan.core.settings import Settings
from saucepan.core.views import verdict
from saucepan.core.warnings import RoundWarning
from saucepan.inputs.debates import read_debate
from saucepan.inputs.python_objects import agent_inputs
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import DebateInput, UnparsedOutcome
from saucepan.service.export import log_line

NOW = datetime.now(UTC)


def stored(*shown, keys=None, found_by=None):
    keys = keys or [each and f"old {each}" for each in shown]
    agents = tuple(Agent(str(n), key, found_by=found_by) for n, key in enumerate(keys))
    answers = {key: Answer(key, each, each) for key, each in zip(keys, shown, strict=True) if key}
    warnings = tuple(RoundWarning("no_answer", agent.name, "auto") for agent in agents if not agent.answer)
    parsed = ParsedRound(agents, tuple(answers.values()), warnings)
    session = steps.apply_round(new_session("s", Settings(), None, NOW), 1, parsed, final=False, now=NOW).session
    return replace(session, rules=2)


def post(session, number, *texts):
    parsed = read_round(agent_inputs(texts), session.reading)
    return steps.apply_round(session, number, parsed, final=False, now=NOW).session


def test_a_new_answer_joins_the_stored_vote_that_it_equals():
    before = stored("Paris", "Lyon", "0.5")
    after = post(post(before, 2, "paris.", "Rome", "1/2"), 3, "PARIS", "rome", "Paris")
    assert verdict(after, 1) == verdict(before)
    assert verdict(after, 2).votes == {"Paris": 1, "Rome": 1, "0.5": 1}
    assert verdict(after, 3).votes == {"Paris": 2, "Rome": 1} and len(after.votes) == 4


def test_a_stored_key_that_now_means_another_answer_is_not_joined():
    session = post(stored("Lyon", "Rome", keys=["paris", "rome"]), 2, "Paris", "Lyon")
    assert verdict(session).votes == {"Paris": 1, "Lyon": 1}


def test_a_gold_answer_finds_the_stored_vote():
    labelled = steps.apply_outcome(stored("Paris", "Paris"), UnparsedOutcome("paris", True, True), now=NOW)
    assert labelled.session.is_right(1)


def test_a_retry_is_recognised_though_it_is_read_otherwise_now():
    session = stored("5", "1250.5", None)
    replies = "The answer is 5 mg.", "Of $1,250.50, the answer is none.", "The answer is B."
    assert post(session, 1, *replies) is session
    carried_on = post(session, 2, "7", "7", "7")
    assert post(carried_on, 1, *replies) is carried_on


@pytest.mark.parametrize("other", ["The answer is 6.", "The answer is -5.", "5.5", "Not 5. The answer is 6."])
def test_another_round_under_a_stored_number_is_a_conflict(other):
    with pytest.raises(Conflict):
        post(stored("5", "5", found_by="cue"), 1, "The answer is 5.", other)


def test_a_round_that_was_added_since_must_be_repeated_exactly():
    with pytest.raises(Conflict):
        post(post(stored("5", "6"), 2, "7", "7"), 2, "7 mg", "7 g")


def test_an_agent_that_posts_alone_is_recognised_and_joins():
    def add(session, number, text):
        pending = pending_agent(read_round(agent_inputs([text]), session.reading), final=False)
        return steps.apply_agent(session, number, pending, 1, text=text, now=NOW).session

    session = stored("Paris")
    assert add(session, 1, "Paris, France") is session
    assert add(session, 2, "paris").votes == session.votes


@pytest.mark.parametrize("rounds", [1, 2])
def test_an_export_scores_with_the_stored_votes(rounds):
    session = stored("I don't know", "I don't know", "Paris")
    session = post(session, 2, "paris", "Rome", "Rome") if rounds == 2 else session
    line = msgspec.json.decode(msgspec.json.encode(log_line(session)), type=DebateInput)
    scored = steps.run_debate(read_debate(line, session.reading), session.settings, None, NOW)
    assert [verdict(scored, n + 1).votes for n in range(rounds)] == [
        verdict(session, n + 1).votes for n in range(rounds)
    ]
