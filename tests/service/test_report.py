"""The report, through the real service. Its expected figures are counted from the export and the sessions' views."""

import contextlib
import csv
import io
import json
import random
import sqlite3
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from redis import Redis

from saucepan import AsyncClient, Client
from saucepan.core.limits import MAX_SEGMENTS
from tests.harness.processes import saucepan, wait_for
from tests.harness.service import Service, new_id, votes

COUNTS = ("sessions", "accepted", "escalated", "checked", "wrong", "calls", "calls_saved")


def new_profile(service, **settings):
    name = new_id()
    service.http.put(f"/v1/profiles/{name}", json=settings).raise_for_status()
    return name


def report(service, profile, **query):
    return service.http.get(f"/v1/profiles/{profile}/report", params=query).raise_for_status().json()


def counts(figures):
    return {name: figures[name] for name in COUNTS if figures[name]}


def label(service, id, gold, **fields):
    service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": gold, **fields}).raise_for_status()


def priced(answers, cost=0.01):
    return [agent | {"cost": cost} for agent in votes(*answers)]


def test_a_debate_that_stops_early_saves_its_other_rounds(service):
    profile = new_profile(service, max_rounds=3)
    for _ in range(2):  # The second is a retry.
        service.post("early-" + profile, 1, priced("AAA"), settings={"profile": profile}).raise_for_status()
    found = report(service, profile)
    assert counts(found) == {"sessions": 1, "accepted": 1, "calls": 3, "calls_saved": 6}
    assert (found["cost"], found["cost_saved"]) == (pytest.approx(0.03), pytest.approx(0.06))


def test_calls_that_are_made_after_the_verdict_are_no_saving(service):
    profile = new_profile(service, max_rounds=3)
    service.debate("AAA", "AAA", "AAA", profile=profile)
    service.debate("ABC", profile=profile)
    assert counts(report(service, profile)) == {"sessions": 2, "accepted": 1, "calls": 12}


def test_a_panel_saves_the_members_that_it_did_not_ask(service):
    profile = new_profile(service, protocol="panel", agents=list("abcde"), min_support=0.6)
    agents = [agent | {"agent": name} for name, agent in zip("abc", priced("AAA"), strict=True)]
    assert service.post(new_id(), 1, agents, settings={"profile": profile}).json()["action"] == "stop"
    found = report(service, profile)
    assert counts(found) == {"sessions": 1, "accepted": 1, "calls": 3, "calls_saved": 2}
    assert found["cost_saved"] == pytest.approx(0.02)


def test_an_unknown_cost_is_null_and_not_zero(service):
    profile = new_profile(service, max_rounds=3)
    service.post(new_id(), 1, priced("AAA"), settings={"profile": profile, "segment": "priced"})
    service.debate("AAA", profile=profile)
    found = report(service, profile)
    assert (found["cost"], found["cost_saved"], found["unpriced_calls"]) == (None, None, 3)
    assert found["known_cost"] == report(service, profile, segment="priced")["cost"] == pytest.approx(0.03)


def test_the_error_follows_late_corrected_and_withdrawn_labels_of_audits_alone(service):
    profile = new_profile(service, max_rounds=1, audit_rate=1)
    audited, other = service.debate("AAA", profile=profile), service.debate("AAA", profile=profile, audit_rate=0)

    def checked_and_wrong():
        found = report(service, profile)
        return found["checked"], found["wrong"]

    label(service, other, "B")
    label(service, audited, "B", source="model")
    assert checked_and_wrong() == (0, 0)
    label(service, audited, "B")
    assert checked_and_wrong() == (1, 1)
    label(service, audited, "A", source="rule")
    assert checked_and_wrong() == (1, 0)
    low, high = report(service, profile)["error"]
    assert low == 0 and 0.9 < high < 1
    service.http.delete(f"/v1/sessions/{audited}/outcome").raise_for_status()
    assert checked_and_wrong() == (0, 0)


