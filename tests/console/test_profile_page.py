import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from saucepan.console.text import percent
from saucepan.console.track_record import MOST_COUNTED
from saucepan.store import open_store
from tests.console.pages import PHONE, expect_reviewing
from tests.harness.processes import wait_for
from tests.harness.profiles import calibrated
from tests.harness.promises import PROMISE
from tests.harness.service import votes
from tests.harness.sessions import session, with_outcome


@pytest.mark.slow
def test_a_profile_shows_the_error_of_its_accepted_answers(page, tenant):
    tenant.http.put("/v1/profiles/p", json=calibrated()).raise_for_status()
    for number, gold in enumerate("AAAB"):
        tenant.debate(f"s{number}", "AAA", profile="p")
        tenant.label(f"s{number}", gold=gold)
    page.goto("/profiles/p")
    expect(page.locator("#error-seen")).to_have_text("25%")

    for id, outcome in (("unknown", {"answer": "B", "correct": False}), ("model", {"gold": "B", "source": "model"})):
        tenant.debate(id, "AAA", profile="p")
        tenant.label(id, **outcome)
    page.reload()
    expect(page.locator("#error-seen")).to_have_text("40%")
    expect(page.get_by_text("“Wrong” includes 1 whose outcome does not tell")).to_be_visible()
    expect(page.get_by_text("Left out: 1 that only a model has judged")).to_be_visible()


@pytest.mark.slow
def test_an_older_version_keeps_its_labels_however_many_a_newer_one_has(page, tenant, console_redis):
    tenant.http.put("/v1/profiles/p", json={}).raise_for_status()
    tenant.debate("old", "AAA", profile="p")
    tenant.label("old", gold="B")
    tenant.http.put("/v1/profiles/p", json={}).raise_for_status()

    async def fill():
        store = open_store(f"redis://127.0.0.1:{console_redis.target}")
        for number in range(MOST_COUNTED + 1):
            await store.save(
                tenant.name, with_outcome(session(f"s{number}", "AA", profile="p", profile_version=2)), None
            )
        await store.close()

    # Playwright has an event loop running on this thread.
    with ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, fill()).result()
    page.goto("/profiles/p")
    expect(page.locator("#error-seen")).to_have_text("0%")
    expect(page.get_by_text("0 of the newest 2,000")).to_be_visible()
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator("#error-seen")).to_have_text("100%")


def test_a_small_share_is_never_rounded_away(page, tenant):
    assert [percent(share) for share in (0, 0.00004, 0.1234, 0.99999, 1)] == ["0%", "0.004%", "12.3%", "99.9%", "100%"]
    tenant.put_profile("p", target_error=0.0125)
    page.goto("/profiles/p")
    expect(page.locator("#promise dd").first).to_have_text("1.25%")


def promise_is(tenant, **expected):
    wait_for(lambda: tenant.http.get("/v1/profiles/p/promise").json().items() >= expected.items(), expected)


def test_a_profile_leads_with_its_promise_and_links_to_the_sessions_to_label(page, tenant):
    tenant.put_profile("p")
    tenant.escalate("not-audited", profile="p")
    tenant.put_profile("p", **PROMISE)
    for number, gold in enumerate("AAAB"):
        tenant.debate(f"s{number}", "AAA", profile="p")
        tenant.label(f"s{number}", gold=gold)
    tenant.debate("counts", "AAA", profile="p")
    tenant.escalate("other-profile", audit_rate=1)
    promise_is(tenant, labels=4)
    page.goto("/")
    tile = "p collecting Every new session escalates. 4 of about 250 labels 1 to label"
    expect(page.locator("#overview li").first).to_contain_text(tile, use_inner_text=True)
    page.locator("#overview").get_by_role("link", name="p", exact=True).click()
    card = page.locator("main section").first
    expect(card.get_by_role("heading", level=2)).to_have_text("Every new session escalates. collecting")
    low, high = (f"{round(100 * end, 1):g}%" for end in tenant.http.get("/v1/profiles/p/promise").json()["error"])
    expect(card.locator("dd")).to_have_text(["10%", f"25% {low} to {high}", "4", "about 246", "100%"])
    card.get_by_role("link", name="Label the sessions that count (1)").click()
    expect_reviewing(page, "counts")
    page.get_by_role("link", name="Skip this one").click()
    expect(page.get_by_text("That was the last")).to_be_visible()


@pytest.mark.slow
def test_the_page_follows_a_promise_that_breaks_and_its_one_error_goes_on(new_page, tenant):
    def label(numbers, gold):
        for number in numbers:
            tenant.post(f"s{number}", 1, votes(*"AAA"), final=True, profile="p")
            tenant.label(f"s{number}", gold=gold)

    tenant.put_profile("p", **calibrated(), target_error=0.1, audit_rate=1)
    promise_is(tenant, state="holding")
    page = new_page(viewport=PHONE)
    page.goto("/profiles/p")
    lead, error = page.locator("#promise h2"), page.locator("#error-seen")
    expect(lead).to_have_text("New sessions are accepted at an error of at most 10%. holding")
    expect(error).to_have_text("none checked yet")
    label(range(12), "B")
    expect(lead).to_have_text("Every new session escalates. broken", timeout=60_000)
    expect(error).to_contain_text(re.compile("^100%"))
    label(range(12, 40), "A")
    expect(error).not_to_contain_text(re.compile("^100%"), timeout=60_000)
    expect(page.get_by_text("Error seen")).to_have_count(1)
    page.get_by_role("link", name="Earlier").click()
    expect(page.get_by_text("This certificate is no longer in force")).to_be_visible()
