"""Listing, searching and counting sessions, on every store."""

import asyncio
import random

import pytest
from msgspec.structs import replace

from saucepan import Invalid
from saucepan.core.limits import MAX_PAGE_BYTES
from saucepan.store import Query
from tests.harness.sessions import (
    empty_session,
    kept_for,
    listed_ids,
    now,
    session,
    with_open_round,
    with_outcome,
    with_round,
)

pytestmark = pytest.mark.anyio


async def save_all(store, tenant, sessions):
    for start in range(0, len(sessions), 20):
        assert all(await asyncio.gather(*(store.save(tenant, each, None) for each in sessions[start : start + 20])))


async def test_filters_follow_a_session_as_it_changes(store, tenant):
    made = [session("open"), session("stop", "AAA", profile="p:1"), session("up", "ABC", max_rounds=1)]
    made += [session("audit", "AAA", audit_rate=1), with_outcome(session("done", "ABC", max_rounds=1))]
    await save_all(store, tenant, made)
    assert await listed_ids(store, tenant) == ["done", "audit", "up", "stop", "open"]
    assert await listed_ids(store, tenant, action="stop") == ["audit", "stop"]
    assert await listed_ids(store, tenant, action="stop", profile="p:1") == ["stop"]
    assert await listed_ids(store, tenant, action="escalate", labelled=False) == ["up"]
    assert await listed_ids(store, tenant, audited=True) == ["audit"]
    assert await listed_ids(store, tenant, since=made[3].created_at) == ["done", "audit"]
    assert await listed_ids(store, tenant, review=True) == ["audit", "up"]
    await store.save(tenant, with_outcome(made[2]), await store.load(tenant, "up"))
    assert await listed_ids(store, tenant, review=True) == ["audit"]
    assert await listed_ids(store, tenant, labelled=True) == ["done", "up"]


async def test_pages_cover_every_session_once_even_at_one_instant(store, tenant):
    instant = now()
    made = [replace(session(f"q-{n}", "AAA" if n % 3 else "ABC"), created_at=instant) for n in range(150)]
    await save_all(store, tenant, made)
    assert await listed_ids(store, tenant, limit=7) == sorted((each.id for each in made), reverse=True)


async def test_a_session_is_listed_once_its_first_round_has_closed(store, tenant):
    await store.save(tenant, with_open_round(empty_session("q")), None)
    assert await listed_ids(store, tenant) == await listed_ids(store, tenant, id_prefix="q") == []
    assert await store.count(tenant, Query()) == 0
    await store.save(tenant, session("q"), await store.load(tenant, "q"))
    assert await listed_ids(store, tenant) == ["q"]


async def test_the_review_queue_has_labels_that_count_first_and_ignores_a_models_outcome(store, tenant):
    counting = {"audit_rate": 1, "max_rounds": 1}
    made = [session("counts-1", "AAA", **counting), session("escalated", "ABC", max_rounds=1)]
    made += [with_outcome(session("counts-2", "AAA", **counting), "model"), session("unfinished", audit_rate=1)]
    await save_all(store, tenant, [*made, with_outcome(session("labelled", "AAA", **counting), "rule")])
    for limit in (1, 2, 3, 10):
        assert await listed_ids(store, tenant, limit, review=True) == [
            "counts-2",
            "counts-1",
            "unfinished",
            "escalated",
        ]


async def test_a_search_finds_the_exact_id_first_and_takes_its_text_literally(store, tenant):
    await save_all(store, tenant, [session(id) for id in ("ab-1", "ab", "abc", "aB", "a_", "b", "ab.", "ab:z")])
    assert await listed_ids(store, tenant, 2, id_prefix="ab") == ["ab", "ab-1", "ab.", "ab:z", "abc"]
    assert await listed_ids(store, tenant, id_prefix="a_") == ["a_"]
    for text in ("a%", "a*", "ab ", "ab\n", "é", "~", "a" * 200):
        assert await listed_ids(store, tenant, id_prefix=text) == []
        assert await store.count(tenant, Query(id_prefix=text)) == await store.count(tenant, Query(profile=text)) == 0


