import csv
import io
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.console.pages import MARKUP, PHONE, expect_plain_text_on_a_phone


def run(tenant, id, answers, gold=None, cost=0.01, **settings):
    """Post one round of three calls, in a profile whose budget is two rounds."""
    agents = [{"answer": answer, "entropy": 0.3, "cost": cost} for answer in answers]
    tenant.post(id, 1, agents, final=gold is not None, profile="p", audit_rate=int(gold is not None), **settings)
    if gold:
        tenant.label(id, gold=gold)


def five_sessions(tenant):
    """Two stop early and save three calls each. Three are audited: one right, one wrong and one escalated."""
    tenant.put_profile("p", max_rounds=2)
    run(tenant, "early-1", "AAA", segment=MARKUP)
    run(tenant, "early-2", "AAA")
    run(tenant, "right", "AAA", "A", segment="=1+1")
    run(tenant, "wrong", "AAA", "B", segment="=1+1")
    run(tenant, "split", "ABC", "A", segment="=1+1")


def test_the_report_gives_and_plots_what_was_accepted_spent_and_saved(page, tenant):
    five_sessions(tenant)
    page.goto("/")
    page.get_by_role("link", name="Last 7 days").click()
    low, high = (f"{round(100 * end, 1):g}%" for end in tenant.http.get("/v1/profiles/p/report").json()["error"])
    expect(page.locator("#totals h2")).to_have_text(
        "Accepted 80% of 5 sessions, and saved 28.6% of the calls (about $0.060)."
    )
    expect(page.locator("#totals .figures > div")).to_have_text(
        [
            "Sessions 5",
            "Accepted 4 80%",
            "Escalated 1 20%",
            f"Audited error 50% {low} to {high} 1 of 2 wrong",
            "Calls saved 6 28.6% 15 made",
            "Dollars saved ≈ $0.060 $0.15 spent",
        ],
        use_inner_text=True,
    )
    rows = page.locator("#segments tbody tr")
    expect(rows.first).to_have_text(
        f"=1+1 3 2 66.7% 1 50% {low} to {high} 1 of 2 9 0 $0.090 $0.00", use_inner_text=True
    )
    expect(page.locator("#days tbody th").first).to_have_text(str(datetime.now(UTC).date()))

    for plot, ratio in (("sessions", 1 / 4), ("calls", 6 / 15), ("cost", 6 / 15)):
        lower, upper = (bar.bounding_box() for bar in page.locator(f"#{plot}-plot rect.part").all())
        assert abs(upper["height"] / lower["height"] - ratio) < 0.01
        assert abs(upper["y"] + upper["height"] - lower["y"]) < 1
    middle = page.locator("#error-plot .grid").nth(1).get_attribute("y1")
    expect(page.locator("#error-plot circle")).to_have_attribute("cy", middle)


def test_a_segment_is_chosen_and_downloaded_by_keyboard_and_stays_text(new_page, tenant):
    five_sessions(tenant)
    page = new_page(key=tenant.read_key, viewport=PHONE)
    page.goto("/profiles/p/report")
    expect_plain_text_on_a_phone(page, 2)
    page.get_by_role("combobox", name="Segment").focus()
    page.keyboard.type("=")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#totals h2")).to_have_text("Accepted 66.7% of 3 sessions.")
    page.get_by_role("link", name="Today").press("Enter")
    expect(page.get_by_role("link", name="Today")).to_have_attribute("aria-current", "true")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").press("Enter")
    total, *_ = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert (total["segment"], total["sessions"], total["since"]) == ("'=1+1", "3", total["until"])


def test_what_is_not_known_is_not_shown_as_zero(page, tenant):
    tenant.put_profile("p", max_rounds=2)
    run(tenant, "s", "AAA", cost=None)
    page.goto("/profiles/p/report")
    expect(page.locator("#totals h2")).to_have_text("Accepted 100% of 1 session, and saved 50% of the calls.")
    expect(page.locator("#totals")).to_contain_text("There are no figures from before")
    expect(page.locator("#sessions-plot")).to_contain_text("No figures")
    assert "$" not in page.inner_text("main") and "none checked" in page.inner_text("#totals")

    page.get_by_label("To", exact=True).fill("2020-01-07")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("alert")).to_contain_text("is after the period's last day")
    page.get_by_label("From").fill("2020-01-01")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#report h2")).to_have_text("No figures for this period")
    expect(page.locator("#report dd, #report td")).to_have_count(0)
