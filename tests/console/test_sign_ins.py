import httpx
import pytest
from playwright.sync_api import expect

from saucepan.console.sign_ins import MAX_SIGNED_OUT
from tests.console.pages import choice, expect_reviewing, sign_in


def status_with(cookie, service):
    return service.http.get("/", headers={"Cookie": f"saucepan={cookie}"}).status_code


def cookie_of(page):
    return next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "saucepan")


@pytest.mark.slow
def test_with_keys_the_console_asks_for_one_and_obeys_it(new_page, tenant, new_tenant):
    tenant.escalate("ours")
    page = new_page(key=None)
    for key, text in (
        ("x", "That key is not known"),
        (tenant.read_key, "needs a key with the role write"),
        (new_tenant().key, "Nothing to review"),
    ):
        page.goto("/review")
        sign_in(page, key)
        expect(page.get_by_text(text)).to_be_visible()
        if key != "x":
            page.get_by_role("button", name="Sign out").click()
            expect(page.get_by_label("API key")).to_be_visible()


@pytest.mark.slow
def test_a_deep_link_survives_the_sign_in(new_page, tenant):
    page, link = new_page(key=None), "/?since=2026-01-01T00:00:00+02:00&q=a+b&utm_term=(~*!,@)%2F"
    page.goto(link)
    sign_in(page, tenant.key)
    expect(page).to_have_url(tenant.url + link)
    expect(page.get_by_label("Search by id")).to_have_value("a b")


@pytest.mark.parametrize("address", ["//elsewhere", "/\\elsewhere", "/\t/elsewhere", "https://elsewhere", "/a\r\nX: 1"])
@pytest.mark.parametrize("field", ["back", "resume"])
def test_the_sign_in_leads_to_no_other_site(tenant, field, address):
    reply = tenant.http.post("/signin", data={"key": tenant.key, field: address}, headers={"Origin": tenant.url})
    assert reply.headers["location"] == "/"


@pytest.mark.slow
def test_after_sign_out_no_worker_takes_a_copy_of_the_cookie(new_page, console_service, other_worker):
    leaving, staying = new_page(), new_page()
    cookie = cookie_of(leaving)
    assert status_with(cookie, other_worker) == 200
    leaving.goto("/")
    leaving.get_by_role("button", name="Sign out").click()
    expect(leaving.get_by_label("API key")).to_be_visible()
    assert [status_with(cookie, worker) for worker in (console_service, other_worker)] == [401, 401]
    assert status_with(cookie_of(staying), other_worker) == 200


@pytest.mark.slow
def test_a_cookie_stays_refused_when_the_list_of_sign_outs_is_full(tenant, console_service):
    with httpx.Client(base_url=tenant.url, headers={"Origin": tenant.url}) as http:
        other_key = http.post("/signin", data={"key": tenant.key}).cookies["saucepan"]
        cookies = []
        for _ in range(MAX_SIGNED_OUT + 2):
            cookies.append(http.post("/signin", data={"key": tenant.read_key}).cookies["saucepan"])
            http.post("/signout")
    assert [status_with(cookie, console_service) for cookie in (cookies[0], cookies[-1], other_key)] == [401, 401, 200]


@pytest.mark.slow
def test_a_sign_out_that_the_store_missed_says_so(page, redis_link):
    page.goto("/profiles")
    redis_link.down = True
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("a copy of the cookie works until it expires")).to_be_visible()
    assert "saucepan" not in [cookie["name"] for cookie in page.context.cookies()]


@pytest.mark.slow
def test_an_expired_sign_in_loses_neither_the_text_nor_the_place(page, tenant):
    for id in ("next", "typed", "skipped"):
        tenant.escalate(id)
    page.goto("/review")
    page.get_by_role("link", name="Skip this one").click()
    expect_reviewing(page, "typed")
    page.get_by_label("Or type it").fill("Paris")
    page.context.clear_cookies(name="saucepan")
    expect(page.locator("#live")).to_have_text("Signed out")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was stored. Your sign-in has ended.")
    sign_in(page, "mistyped")
    expect(page.get_by_text("That key is not known")).to_be_visible()
    sign_in(page, tenant.key)
    expect_reviewing(page, "next")
    assert tenant.gold("typed") == "Paris"


@pytest.mark.slow
def test_a_form_drawn_for_one_tenant_labels_no_other(page, tenant, new_tenant):
    other = new_tenant()
    for each in (tenant, other):
        each.escalate("same-id")
    page.goto("/sessions/same-id")
    tab = page.context.new_page()
    tab.goto("/signin")
    sign_in(tab, other.key)
    expect(tab.get_by_text(f"{other.name} · admin")).to_be_visible()
    tab.close()
    expect(page.locator("#live")).to_have_text("Paused: signed in to another tenant")
    choice(page, "B").click()
    expect(page.get_by_role("alert")).to_contain_text(f"This page is for the tenant {tenant.name}")
    sign_in(page, other.key)
    expect(page.get_by_role("link", name="Go back without saving")).to_be_visible()
    assert other.key not in page.content() and (tenant.gold("same-id"), other.gold("same-id")) == (None, None)
    sign_in(page, tenant.key)
    expect(page.get_by_role("status")).to_contain_text("Stored")
    assert (tenant.gold("same-id"), other.gold("same-id")) == ("B", None)
