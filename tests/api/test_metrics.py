from tests.harness.profiles import calibrated
from tests.harness.service import new_id, votes


def test_rounds_and_savings_are_counted_once(plain):
    plain.http.put(f"/v1/profiles/{(profile := new_id())}", json={})
    for id in (new_id(),) * 2:
        plain.debate("AAA", "AAA", id=id, profile=profile)
    plain.debate("AAA", profile=profile, audit_rate=1)
    plain.post(new_id(), 1, [{"answer": "A"}] * 2, settings={"profile": profile}, final=True)
    assert plain.metric("saucepan_rounds_total", profile=profile, action="stop", reason="gate_passed") == 3
    assert plain.metric("saucepan_decisions_total", profile=profile, action="stop") == 3
    assert plain.metric("saucepan_rounds_saved_total", profile=profile) == 2
    assert plain.metric("saucepan_entropy_count", profile=profile) == 3
    assert plain.metric("saucepan_rounds_without_logprobs_total", profile=profile) == 1
    assert plain.metric("saucepan_warnings_total", code="no_logprobs") == 2


def test_an_outcome_counts_once_against_the_decisions_answer(plain):
    plain.http.put(f"/v1/profiles/{(profile := new_id())}", json=calibrated(0.95))
    turned, early, other = (plain.debate(*r, profile=profile) for r in (["AAA", "BBB"], ["AAB"], ["AAA"]))
    for _ in range(2):
        plain.http.put(f"/v1/sessions/{turned}/outcome", json={"gold": "B"})
    plain.http.put(f"/v1/sessions/{other}/outcome", json={"answer": "C", "correct": False})
    plain.http.put(f"/v1/sessions/{early}/outcome", json={"gold": "A"})
    plain.post(early, 2, votes(*"AAB"), final=True)
    counted = [("stop", "false"), ("stop", "unknown"), ("escalate", "true")]
    assert [plain.metric("saucepan_outcomes_total", profile=profile, decision=d, correct=c) for d, c in counted] == [
        1
    ] * 3
    assert plain.metric("saucepan_outcomes_total", profile=profile) == 3
    assert plain.metric("saucepan_certified_allowance_total", profile=profile) == 0.2


def test_callers_text_never_becomes_a_label(plain):
    plain.http.get("/marker")
    plain.http.request("PATCH", "/v1/sessions/marker")
    plain.post("marker", 1, [{"agent": "marker", "answer": "marker", "model": "marker"}])
    plain.post("marker-2", 1, votes("A"), settings={"profile": "marker"})
    assert "marker" not in plain.http.get("/metrics").text