def test_the_figures_outlive_deleted_and_expired_sessions(service):
    profile = new_profile(service, retention={"days": 1 / 86400})
    deleted, expired = service.debate("AAA", profile=profile), service.debate("AAA", profile=profile)
    before = report(service, profile)
    service.http.delete(f"/v1/sessions/{deleted}")
    wait_for(lambda: service.http.get(f"/v1/sessions/{expired}").status_code == 404, "the session to expire")
    assert before["sessions"] == 2 and report(service, profile) == before


def test_segments_past_the_limit_are_counted_together(plain):
    profile = new_profile(plain)
    for number in (*range(MAX_SEGMENTS + 2), 0):
        plain.debate("AAA", profile=profile, segment=f"customer {number}")
    found = report(plain, profile)
    assert len(found["segments"]) == MAX_SEGMENTS and str(MAX_SEGMENTS) in found["message"]
    assert (found["segments"][0]["segment"], found["segments"][0]["sessions"]) == ("customer 0", 2)
    assert (found["sessions"], found["other_segments"]["sessions"]) == (MAX_SEGMENTS + 3, 2)


def test_a_segment_is_not_confused_with_the_rows_for_no_segment_and_for_others(service):
    profile, names = new_profile(service), [None, "none", "other", "=none", "a b\n{c}"]
    for name in names:
        service.debate("AAA", profile=profile, segment=name)
    found = report(service, profile)
    assert {each["segment"] for each in found["segments"]} == set(names) and found["other_segments"] is None


def test_time_before_counting_began_has_no_figures(service):
    profile, today = new_profile(service), datetime.now(UTC).date()
    service.debate("AAA", profile=profile)
    week = report(service, profile)
    assert (week["since"], week["until"]) == (str(today - timedelta(6)), str(today))
    assert week["days"][-1]["sessions"] == 1 and len(week["days"]) < 7 and "no figures" in week["message"]
    earlier = report(service, profile, until=today - timedelta(2))
    assert {earlier[name] for name in (*COUNTS, "cost", "error")} == {None}
    assert earlier["days"] == [] and "no figures" in earlier["message"]
    assert report(service, profile, since="0001-01-01", until="9999-12-31")["sessions"] == 1


@pytest.mark.parametrize(
    "query", ["since=yesterday", "since=2026-02-02&until=2026-02-01", "until=0001-01-01T00:00%2B09:00", "day=1"]
)
def test_a_bad_period_is_refused_by_name(plain, query):
    reply = plain.http.get(f"/v1/profiles/default/report?{query}")
    assert reply.status_code == 422 and query.partition("=")[0] in reply.json()["detail"]


def test_an_unknown_profile_has_no_report(plain):
    assert plain.http.get("/v1/profiles/misspelt/report").status_code == 404


@pytest.mark.anyio
async def test_both_clients_return_the_report(plain):
    profile = new_profile(plain)
    plain.debate("AAA", profile=profile, segment="fr")
    plain.debate("AAA", profile=profile)
    with Client(plain.url) as client:
        found = client.report(profile, since=datetime.now(UTC) - timedelta(1), segment="fr")
    async with AsyncClient(plain.url) as client:
        assert await client.report(profile, since=found.since, segment="fr") == found
    assert (found.sessions, found.segments[0].segment, found.days[-1].accepted) == (1, "fr", 1)


def test_the_command_prints_text_json_and_csv_in_which_a_segment_stays_text(plain):
    profile = new_profile(plain, max_rounds=3)
    plain.post(new_id(), 1, priced("AAA", 0.5), settings={"profile": profile, "segment": "=1+[bold]é\x1b"})
    text, as_json, as_csv = (
        saucepan("report", profile, "--url", plain.url, *flags).stdout for flags in ([], ["--json"], ["--csv"])
    )
    assert "=1+[bold]é" in text and "\x1b" not in text and "$1.50" in text and "$3.00" in text
    assert json.loads(as_json) == report(plain, profile)
    rows = {row["scope"]: row for row in csv.DictReader(io.StringIO(as_csv.removeprefix("\ufeff")))}
    assert rows["segment"]["segment"].startswith("'=1+") and rows["total"]["calls_saved"] == "6"