async def test_a_page_ends_at_its_byte_limit_and_the_next_carries_on(store, tenant):
    await save_all(store, tenant, [session(f"q-{n}") for n in range(5)])
    sizes = {"q-4": MAX_PAGE_BYTES // 3, "q-3": MAX_PAGE_BYTES // 3, "q-2": 2 * MAX_PAGE_BYTES, "q-1": 1, "q-0": 1}
    pages, cursor = [], None
    while cursor or not pages:
        page = await store.page(tenant, Query(), cursor, 100, lambda each: sizes[each.id])
        pages, cursor = [*pages, [each.id for each in page.sessions]], page.next
    assert pages == [["q-4", "q-3"], ["q-2"], ["q-1", "q-0"]]


async def test_expired_sessions_are_not_counted(store, tenant):
    await save_all(store, tenant, [session("kept"), *(session(f"q-{n}", retention=kept_for(0.1)) for n in range(20))])
    await asyncio.sleep(0.15)
    assert (await store.count(tenant, Query(id_prefix="q")), await store.count(tenant, Query())) == (0, 1)


async def test_counts_follow_changes_deletes_and_an_id_that_is_used_again(store, tenant):
    async def counts():
        queries = (Query(), Query(action="stop"), Query(profile="other"))
        return [await store.count(tenant, query) for query in queries]

    await save_all(
        store, tenant, [first := session("q"), session("deleted"), session("brief", retention=kept_for(0.1))]
    )
    await store.save(tenant, with_round(first, "AAA"), await store.load(tenant, "q"))
    await store.delete(tenant, await store.load(tenant, "deleted"))
    await asyncio.sleep(0.1)
    assert await counts() == [1, 1, 0]
    await store.save(tenant, session("brief", profile="other"), None)
    assert await counts() == [2, 1, 1]


def random_session(number, chance):
    settings = {"profile": chance.choice(["p", "p:1", "pp"]), "profile_version": chance.choice([1, 2, 11])}
    made = empty_session(f"q{number}", audit_rate=chance.choice([0, 1]), max_rounds=chance.randint(1, 3), **settings)
    made = with_round(made, chance.choice(["AAA", "AAB", "ABC"]))
    return with_outcome(made, chance.choice(["person", "model"])) if chance.random() < 0.4 else made


def matches(each, query):
    counts = each.audited and len(each.rounds) == each.settings.max_rounds
    facts = {
        "action": each.decided_action,
        "profile": each.settings.profile,
        "profile_version": each.settings.profile_version,
        "labelled": each.outcome is not None,
        "audited": each.audited,
        "label_counts": counts,
        "review": (each.audited or each.decided_action == "escalate")
        and (each.outcome is None or each.outcome.source == "model"),
    }
    return (
        all(query[name] == facts[name] for name in facts.keys() & query.keys())
        and each.id.startswith(query.get("id_prefix", ""))
        and each.created_at >= query.get("since", each.created_at)
    )


async def test_any_query_lists_and_counts_what_a_scan_would(store, tenant):
    chance = random.Random(0)
    made = [random_session(number, chance) for number in range(120)]
    await save_all(store, tenant, made)
    filters = [{"action": each} for each in ("continue", "stop", "escalate")]
    filters += [{name: value} for name in ("labelled", "audited", "label_counts") for value in (True, False)]
    filters += [{"profile": "p"}, {"profile": "p", "profile_version": 1}, {"review": True}, {"id_prefix": "q1"}]
    filters += [{"since": made[70].created_at}]
    for query in [*filters, *(chance.choice(filters) | chance.choice(filters) for _ in range(25))]:
        expected = [each for each in reversed(made) if matches(each, query)]
        if "id_prefix" in query:
            expected.sort(key=lambda each: each.id)
        elif "review" in query:
            expected.sort(key=lambda each: not matches(each, {"label_counts": True}))
        assert await listed_ids(store, tenant, 25, **query) == [each.id for each in expected], query
        assert await store.count(tenant, Query(**query)) == len(expected), query


def test_a_version_needs_a_profile():
    with pytest.raises(Invalid, match="needs a profile"):
        Query(profile_version=1)
