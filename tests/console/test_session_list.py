import pytest
from playwright.sync_api import expect

from tests.console.pages import DESKTOP, PHONE


def ids(page):
    return page.locator("tbody th a")


def test_search_finds_an_id_or_its_beginning(page, tenant):
    for id in ("order-10", "order-1", "order-2", "other"):
        tenant.debate(id, "AAA")
    page.goto("/")
    page.keyboard.type("/ order-1 \n")
    expect(ids(page)).to_have_text(["order-1", "order-10"])
    for nothing in ("der", "no such <id>*", "x" * 500):
        page.goto(f"/?q={nothing}")
        expect(page.get_by_text("No sessions match")).to_be_visible()


@pytest.mark.slow
def test_filters_choose_sessions(page, tenant):
    tenant.debate("stopped", "AAA")
    tenant.debate("running", "AAB", "ABB")
    page.goto("/")
    page.get_by_label("Action").select_option("continue")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").click()
    expect(page.get_by_text("switched from A")).to_have_count(1)


@pytest.mark.slow
def test_paging_and_the_filter_form_keep_every_filter(page, tenant):
    for number in range(6):
        tenant.debate(f"s{number}", "AAA", audit_rate=number % 2)
    tenant.label("s2", gold="A")
    page.goto("/?audited=false&labelled=false&limit=1")
    expect(ids(page)).to_have_text(["s4"])
    page.get_by_role("link", name="Older").click()
    expect(ids(page)).to_have_text(["s0"])
    page.get_by_role("button", name="Filter").click()
    expect(ids(page)).to_have_text(["s4"])
    page.get_by_role("link", name="audited: false").click()
    expect(ids(page)).to_have_text(["s5"])


@pytest.mark.slow
def test_a_filter_with_no_match_does_not_say_that_there_are_no_sessions(page):
    for query in ("labelled=false", "audited=true", "since=2020-01-01"):
        page.goto(f"/?{query}")
        expect(page.get_by_role("heading", level=2)).to_have_text("No sessions match")
    page.goto("/?action=&q=&utm_source=chat")
    expect(page.get_by_role("heading", level=2)).to_have_text("No sessions yet")


@pytest.mark.slow
@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_long_ids_and_answers_stay_distinct(new_page, tenant, viewport):
    page, start = new_page(viewport=viewport), "word " * 30
    answers = [f"{start}one", f"{start}two", f"{start}red {start}end", f"{start}blue {start}end"]
    for number, answer in enumerate(answers):
        tenant.debate("x" * 127 + str(number), [answer] * 2, answer_kind="text")
    page.goto("/")
    assert [id[-1] for id in ids(page).all_inner_texts()] == list("3210")
    assert len(set(page.locator(".list-answer").all_inner_texts())) == 4
    cut_off = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length"
    assert page.locator("html, .flush, tbody th, tbody th a, .list-answer").evaluate_all(cut_off) == 0

    tenant.escalate("s", [*answers, "y" * 1100 + "1", "y" * 1100 + "2"], answer_kind="text")
    page.goto("/review")
    for selector in (".answers .answer", ".choice strong"):
        assert len(set(page.locator(selector).all_inner_texts())) == 6
        assert page.locator(selector).evaluate_all(cut_off) == 0


@pytest.mark.slow
def test_addresses_that_people_type_or_share_give_pages(page, tenant):
    for address, status, heading in (
        ("/review?utm_source=chat&utm_source=mail", 200, "Review"),
        ("/profiles/default?fbclid=1", 200, "default"),
        ("/sessions", 200, "Sessions"),
        ("/profiles/", 200, "Profiles"),
        ("/review/?profile=default", 200, "Review"),
        ("/signin", 200, "Sign in"),
        ("/no/such/page", 404, "Not Found"),
        ("/sessions/s/outcome", 404, "Not Found"),
        ("/sessions/absent", 404, "Not Found"),
        ("/?limit=many", 422, "Unprocessable"),
    ):
        assert page.goto(address).status == status, address
        expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    assert tenant.http.get("/no/such/page").json()["code"] == "no_route"
    assert tenant.http.get("/v1/nothing", headers={"Accept": "text/html"}).json()["code"] == "no_route"
