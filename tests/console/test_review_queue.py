import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from saucepan.console.review_queue import ReviewQueue
from saucepan.store import Query, open_store
from tests.console.pages import choice, expect_reviewing, save_typed, wait_until_ready
from tests.harness.sessions import session


@pytest.mark.slow
def test_reviewers_on_different_workers_get_different_sessions(new_page, tenant, other_worker):
    tenant.escalate("older")
    tenant.escalate("newer")
    new_page(key=tenant.read_key).goto("/review")
    first, second, third = new_page(), new_page(other_worker.url), new_page()
    for page in (first, second, third):
        page.goto("/review")
    expect_reviewing(first, "newer")
    expect_reviewing(second, "older")
    expect(third.get_by_text("Other reviewers have the rest open")).to_be_visible()
    third.get_by_role("link", name="older").click()
    expect(third.get_by_text("another reviewer has this open")).to_be_visible()

    tenant.escalate("newest")
    first.reload()
    expect_reviewing(first, "newer")
    first.get_by_role("link", name="Skip this one").click()
    expect(first.get_by_text("Other reviewers have the rest open")).to_be_visible()
    third.goto("/review")
    third.get_by_role("link", name="Skip this one").click()
    expect_reviewing(third, "newer")


@pytest.mark.slow
def test_claims_made_at_once_are_distinct_and_expire(tmp_path):
    async def claim_twice():
        store = open_store(f"sqlite:///{tmp_path}/store.db")
        for number in range(8):
            await store.save("t", session(f"s{number}", max_rounds=1), None)

        async def claim(name):
            found = (await ReviewQueue(store, "t", name, 2).claim_next(Query(review=True), None)).session
            return found and found.id

        at_once = await asyncio.gather(*(claim(f"r{number}") for number in range(8)))
        await asyncio.sleep(2.1)
        later = await claim("late")
        await store.close()
        return at_once, later

    # Playwright has an event loop running on this thread.
    with ThreadPoolExecutor() as threads:
        at_once, later = threads.submit(asyncio.run, claim_twice()).result()
    assert sorted(at_once) == [f"s{number}" for number in range(8)] and later == "s7"


@pytest.mark.slow
def test_review_can_skip_and_explains_an_answer_of_the_wrong_kind(page, tenant):
    for id in ("older", "newer"):
        tenant.debate(id, "123", "123", answer_kind="number")
    page.goto("/review")
    page.get_by_role("link", name="Skip this one").click()
    expect_reviewing(page, "older")
    save_typed(page, "many")
    expect(page.get_by_role("alert")).to_contain_text("type a number")
    save_typed(page, "7")
    page.get_by_role("link", name="Start again").click()
    page.get_by_role("button", name="I only know that 1 is wrong").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    outcomes = [tenant.session(id)["outcome"] for id in ("older", "newer")]
    assert (outcomes[0]["gold"], outcomes[1]["answer"], outcomes[1]["correct"]) == ("7", "1", False)


@pytest.mark.slow
def test_labels_that_count_come_first_and_a_filter_lasts(page, tenant):
    tenant.http.put("/v1/profiles/p", json={"audit_rate": 1}).raise_for_status()
    for id in ("audited-1", "audited-2"):
        tenant.escalate(id, "AAA", profile="p")
    tenant.escalate("escalated")
    page.goto("/review")
    expect_reviewing(page, "audited-2")
    expect(page.get_by_text("A label here counts towards a certificate")).to_be_visible()
    page.goto("/review?profile=p")
    page.get_by_role("link", name="Skip this one").click()
    expect_reviewing(page, "audited-1")
    choice(page, "A").click()
    expect(page.get_by_text("That was the last")).to_be_visible()
    expect(page.locator("#waiting")).to_have_text("1 waiting in the profile p")


@pytest.mark.slow
def test_review_works_from_the_keyboard(page, tenant):
    for number in range(5):
        tenant.escalate(f"s{number}")
    page.goto("/review")
    steps = [(["Tab", "Enter"], "s3"), (["3"], "s2"), (["u"], "s3"), (["2"], "s2"), (["s"], "s1"), (["x"], "s0")]
    for keys, next in steps:
        for key in keys:
            page.keyboard.press(key)
        expect_reviewing(page, next)
        wait_until_ready(page)
    page.keyboard.press("Control+1")
    page.keyboard.type("t1sux\n")
    expect(page.get_by_text("That was the last")).to_be_visible()
    assert [tenant.gold(f"s{number}") for number in range(5)] == ["1sux", None, None, "B", "A"]
    assert tenant.session("s1")["outcome"]["correct"] is False
