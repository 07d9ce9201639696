"""Labelling while the store is unavailable, or while replies are lost."""

import pytest
from playwright.sync_api import expect

from tests.console.pages import choice, double_click, expect_reviewing, save_typed, wait_until_ready
from tests.harness.lossy_proxy import LossyProxy


def write_of(id):
    """Only the script that saves a session names both its key and the index."""
    return b"EVAL", b":index", f":s:{id}".encode()


@pytest.fixture
def web_link(console_service):
    with LossyProxy(console_service.port) as proxy:
        yield proxy


@pytest.mark.slow
@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_an_unavailable_store_loses_neither_the_text_nor_the_place(new_page, tenant, redis_link, scripts):
    page = new_page(scripts=scripts)
    for id in ("next", "typed", "skipped"):
        tenant.escalate(id)
    page.goto("/review")
    page.get_by_role("link", name="Skip this one").click()
    expect_reviewing(page, "typed")
    redis_link.down = True
    save_typed(page, "Paris")
    expect(page.get_by_role("alert")).to_contain_text("This attempt stored nothing")
    if scripts:
        expect(page.get_by_label("Or type it")).to_have_value("Paris")
    else:
        expect(page.get_by_text("You typed: Paris")).to_be_visible()
    redis_link.restore()
    page.get_by_role("button", name="Save again").click()
    expect_reviewing(page, "next")
    assert tenant.gold("typed") == "Paris"


def test_a_write_whose_reply_redis_lost_is_shown_as_stored(page, tenant, redis_link):
    tenant.escalate("s")
    page.goto("/review")
    redis_link.lose_replies_to(*write_of("s"))
    choice(page, "B").click()
    expect(page.get_by_role("status")).to_contain_text("Stored for s")
    assert redis_link.lost == 1


@pytest.mark.slow
def test_a_write_that_cannot_be_checked_is_called_unknown_and_is_stored_once(page, tenant, redis_link):
    tenant.escalate("s")
    page.goto("/review")
    redis_link.lose_replies_to(*write_of("s"), then_down=True)
    choice(page, "B").click()
    expect(page.get_by_role("alert")).to_contain_text("It is not known whether this was stored")
    redis_link.restore()
    page.get_by_role("button", name="Save again").click()
    expect(page.get_by_role("status")).to_contain_text("Stored for s")
    assert [outcome["gold"] for outcome in tenant.session("s")["outcomes"]] == ["B"]


@pytest.mark.slow
def test_two_reviewers_with_double_clicks_and_lost_replies_label_what_they_meant(
    new_page, tenant, other_worker, web_link, redis_link
):
    """Every session has the same answers, so a label that slipped to another session would be accepted there."""
    for number in range(8):
        tenant.escalate(f"s{number}")
    first, second = new_page(f"http://127.0.0.1:{web_link.port}"), new_page(other_worker.url)
    first.goto("/review")
    second.goto("/review")
    meant = {}

    def decide(page, answer):
        wait_until_ready(page)
        id = page.locator("#session-link").inner_text()
        assert id not in meant
        meant[id] = answer
        return id, choice(page, answer)

    for milliseconds in (150, 275, 400):
        (first_id, first_button), (second_id, second_button) = decide(first, "B"), decide(second, "C")
        web_link.lose_replies_to(b"POST /sessions/")
        redis_link.lose_replies_to(*write_of(second_id))
        double_click(first, first_button, milliseconds)
        double_click(second, second_button, milliseconds)
        expect(first.get_by_role("alert")).to_contain_text("it is not known whether this was stored")
        expect(second.get_by_role("status")).to_contain_text(f"Stored for {second_id}")
        assert web_link.lost and redis_link.lost
        web_link.restore()
        redis_link.restore()
        first.get_by_role("button", name="Save again").click()
        expect(first.get_by_role("status")).to_contain_text(f"Stored for {first_id}")

    stored = {f"s{number}": [each["gold"] for each in tenant.session(f"s{number}")["outcomes"]] for number in range(8)}
    assert len(meant) == 6 and stored == {id: [meant[id]] if id in meant else [] for id in stored}
