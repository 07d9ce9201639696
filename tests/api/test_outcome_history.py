from tests.harness.service import new_id


def put(service, id, etag=None, **outcome):
    return service.http.put(f"/v1/sessions/{id}/outcome", json=outcome, headers={"If-Match": etag} if etag else None)


def test_a_models_outcome_never_replaces_a_persons_and_is_not_counted(service):
    id, counted = service.debate("AAA"), service.metric("saucepan_outcomes_total")
    assert put(service, id, gold="B", source="model", by="large").json()["outcome"]["by"] == "large"
    assert service.metric("saucepan_outcomes_total") == counted
    put(service, id, gold="A", note="checked")
    session = put(service, id, gold="C", source="model").json()
    assert [session["outcome"][name] for name in ("gold", "source", "note")] == ["A", "person", "checked"]
    assert [outcome["gold"] for outcome in session["outcomes"]] == ["B", "A", "C"]
    put(service, id, gold="D")
    assert service.metric("saucepan_outcomes_total") == counted + 1


def test_the_history_keeps_the_last_twenty(service):
    id = service.debate("111")
    sessions = [put(service, id, gold=number).json() for number in range(1, 24)]
    assert [outcome["gold"] for outcome in sessions[-1]["outcomes"]] == [str(number) for number in range(4, 24)]


def test_a_stale_write_is_a_412_but_its_own_retry_is_not(service):
    url = f"/v1/sessions/{(id := service.debate('AAA'))}"
    stale = service.http.get(url).headers["ETag"]
    fresh = put(service, id, stale, gold="A").headers["ETag"]
    assert fresh == service.http.get(url).headers["ETag"] != stale
    assert put(service, id, stale, gold="A").status_code == 200
    assert put(service, id, stale, gold="B").json()["code"] == "precondition_failed"
    assert service.http.delete(f"{url}/outcome", headers={"If-Match": stale}).status_code == 412
    assert service.http.get(url).json()["outcome"]["gold"] == "A"
    assert put(service, id, f'"other", W/{fresh}', gold="B").status_code == 200
    assert put(service, id, "*", gold="C").status_code == 200


def test_a_withdrawn_outcome_stays_in_the_history_and_the_session_is_unlabelled_again(service):
    id = service.debate("AAA")
    put(service, id, gold="B")
    first, again = (service.http.delete(f"/v1/sessions/{id}/outcome").json() for _ in range(2))
    assert first == again and first["outcome"] is None and first["outcomes"][0]["withdrawn_at"]
    assert service.http.get("/v1/sessions", params={"labelled": False, "id_prefix": id}).json()["sessions"] == [first]
    assert service.http.delete(f"/v1/sessions/{new_id()}/outcome").status_code == 404


def test_an_unknown_query_parameter_withdraws_nothing(service):
    put(service, id := service.debate("AAA"), gold="B")
    assert service.http.delete(f"/v1/sessions/{id}/outcome?dry_run=true").json()["pointer"] == "/dry_run"
    assert service.http.get(f"/v1/sessions/{id}").json()["outcome"]["gold"] == "B"


def test_a_session_says_whether_its_label_would_count_and_the_list_filters_by_that(service):
    service.http.put(f"/v1/profiles/{(profile := new_id())}", json={"audit_rate": 1, "max_rounds": 2})
    ids = {
        None: service.debate("AAA", "AAA", profile=profile),
        "unfinished": service.debate("AAA", profile=profile),
        "not_audited": service.debate("AAA", profile=profile, audit_rate=0),
    }
    for counts in (True, False):
        listed = service.http.get("/v1/sessions", params={"profile": profile, "label_counts": counts}).json()
        found = {each["label_reason"]: each["session"] for each in listed["sessions"] if each["label_counts"] == counts}
        assert found == {reason: id for reason, id in ids.items() if (reason is None) == counts}


def test_a_long_gold_answer_is_stored_whole_and_is_still_right_in_the_export(service):
    long = "clause after clause, " * 100
    id = service.debate([f"{long}May", f"{long}May", f"{long}June"], answer_kind="text")
    view = service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": f"{long}May"}).json()
    assert view["outcome"]["gold"] == f"{long}May"
    line = service.http.get("/v1/export", params={"id_prefix": id}).json()
    assert [agent["answer"] for agent in line["rounds"][0]["agents"]] == [line["gold"], line["gold"], f"{long}June"]

    refused = service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": ["x" * 40_000, "y" * 40_000]})
    assert refused.status_code == 422 and "the limit is 65,536" in refused.json()["detail"]


def test_a_gold_answer_is_kept_as_it_was_sent_beside_its_reading(service):
    id = service.debate(["1250.5", "7"], answer_kind="number")
    sent = {"gold": "1,250.50", "also_right": [7]}
    outcome = service.http.put(f"/v1/sessions/{id}/outcome", json=sent).json()["outcome"]
    assert (outcome["gold"], outcome["also_right"], outcome["as_given"]) == ("1250.5", ["7"], ["1,250.50", "7"])