def run_session(send, number):
    """Run a debate or a panel as its verdicts say, or abandon it. Return the requests that label it."""
    chance, path = random.Random(number), f"/v1/sessions/mixed-{number}"
    settings = {"profile": "mixed", "segment": chance.choice([None, "fr", "de", "legal"])}
    if is_panel := number % 3 == 0:
        settings |= {"protocol": "panel", "agents": list("abcde")}
    ask = send("POST", f"{path}/ask", {"settings": settings})["ask"] if is_panel else "abc"
    for round in range(1, 4):
        agents = [{"agent": name, **priced(chance.choice("AAAAB"), chance.random() / 50)[0]} for name in ask]
        verdict = send("POST", f"{path}/rounds", {"round": round, "agents": agents, "settings": settings})
        if verdict["action"] != "continue" or chance.random() < 0.05:
            break
        ask = verdict["ask"] or ask
    outcomes = [{"gold": "A"}, {"gold": "B", "source": "rule"}, {"gold": "B", "source": "model"}, None]
    return [(f"{path}/outcome", each) for each in chance.sample(outcomes, chance.randrange(4))]


def counted_from_export(service):
    """Return the counts and the cost of each segment."""
    found = defaultdict(Counter)
    for line in map(json.loads, service.http.get("/v1/export", params={"profile": "mixed"}).text.splitlines()):
        last = service.http.post("/v1/score", json=line).raise_for_status().json()["rounds"][-1]
        decision, agents = last["decision"] or {}, [agent for round in line["rounds"] for agent in round["agents"]]
        accepted = decision.get("action") == "stop"
        checked = accepted and line["audited"] and "gold" in line and line.get("source") != "model"
        budget = 5 if line["settings"]["protocol"] == "panel" else 9
        found[line["settings"].get("segment")].update(
            sessions=1,
            accepted=accepted,
            escalated=decision.get("action") == "escalate",
            checked=checked,
            wrong=checked and line["gold"] != decision["answer"],
            calls=len(agents),
            calls_saved=budget - len(agents) if decision and not line["audited"] else 0,
            cost=sum(agent["cost"] for agent in agents),
        )
    return found


def expire_every_session(store_url):
    if store_url.startswith("redis"):
        with Redis.from_url(store_url) as redis:
            for key in redis.scan_iter("saucepan:*:s:*", count=1000):
                redis.pexpireat(key, 1)
    else:
        with contextlib.closing(sqlite3.connect(store_url.removeprefix("sqlite:///"))) as db, db:
            db.execute("UPDATE sessions SET expires_at = 1")


@pytest.mark.slow
def test_mixed_sessions_on_two_workers_of_which_one_is_killed_add_up_to_the_export(tmp_path, store_url):
    with contextlib.ExitStack() as stack:
        first, second = (stack.enter_context(Service(tmp_path, store_url)) for _ in range(2))
        first.http.put("/v1/profiles/mixed", json={"max_rounds": 3, "audit_rate": 0.3}).raise_for_status()
        failures = []

        def send(method, path, body):
            try:
                reply = random.choice([first, second]).http.request(method, path, json=body)
            except httpx.TransportError as error:
                failures.append(error)
                reply = first.http.request(method, path, json=body)
            return reply.raise_for_status().json() if reply.content else None

        def run(number):
            if number == 1500:
                second.kill()
            return run_session(send, number)

        def send_labels(labels):
            for path, outcome in labels:
                send("PUT" if outcome else "DELETE", path, outcome)

        with ThreadPoolExecutor(8) as pool:
            labels = list(pool.map(run, range(1000)))
            late = pool.map(send_labels, labels)
            labels = list(pool.map(run, range(1000, 2000)))
            list(late), list(pool.map(send_labels, labels))
        found, expected = report(first, "mixed"), counted_from_export(first)
        expire_every_session(store_url)
        first.debate("AAA")
        assert not counted_from_export(first) and report(first, "mixed") == found

    expected["all"] = sum(expected.values(), Counter())
    assert failures and expected["all"]["sessions"] == 2000 and all(expected["all"][name] > 20 for name in COUNTS)
    for figures in (found | {"segment": "all"}, *found["segments"]):
        wanted = expected.pop(figures["segment"])
        assert counts(figures) == counts(wanted) and figures["cost"] == pytest.approx(wanted["cost"])
    assert not expected and sum(day["sessions"] for day in found["days"]) == 2000
