"""An audited session gives no hint of its verdict until a person or a rule has labelled it."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.pages import choice

pytestmark = pytest.mark.slow


def markup(page, address):
    """Return the page without what differs between any two sessions: their tenants, times and form ids."""
    page.goto(address)
    return re.sub(
        r"tenant\d+|<time.*?</time>|[\d: -]+UTC|[\da-f]{12,}",
        "",
        page.inner_html("#sessions" if address == "/" else "main"),
    )


@pytest.mark.parametrize(
    ("first", "second", "settings"),
    [
        ("A", "B", {}),
        ("A", "B", {"answer_options": ["A", "B", "C"]}),
        ({"refund": True, "amount": 5}, {"refund": False, "amount": 5}, {"answer_kind": "json"}),
    ],
    ids=["votes", "options", "json"],
)
def test_opposite_verdicts_give_the_same_pages(new_page, new_tenant, first, second, settings):
    accepted, escalated = new_tenant(), new_tenant()
    accepted.escalate("s", [first] * 9 + [second], audit_rate=1, **settings)
    escalated.escalate("s", [second, second, first], audit_rate=1, **settings)
    for each, leader in ((accepted, first), (escalated, second)):
        each.label("s", answer=leader, correct=True, source="model")
    assert [each.session("s")["action"] for each in (accepted, escalated)] == ["stop", "escalate"]
    pages = [new_page(key=each.key) for each in (accepted, escalated)]
    for address in ("/review", "/sessions/s", "/"):
        assert markup(pages[0], address) == markup(pages[1], address)


def test_the_verdict_shows_once_labelled_or_asked_for(page, tenant):
    tenant.escalate("s", "BBBBBBBBBA", audit_rate=1)
    page.goto("/sessions/s")
    page.get_by_role("link", name="Show them anyway").click()
    expect(page.locator(".why .badge")).to_have_text("stop")
    page.goto("/sessions/s")
    expect(page.locator(".choice strong")).to_have_text(["A", "B"])
    page.get_by_role("button", name="None of these is right").click()
    expect(page.get_by_role("status")).to_contain_text("B is wrong")
    expect(page.locator(".why .badge")).to_have_text("stop")
    choice(page, "A").click()
    expect(page.get_by_role("status")).to_contain_text("The right answer is A")


def test_an_audited_session_shows_what_it_was_told(page, tenant):
    tenant.debate("s", "AAA", audit_rate=1)
    tenant.label("s", gold="A")
    assert tenant.session("s")["action"] == "continue"
    for address in ("/", "/sessions/s"):
        page.goto(address)
        assert set(page.locator("main .badge:not(#overview *)").all_inner_texts()) == {"continue"}
        expect(page.get_by_text(re.compile("would (have )?stop"))).to_be_visible()
