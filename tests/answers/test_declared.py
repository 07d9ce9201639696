"""The settings that declare answers: JSON, options and patterns."""

import json

import pytest

from saucepan import Tracker
from saucepan.answers import find
from saucepan.core.limits import MAX_JSON_ANSWER_CHARS, MAX_JSON_ANSWER_DEPTH
from saucepan.core.settings import ReadingOptions
from saucepan.providers.tool_calls import ToolCall
from tests.harness.agreement import given
from tests.harness.service import new_id

JSON = ReadingOptions("json")


def shown(options, *calls, text="", cut_off=False):
    found = find(text, options, tool_calls=[ToolCall(*call) for call in calls], cut_off=cut_off)
    return found and found.shown


def test_the_answer_is_canonical_json_of_the_counted_fields():
    text = '{"why": "Cracked.", "verdict": "Refund", "order": {"id": 7, "amount": 20.50}}'
    verdict = Tracker(answer_kind="json", answer_fields=["verdict", "order.amount"]).add_round([text])
    assert (verdict.answer, verdict.answer_text) == ('{"order":{"amount":20.5},"verdict":"Refund"}', text)


@pytest.mark.parametrize("answer_fields", [None, ["verdict", "order.amount"]])
def test_fields_has_the_share_of_the_team_with_the_leaders_value(answer_fields):
    values = [
        {"verdict": verdict, "order": {"amount": n}} for verdict, n in [("refund", 20), ("Refund", 20), ("refund", 25)]
    ]
    verdict = Tracker(answer_kind="json", answer_fields=answer_fields).add_round([*given(*values), "broken {"])
    assert verdict.fields == {"verdict": 0.75, "order.amount": 0.5}


def test_a_path_picks_one_member_of_a_list_by_its_number():
    agents = given({"top": ["a", "b"]}, {"top": ["a", "c"]}, {"top": ["b", "a"]})
    assert list(Tracker(answer_kind="json", answer_fields=["top.0"]).add_round(agents).votes.values()) == [2, 1]


def test_parallel_calls_count_in_any_order_and_their_fields_are_their_arguments():
    calls = [{"name": "pay", "arguments": {"amount": 1}}, {"name": "mail", "arguments": {"to": "x"}}]
    verdict = Tracker(answer_kind="json").add_round(given(calls, calls[::-1], calls[:1]))
    assert json.loads(verdict.answer) == [calls[0], calls[1]]
    assert (list(verdict.votes.values()), verdict.fields) == ([2, 1], {"to": 2 / 3, "amount": 2 / 3})


def test_a_call_whose_arguments_were_cut_off_abstains():
    assert shown(JSON, ("pay", "")) == '[{"arguments":{},"name":"pay"}]'
    assert shown(JSON, ("pay", ""), cut_off=True) is None
    assert shown(JSON, ("pay", "{}"), ("pay", '{"amount": 2')) is None


def test_a_call_alone_is_an_answer_under_auto_and_can_name_an_option():
    assert shown(ReadingOptions(), ("pay", '{"amount": 2}')) == '[{"arguments":{"amount":2},"name":"pay"}]'
    assert shown(ReadingOptions(), ("final_answer", '{"answer": "I don\'t know"}')) is None
    assert shown(ReadingOptions(answer_options=("refund", "deny")), ("deny", "{}"), text="No refund.") == "deny"


def test_under_json_one_counted_value_must_be_a_declared_option():
    tracker = Tracker(answer_kind="json", answer_options=["refund", "deny"])
    assert tracker.add_round(given({"verdict": "deny"}, {"verdict": "escalate"})).votes == {'{"verdict":"deny"}': 1}


def test_json_is_kept_whole_up_to_its_limits_and_abstains_past_them():
    longest = json.dumps("x" * (MAX_JSON_ANSWER_CHARS - 2))
    deepest = "[" * MAX_JSON_ANSWER_DEPTH + "1" + "]" * MAX_JSON_ANSWER_DEPTH
    assert [shown(JSON, text=text) for text in (longest, deepest)] == [longest, deepest]
    assert [shown(JSON, text=text) for text in (f"[{longest}]", f"[{deepest}]", "[" * 100_000)] == [None] * 3
    assert shown(ReadingOptions("json", answer_fields=("a",)), text=f'{{"a": 1, "why": {longest}}}') == '{"a":1}'


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"answer_pattern": "(a"}, "not a regular expression"),
        ({"answer_pattern": r"(?<=x)(a)"}, "lookarounds"),
        ({"answer_pattern": "a"}, "has 0 groups"),
        ({"answer_pattern": "(a)(b)"}, "has 2 groups"),
        ({"answer_pattern": r"(\pL{900})"}, "too large"),
        ({"answer_options": ["Yes", "yes."]}, "the same answer"),
        ({"answer_options": ["a", " "]}, "blank"),
        ({"answer_fields": ["verdict"]}, "needs answer_kind json"),
        ({"answer_fields": ["a..b"], "answer_kind": "json"}, "not a dotted path"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(plain, settings, message):
    response = plain.http.post(
        f"/v1/sessions/{new_id()}/rounds", json={"round": 1, "settings": settings, "agents": given("a")}
    )
    assert (response.status_code, response.json()["pointer"]) == (422, f"/settings/{next(iter(settings))}")
    assert message in response.json()["detail"]
    assert plain.http.put(f"/v1/profiles/{new_id()}", json=settings).status_code == 422


def test_a_pattern_that_backtracks_elsewhere_gives_a_result():
    assert Tracker(answer_pattern="(a+)+b").add_round(["a" * 50_000 + "!", "aab"]).votes == {"aa": 1}


def test_gold_may_be_a_phrase_that_no_agent_can_vote_for(plain):
    plain.post(id := new_id(), 1, given("Paris"))
    response = plain.http.put(f"/v1/sessions/{id}/outcome", json={"gold": "unanswerable"})
    assert response.json()["outcome"]["gold"] == "unanswerable"
