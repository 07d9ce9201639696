import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from saucepan.store import open_store
from tests.harness.service import Service, new_id, votes


def read(service, cursor=None, **query):
    query |= {"cursor": cursor} if cursor else {}
    return service.http.get("/v1/events", params=query).raise_for_status().json()


def end_of(service):
    return read(service, limit=1000)["next"]


def test_a_sessions_events_come_in_order_with_their_data(service):
    cursor, id = end_of(service), service.debate("AAB", "AAA", "AAA", "AAA", metadata={"ticket": 7})
    outcome = service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": "B", "by": "qa"}).json()["outcome"]
    session = service.http.delete(f"/v1/sessions/{id}/outcome").json()
    events = read(service, cursor)["events"]
    assert [event["type"] for event in events] == ["session.decided", "session.labelled", "session.labelled"]
    assert {(event["session"], event["profile"]) for event in events} == {(id, "default")}
    assert events[0]["data"] == session["rounds"][session["decision"]["round"] - 1] | {"metadata": {"ticket": 7}}
    assert outcome.items() <= events[1]["data"].items() and events[2]["data"] is None


def test_a_retry_adds_no_event(service):
    cursor, id = end_of(service), service.debate("AAA")
    service.debate("AAA", id=id)
    for _ in range(2):
        service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": "A"}).raise_for_status()
    assert len(read(service, cursor)["events"]) == 2


def test_pages_resume_with_nothing_missed_or_repeated(service):
    cursor, ids, seen = end_of(service), [service.debate("AAA") for _ in range(23)], []
    while (page := read(service, cursor, limit=4))["events"]:
        seen += [event["session"] for event in page["events"]]
        cursor = page["next"]
    assert sorted(seen) == sorted(ids) and read(service, page["next"])["events"] == []


def test_deleting_a_session_takes_its_text_out_of_the_feed_even_if_its_id_is_used_again(service):
    cursor, id = end_of(service), service.debate(["private"] * 3, metadata={"private": 1})
    service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": "private", "note": "private"}).raise_for_status()
    service.http.delete(f"/v1/sessions/{id}").raise_for_status()
    service.debate("ABC", id=id)
    events = read(service, cursor)["events"]
    assert [event["type"] for event in events] == ["session.decided", "session.labelled", "session.deleted"]
    assert "private" not in str(events)
    assert events[0]["data"] == {"session": id, "round": 1, "action": "stop", "redacted": True}


def test_a_wait_ends_with_the_first_event_or_with_none(service):
    cursor = end_of(service)
    assert read(service, cursor, wait=0.2)["events"] == []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(read, service, cursor, wait=59)
        service.debate("ABC")
        service.post(id := new_id(), 1, votes(*"AAA"))
        assert [event["session"] for event in waiting.result(12)["events"]] == [id]


def test_a_cursor_whose_events_are_gone_is_a_410_and_a_made_up_one_a_422(service, store_url):
    async def trim():
        store = open_store(store_url)
        await store.trim_events(datetime.now(UTC) + timedelta(seconds=1))
        await store.close()

    cursor = end_of(service)
    service.debate("AAA")
    asyncio.run(trim())
    assert [service.http.get("/v1/events", params={"cursor": each}).status_code for each in (cursor, "x")] == [410, 422]


@pytest.mark.slow
def test_with_the_feed_off_no_event_is_stored(service, store_url, tmp_path):
    cursor = end_of(service)
    with Service(tmp_path, store_url, "--no-feed") as without:
        without.debate("AAA")
        assert without.http.get("/v1/events").json()["code"] == "feed_off"
    assert read(service, cursor)["events"] == []
