"""The console as it is deployed: behind HTTPS, on each kind of store, with a model as the matcher, and over time."""

import contextlib
import time

import pytest
import redis
from playwright.sync_api import expect

from saucepan.api.access import digest
from saucepan.console import sign_ins
from tests.console.pages import choice, expect_reviewing, expect_stored, save_typed, sign_in, undo
from tests.console.tenants import Tenant
from tests.harness import redis_servers
from tests.harness.model_server import completion
from tests.harness.nginx import Nginx
from tests.harness.processes import wait_for
from tests.harness.service import Service

pytestmark = pytest.mark.slow

SECOND = 1 / 86_400


@contextlib.contextmanager
def own_service(folder, store=None, *flags):
    """Yield a tenant of a service that this test has to itself."""
    with Service(folder, store, *flags, SAUCEPAN_API_KEYS="team:admin:team-admin") as service:
        tenant = Tenant(service, "team")
        with tenant.http:
            yield tenant


def use_every_page(page, tenant):
    """Sign in, watch a session arrive, label it, undo that, label it again, read and change a profile, sign out."""
    page.goto("/")
    sign_in(page, tenant.key)
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    cookies = page.context.cookies()
    for number in range(12):
        tenant.escalate(f"s{number}")
    expect(page.locator(".sessions tbody tr")).to_have_count(12)
    page.get_by_role("link", name="Review", exact=True).click()
    choice(page, "B").click()
    expect_reviewing(page, "s10")
    undo(page)
    save_typed(page, "D")
    expect(page.locator("#waiting")).to_have_text("11 waiting")
    assert tenant.gold("s11") == "D"
    page.goto("/profiles/")
    page.get_by_role("link", name="default", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("default")
    page.get_by_role("link", name="Report", exact=True).click()
    expect(page.locator("#totals h2")).to_have_text("Accepted 0% of 12 sessions.")
    page.get_by_role("link", name="Change", exact=True).click()
    page.get_by_label("Most rounds").fill("5")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save as version 1").click()
    expect(page.locator("#profile")).to_contain_text("1 to 5")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    page.context.add_cookies(cookies)
    assert page.goto("/").status == 401
    return cookies


def test_behind_an_https_proxy(new_page, tenant, tmp_path):
    with Nginx(tmp_path, tenant.url, tls=redis_servers.certificate(tmp_path)) as proxy:
        page = new_page(proxy.url, key=None)
        cookies = use_every_page(page, tenant)
        assert page.url == f"{proxy.url}/" and [(each["name"], each["secure"]) for each in cookies] == [
            ("saucepan", True)
        ]

        sign_in(page, tenant.key)
        page.get_by_role("link", name="s0").click()
        with proxy.answering(502):
            save_typed(page, "Paris")
            expect(page.get_by_role("alert")).to_contain_text("it is not known whether this was stored")
        page.get_by_role("button", name="Save again").click()
        expect_stored(page)
        assert page.url.startswith(proxy.url) and tenant.gold("s0") == "Paris"


def test_on_a_cluster(new_page, tmp_path):
    with redis_servers.cluster(tmp_path) as (url, nodes), own_service(tmp_path, url) as tenant:
        use_every_page(new_page(tenant.url, key=None), tenant)
        assert all(node.client.keys("*:s:s*") for node in nodes)


def test_on_sentinel_a_label_outlasts_a_failover(new_page, tmp_path):
    with redis_servers.sentinel(tmp_path) as (url, (primary, replica), _), own_service(tmp_path, url) as tenant:
        page = new_page(tenant.url, key=None)
        use_every_page(page, tenant)
        sign_in(page, tenant.key)
        page.get_by_role("link", name="s0").click()
        primary.kill()
        save_typed(page, "Paris")
        expect(page.locator("#problem, #receipt")).to_be_visible(timeout=30_000)
        # Sentinel closes the replica's connections when it promotes it.
        wait_for(replica.is_primary, "the failover", ignoring=redis.ConnectionError)
        wait_for(lambda: tenant.http.get("/readyz").is_success, "the service to follow it")
        if page.locator("#problem").count():
            page.get_by_role("button", name="Save again").click()
        expect_stored(page)
        assert [outcome["gold"] for outcome in tenant.session("s0")["outcomes"]] == ["Paris"]
        assert tenant.gold("s11") == "D"


@pytest.mark.parametrize("store", ["redis", "sqlite"])
def test_sessions_expire_and_a_label_keeps_its_session(new_page, tenant, tmp_path, store):
    with own_service(tmp_path) if store == "sqlite" else contextlib.nullcontext(tenant) as tenant:
        page = new_page(tenant.url, tenant.key)
        page.goto("/review")
        for id in ("expiring", "labelled"):
            tenant.escalate(id, retention={"days": SECOND, "review_days": 6 * SECOND})
        page.reload()
        choice(page, "B").click()
        expect_reviewing(page, "expiring")
        expect(page.locator("#live")).to_have_text("Deleted", timeout=30_000)
        save_typed(page, "Paris")
        expect(page.get_by_role("alert")).to_contain_text("has expired or been deleted")
        page.goto("/review")
        expect(page.get_by_text("Nothing to review")).to_be_visible()
        page.goto("/")
        expect(page.locator(".sessions tbody th")).to_have_text(["labelled"])
        page.get_by_role("link", name="Last 7 days").click()
        expect(page.locator("#totals h2")).to_have_text("Accepted 0% of 2 sessions.")


def test_a_sign_in_expires_and_the_label_is_saved_after_the_next(new_page, tenant, monkeypatch):
    """The browser keeps this cookie, so it is the service that must refuse it."""
    tenant.escalate("s")
    page = new_page(key=None)
    monkeypatch.setattr(sign_ins, "SIGN_IN_SECONDS", 5)
    cookie, made = sign_ins.new_cookie(digest(tenant.key)), time.time()
    page.context.add_cookies([{"name": "saucepan", "value": cookie, "url": tenant.url}])
    page.goto("/sessions/s")
    expect(page.locator("#live")).to_have_text("Signed out", timeout=30_000)
    assert time.time() - made > 4
    choice(page, "B").click()
    sign_in(page, tenant.key)
    expect_stored(page)
    assert tenant.gold("s") == "B"


def test_labelling_with_a_model_as_the_matcher(new_page, models, tmp_path):
    def judge(request):
        pair = request["messages"][-1]["content"]
        return 200, completion("different" if "Boston" in pair else "same"), {}

    models.intercept = judge
    with own_service(tmp_path, None, "--matcher-url", models.url, "--matcher-model", "judge") as tenant:
        given = ["New York", "NYC", "Boston"]
        tenant.escalate("s", given, answer_kind="meaning", matcher="model", question="Which US city is the largest?")
        page = new_page(tenant.url, tenant.key)
        page.goto("/sessions/s")
        expect(page.locator(".choice strong")).to_have_text(["New York", "Boston"])
        save_typed(page, "The Big Apple")
        expect(page.get_by_role("status")).to_contain_text("is The Big Apple. Saucepan’s answer: ✓ right")

        # Neither a pick nor an undo needs the model.
        models.intercept, asked = lambda request: (500, {}, {}), len(models.requests)
        choice(page, "Boston").click()
        expect(page.get_by_role("status")).to_contain_text("✗ wrong")
        undo(page)
        expect(page.locator("#outcome")).to_contain_text("is The Big Apple. Saucepan’s answer: ✓ right")
        assert len(models.requests) == asked

        save_typed(page, "Gotham")
        expect(page.get_by_role("status")).to_contain_text("is Gotham. Saucepan’s answer: ? unknown", timeout=30_000)
