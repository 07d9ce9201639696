"""What is stored is what the reviewer picked or typed, and an undo takes back only that."""

import json

import pytest
from playwright.sync_api import expect

from tests.console.pages import choice, expect_stored, save_typed, sign_in, undo, wait_until_ready

LONG = "The parties agree that " + "clause after clause, " * 70


def test_a_long_answer_is_stored_whole_whether_picked_or_typed(page, tenant):
    tenant.escalate("s", [f"{LONG}in May", f"{LONG}in May", f"{LONG}in June"], answer_kind="text")
    page.goto("/sessions/s")
    page.locator(".choice").nth(1).click()
    expect_stored(page)
    assert tenant.gold("s") == f"{LONG}in June"
    save_typed(page, f"{LONG}in July")
    expect(page.get_by_role("status")).to_contain_text("in July")
    assert tenant.gold("s") == f"{LONG}in July"


@pytest.mark.slow
def test_a_formula_is_stored_as_typed_and_returns_with_an_undo(page, tenant):
    tenant.escalate("s", [r"\frac{1}{2}", r"\frac{1}{2}", "3"], answer_kind="math")
    page.goto("/sessions/s")
    save_typed(page, r"\frac{2}{4}")
    expect(page.get_by_role("status")).to_contain_text("Saucepan’s answer: ✓ right")
    assert tenant.gold("s") == r"\frac{2}{4}"
    choice(page, "3").click()
    expect(page.get_by_role("status")).to_contain_text("✗ wrong")
    undo(page)
    assert tenant.gold("s") == r"\frac{2}{4}"


@pytest.mark.slow
def test_an_undo_brings_back_a_formula_that_only_algebra_joins_to_a_vote(page, tenant):
    tenant.escalate("s", ["(x+1)^2", "(x+1)^2", "x"], answer_kind="math")
    tenant.label("s", gold="x^2+2x+1")
    page.goto("/sessions/s")
    choice(page, "x").click()
    undo(page)
    assert tenant.gold("s") == "x^2+2x+1"
    expect(page.locator("#outcome")).to_contain_text("✓ right")


@pytest.mark.slow
def test_an_undo_leaves_the_same_label_from_another_browser(new_page, tenant):
    tenant.escalate("s")
    first, second = new_page(), new_page()
    for page in (first, second):
        page.goto("/sessions/s")
    for page in (first, second):
        choice(page, "B").click()
        expect_stored(page)
    undo(second)
    assert tenant.gold("s") == "B"


@pytest.mark.parametrize(
    ("kind", "given"), [("text", ["NYC", "Boston", "New York"]), ("json", [{"a": 1}, {"a": 2}, {"a": 3}])]
)
def test_several_answers_can_be_marked_as_right(page, tenant, kind, given):
    tenant.escalate("s", given, answer_kind=kind)
    page.goto("/review")
    for key in ("m", "3", "1", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("✓ right")
    first, _, third = tenant.session("s")["votes"]
    outcome = tenant.session("s")["outcome"]
    assert (outcome["gold"], outcome["also_right"]) == (first, [third])

    line = json.loads(tenant.http.get("/v1/export").text)
    tenant.escalate("copy", given, answer_kind=kind)
    tenant.label("copy", **{name: line[name] for name in ("gold", "also_right") if name in line})
    assert tenant.session("copy")["outcome"] | {"at": None} == outcome | {"at": None}


def test_every_declared_option_is_offered(page, tenant):
    options = [f"topic {letter}" for letter in "abcdefghijklmnopqrst"]
    tenant.escalate("s", options[:3], answer_options=options)
    page.goto("/review")
    expect(page.locator(".choice strong")).to_have_text(options)
    choice(page, "topic t").click()
    expect(page.get_by_role("status")).to_contain_text("The right answer is topic t")


@pytest.mark.slow
def test_a_reviewers_name_stays_with_its_tenant(page, tenant, new_tenant):
    other = new_tenant()
    for each in (tenant, other):
        each.escalate("s")
    page.goto("/review")
    page.get_by_text("Add a note or your name").click()
    page.get_by_label("Your name").fill("support-desk")
    choice(page, "B").click()
    expect_stored(page)
    page.goto("/signin?back=/review")
    sign_in(page, other.key)
    choice(page, "B").click()
    expect_stored(page)
    assert [each.session("s")["outcome"]["by"] for each in (tenant, other)] == ["support-desk", None]


def test_typing_the_key_after_the_sign_in_has_ended_picks_no_other_answer(page, tenant):
    tenant.escalate("s")
    page.goto("/review")
    page.context.clear_cookies(name="saucepan")
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_contain_text("Your sign-in has ended")
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.type("3x")
    wait_until_ready(page)
    sign_in(page, tenant.key)
    expect_stored(page)
    assert tenant.gold("s") == "B"
