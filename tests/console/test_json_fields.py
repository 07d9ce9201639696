import json

import pytest
from playwright.sync_api import expect

from tests.console.pages import expect_stored

pytestmark = pytest.mark.slow


def refund(amount, notify=True, **others):
    return {"amount": amount, "code": "007", "customer": {"notify": notify}, **others}


def field(page, name):
    return page.get_by_role("group", name=name).last


def test_disputed_fields_are_marked_and_corrected_one_by_one(page, tenant):
    tenant.escalate("s", [refund(20, rush=True), refund(25), refund(20, False)], answer_kind="json")
    page.goto("/review")
    expect(page.locator(".answer-fields dt")).to_have_text(["amount", "code", "customer.notify", "rush"])
    expect(page.locator(".answer-fields dd")).to_have_text(
        [
            "20 disputed 2 for it; 1 for 25",
            '"007"',
            "true disputed 2 for it; 1 for false",
            "true disputed 1 for it; 2 for leaving it out",
        ]
    )
    page.keyboard.press("f")
    field(page, "customer.notify").get_by_label("false").check()
    field(page, "rush").get_by_label("left out").check()
    page.get_by_label("Another value for code").fill("12")
    page.get_by_label("Another value for amount").fill("twenty")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
    page.get_by_label("Another value for amount").fill("9007199254740993.10")
    page.get_by_role("button", name="Save these fields").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert tenant.gold("s") == '{"amount":9007199254740993.1,"code":"12","customer":{"notify":false}}'


def test_a_tool_calls_arguments_are_fields_too(page, tenant):
    calls = [[{"name": "book", "arguments": {"city": city, "a.b": [1, 2]}}] for city in ("Rome", "Oslo", "Bern")]
    tenant.escalate("s", calls, answer_kind="json")
    page.goto("/review")
    expect(page.locator(".answer-fields dt")).to_have_text(["tool", "a.b", "city"])
    expect(page.locator(".choice strong")).to_have_text(["city: Rome", "city: Oslo", "city: Bern"])
    page.get_by_text("Correct it field by field").click()
    field(page, "city").get_by_label("Oslo").check()
    page.get_by_role("button", name="Save these fields").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert json.loads(tenant.gold("s")) == calls[1]


def test_answers_of_different_shapes_are_shown_whole(page, tenant):
    tenant.escalate("s", [{"a": 1}, [1, 2], 3], answer_kind="json")
    page.goto("/review")
    expect(page.locator(".choice strong")).to_have_text(['{"a":1}', "[1,2]", "3"])
    expect(page.get_by_text("field by field")).to_have_count(0)


def test_a_second_correction_keeps_the_first(page, tenant):
    tenant.escalate("s", [refund(20), refund(20), refund(25)], answer_kind="json")
    for name, value in (("amount", "30"), ("code", "008")):
        page.goto("/sessions/s")
        page.keyboard.press("f")
        page.get_by_label(f"Another value for {name}").fill(value)
        page.keyboard.press("Enter")
        expect_stored(page)
    assert json.loads(tenant.gold("s")) == refund(30, code="008")


def test_parallel_calls_are_paired_by_what_they_do(page, tenant):
    def book(city, adults):
        return {"name": "book", "arguments": {"adults": adults, "city": city}}

    pay = {"name": "pay", "arguments": {"amount": 5}}
    leading = [book("Oslo", 1), book("Rome", 2), pay]
    others = [[book("Oslo", 3), book("Rome", 2), pay], [book("Oslo", 1), book("Rome", 2)]]
    tenant.escalate("s", [leading, leading, *others], answer_kind="json")
    page.goto("/review")
    page.keyboard.press("f")
    disputed = page.locator("legend:has(.disputed) bdi")
    expect(disputed).to_have_text(["call 1: adults", "call 3: tool", "call 3: amount"])
    field(page, "call 1: adults").get_by_role("radio", name="3").check()
    field(page, "call 3: tool").get_by_label("left out").check()
    page.get_by_role("button", name="Save these fields").click()
    expect_stored(page)
    assert json.loads(tenant.gold("s")) == [book("Rome", 2), book("Oslo", 3)]


def test_keys_store_nothing_while_fields_are_being_corrected(page, tenant):
    answers = [{"topic": "billing"}, {"topic": "refund"}]
    tenant.escalate("s", answers, answer_kind="json", answer_options=["billing", "refund", "fraud"])
    page.goto("/review")
    page.keyboard.press("f")
    field(page, "topic").get_by_label("refund").check()
    page.keyboard.type("1x")
    field(page, "topic").get_by_label("fraud").check()
    page.keyboard.press("Enter")
    expect_stored(page)
    assert [outcome["gold"] for outcome in tenant.session("s")["outcomes"]] == ['{"topic":"fraud"}']
