import pytest
from playwright.sync_api import expect

from tests.harness.service import votes


def test_the_outcome_and_the_buttons_are_live_and_typed_text_stays(page, tenant):
    tenant.debate("s", "AAB")
    page.goto("/sessions/s")
    page.get_by_label("Or type it").fill("half typ")
    tenant.debate("s", "AAB", "CCB")
    tenant.label("s", gold="C")
    expect(page.locator(".choice strong")).to_have_text(["C", "B", "A"])
    expect(page.locator("#outcome")).to_contain_text("The right answer is C")
    page.keyboard.type("ed")
    expect(page.get_by_label("Or type it")).to_have_value("half typed")


@pytest.mark.slow
def test_corrections_to_fields_outlast_a_new_round(page, tenant):
    tenant.post("s", 1, votes({"a": 1, "b": "x"}, {"a": 2, "b": "x"}), answer_kind="json")
    page.goto("/sessions/s")
    page.get_by_text("Correct it field by field").click()
    page.get_by_role("radio", name="2").check()
    page.get_by_label("Another value for b").fill("half typ")
    tenant.post("s", 2, votes({"a": 3, "b": "x"}, {"a": 4, "b": "x"}))
    expect(page.get_by_role("radio", name="4")).to_be_visible()
    page.keyboard.type("ed\n")
    expect(page.get_by_role("status")).to_be_visible()
    assert tenant.gold("s") == '{"a":2,"b":"half typed"}'


@pytest.mark.slow
def test_the_page_says_when_and_why_it_is_not_live(page, tenant, redis_link):
    tenant.debate("s", "AAB")
    page.goto("/sessions/s")
    state = page.locator("#live")
    page.locator(".why").select_text()
    tenant.debate("s", "AAB", "ABB")
    expect(state).to_have_text("Paused while text is selected")
    expect(page.locator(".why")).to_contain_text("round 1")
    page.evaluate("getSelection().removeAllRanges()")
    expect(page.locator(".why")).to_contain_text("round 2")
    expect(state).to_have_text("Live")
    redis_link.down = True
    expect(state).to_have_text("Reconnecting")
    redis_link.restore()
    expect(state).to_have_text("Live")
    tenant.http.delete("/v1/sessions/s").raise_for_status()
    expect(state).to_have_text("Deleted")


@pytest.mark.slow
def test_a_round_that_is_still_waiting_is_shown(page, tenant):
    def post(round, agent):
        path = f"/v1/sessions/s/rounds/{round}/agents/{agent}"
        tenant.http.put(path, json={"answer": agent, "expected": 2}).raise_for_status()

    post(1, "A")
    page.goto("/sessions/s")
    expect(page.locator(".waiting")).to_contain_text("Round 1 is waiting for 1 of 2 agents")
    post(1, "B")
    post(2, "B")
    expect(page.locator(".waiting")).to_contain_text("Round 2 is waiting for 1 of 2 agents")
    expect(page.locator(".answers td:last-child")).to_have_text(["waiting", "posted"])


@pytest.mark.slow
def test_the_row_under_the_pointer_stays_where_it_is(page, tenant):
    tenant.debate("first", "AAA")
    page.goto("/")
    page.get_by_role("link", name="first").hover()
    tenant.debate("second", "AAA")
    expect(page.locator("#live")).to_have_text("Paused while you use the list")
    expect(page.locator(".sessions tbody th")).to_have_text(["first"])
    page.mouse.move(0, 0)
    expect(page.locator(".sessions tbody th")).to_have_text(["second", "first"])
