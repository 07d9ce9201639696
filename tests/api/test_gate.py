from tests.harness.service import new_id, votes


def failed_checks(service, id, **query):
    gate = service.http.get(f"/v1/sessions/{id}/gate", params=query).json()
    assert gate["passed"] == (not gate["failed"])
    return [tuple(check.values()) for check in gate["failed"]]


def test_the_gate_fails_until_min_rounds_are_run_or_a_round_is_final(plain):
    id = plain.debate("AAA", min_rounds=2)
    assert failed_checks(plain, id) == failed_checks(plain, id, min_support="null") == [("min_rounds", 1, 2)]
    assert plain.post(id, 2, votes(*"AAA")).json()["action"] == "stop"
    assert failed_checks(plain, id) == []
    assert plain.post(id := new_id(), 1, votes(*"AAA"), final=True, settings={"min_rounds": 2}).json()["done"]
    assert failed_checks(plain, id) == []


def test_the_gate_fails_while_a_round_is_open(plain):
    id = plain.debate("AA")
    for name, failed in (("a", [("open_round", 2, None)]), ("b", [])):
        plain.http.put(f"/v1/sessions/{id}/rounds/2/agents/{name}", json={"answer": "A", "expected": 2})
        assert failed_checks(plain, id) == failed


def test_the_gate_fails_while_the_answer_is_labelled_wrong(plain):
    id, wrong = plain.debate("AAA"), [("labelled_wrong", "A", None)]
    for outcome, failed in [
        ({"gold": "A"}, []),
        ({"gold": "B"}, wrong),
        ({"answer": "B", "correct": False}, []),
        ({"answer": "B", "correct": True}, wrong),
        ({"answer": "A", "correct": False}, wrong),
    ]:
        plain.http.put(f"/v1/sessions/{id}/outcome", json=outcome).raise_for_status()
        assert failed_checks(plain, id) == failed, outcome
    plain.http.delete(f"/v1/sessions/{id}/outcome")
    assert failed_checks(plain, id) == []
