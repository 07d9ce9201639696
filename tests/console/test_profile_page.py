import asyncio
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from saucepan.console.track_record import MOST_COUNTED
from saucepan.store import open_store
from tests.harness.profiles import calibrated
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
