import asyncio
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from saucepan.console.track_record import MOST_COUNTED
from saucepan.store import open_store
from tests.console.pages import expect_reviewing
from tests.harness.processes import wait_for
from tests.harness.profiles import calibrated
from tests.harness.promises import PROMISE
from tests.harness.service import votes
from tests.harness.sessions import session, with_outcome


def test_a_profile_shows_the_error_of_its_accepted_answers(page, tenant):
    tenant.http.put("/v1/profiles/p", json=calibrated()).raise_for_status()
    for number, gold in enumerate("AAAB"):
        tenant.debate(f"s{number}", "AAA", profile="p")
        tenant.label(f"s{number}", gold=gold)
    page.goto("/profiles/p")
    expect(page.locator("#track-record .figures dd")).to_have_text(["25%", "10%", "4", "1"])

    for id, outcome in (("unknown", {"answer": "B", "correct": False}), ("model", {"gold": "B", "source": "model"})):
        tenant.debate(id, "AAA", profile="p")
        tenant.label(id, **outcome)
    page.reload()
    expect(page.locator("#track-record .figures dd")).to_have_text(["40%", "10%", "5", "2"])
    expect(page.get_by_text("“Wrong” includes 1 whose outcome does not tell")).to_be_visible()
    expect(page.get_by_text("Left out: 1 that only a model has judged")).to_be_visible()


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
    expect(page.locator("#track-record .figures dd")).to_have_text(["0%", "none", "2,000", "0"])
    expect(page.get_by_text("Only the newest are counted")).to_be_visible()
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator("#track-record .figures dd")).to_have_text(["100%", "none", "1", "1"])


def promise_is(tenant, **expected):
    wait_for(lambda: tenant.http.get("/v1/profiles/p/promise").json().items() >= expected.items(), expected)


def test_a_profile_leads_with_its_promise_and_links_to_the_sessions_to_label(page, tenant):
    tenant.http.put("/v1/profiles/p", json=PROMISE).raise_for_status()
    for number, gold in enumerate("AAAB"):
        tenant.debate(f"s{number}", "AAA", profile="p")
        tenant.label(f"s{number}", gold=gold)
    tenant.debate("counts", "AAA", profile="p")
    tenant.escalate("not-audited", profile="p", audit_rate=0)
    tenant.escalate("other-profile", audit_rate=1)
    promise_is(tenant, labels=4)
    page.goto("/profiles")
    expect(page.get_by_role("row", name="collecting at 10% error")).to_be_visible()
    page.get_by_role("link", name="p", exact=True).click()
    card = page.locator("main section").first
    expect(card.get_by_role("heading")).to_have_text("Promise collecting")
    # Wilson's interval for 1 of 4, and the first checkpoint at 250 labels.
    expect(card.locator("dd")).to_have_text(["10%", "25% 4.6% to 69.9%", "4", "about 246"])
    card.get_by_role("link", name="Label the sessions that count (1)").click()
    expect_reviewing(page, "counts")
    page.get_by_role("link", name="Skip this one").click()
    expect(page.get_by_text("That was the last")).to_be_visible()


def test_a_promise_is_shown_holding_and_then_broken(page, tenant):
    tenant.http.put("/v1/profiles/p", json=calibrated() | {"audit_rate": 1}).raise_for_status()
    promise_is(tenant, state="holding")
    page.goto("/profiles/p")
    expect(page.locator("#promise")).to_contain_text("Promise holding")
    expect(page.locator("#promise")).to_contain_text("none checked yet")
    for number in range(12):
        tenant.post(f"s{number}", 1, votes(*"AAA"), final=True, profile="p")
        tenant.label(f"s{number}", gold="B")
    promise_is(tenant, state="broken")
    page.reload()
    expect(page.locator("#promise")).to_contain_text("Promise broken")
    expect(page.locator("#promise dd").nth(1)).to_contain_text("100%")
    expect(page.get_by_text("Later labels have broken this promise")).to_be_visible()
