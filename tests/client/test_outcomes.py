import enum

import pytest
from pydantic import BaseModel, Field

from saucepan import (
    PreconditionFailed,
    Tracker,
)
from tests.harness.clients import ROUNDS


def test_an_outcome_has_a_source_and_can_be_withdrawn(plain, connect):
    session = connect(plain.url).session()
    session.add_round(ROUNDS[2])
    outcome = session.set_outcome("B", by="reviewer-3", note="checked twice").outcome
    assert (outcome.gold, outcome.source, outcome.by, outcome.note) == ("B", "person", "reviewer-3", "checked twice")
    assert session.set_outcome("C", source="model", by="large").outcome == outcome
    withdrawn = session.withdraw_outcome()
    assert withdrawn.outcome is None and [each.source for each in withdrawn.outcomes] == ["person", "model"]


def test_a_write_on_a_stale_reading_is_refused(plain, connect):
    client = connect(plain.url)
    mine, theirs = client.session(id := plain.debate("AAB")), client.session(id)
    mine.get()
    theirs.set_outcome("A")
    with pytest.raises(PreconditionFailed):
        mine.set_outcome("B", if_match=mine.etag)
    with pytest.raises(PreconditionFailed):
        mine.withdraw_outcome(if_match=mine.etag)
    assert mine.get().outcome.gold == "A"
    assert mine.set_outcome("B", if_match=mine.etag).outcome.gold == "B"
    assert mine.withdraw_outcome(if_match=mine.etag).outcome is None


def test_a_model_as_the_answer_the_gold_and_the_gates_answer_is_one_vote(client):
    class Decision(BaseModel):
        refund_amount: float = Field(alias="refundAmount")
        approve: bool

    decision, session = Decision(refundAmount=12.5, approve=True), client.session(answer_kind="json")
    verdict = session.add_round([decision, decision, '{"approve": true, "refundAmount": 12.50}'])
    assert verdict.votes == {verdict.answer: 3} and session.gate(answer=decision).passed
    assert not session.gate(answer={"approve": False, "refundAmount": 12.5}).passed
    assert session.set_outcome(decision).outcome.gold == verdict.answer


@pytest.mark.parametrize("kind", ["auto", "choice", "json"])
@pytest.mark.parametrize("mixin", [None, str])
def test_an_enums_member_is_its_value_to_the_gate_as_it_is_in_a_round(client, kind, mixin):
    grade = enum.Enum("Grade", {"GOOD": "A", "FAIR": "B"}, type=mixin)
    for session in (client.session(answer_kind=kind), Tracker(answer_kind=kind)):
        assert session.add_round([{"answer": grade.FAIR, "entropy": 0.1}] * 3).action == "stop"
        assert session.gate(answer=grade.FAIR).passed and not session.gate(answer=grade.GOOD).passed
