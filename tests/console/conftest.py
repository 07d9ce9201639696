"""The console's tests share one browser, and one service on Redis in which each test has a tenant of its own.

Every test in a browser is costly, so all but a few for each page are marked as slow.
"""

import contextlib
from collections import defaultdict

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.pages import DESKTOP
from tests.console.tenants import Tenant
from tests.harness.lossy_proxy import LossyProxy
from tests.harness.redis_servers import Redis
from tests.harness.service import Service
from tests.harness.shared import program

TENANTS = [f"tenant{number}" for number in range(150)]
KEYS = ",".join(f"{tenant}:{role}:{tenant}-{role}" for tenant in TENANTS for role in ("read", "admin"))
LOOPBACK = ("http://127.0.0.1:", "https://127.0.0.1:")

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def console_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("console")


@pytest.fixture(scope="package")
def console_redis(console_folder):
    program("redis-server")
    with Redis(console_folder) as redis, LossyProxy(redis.port) as proxy:
        yield proxy


@pytest.fixture
def redis_link(console_redis, console_service):
    """The proxy between the service and its Redis."""
    yield console_redis
    console_redis.restore()


@pytest.fixture(scope="package")
def start_worker(console_folder, console_redis):
    return lambda: Service(console_folder, f"redis://127.0.0.1:{console_redis.port}", SAUCEPAN_API_KEYS=KEYS)


@pytest.fixture(scope="package")
def console_service(start_worker):
    with start_worker() as service:
        yield service


@pytest.fixture(scope="package")
def other_worker(start_worker):
    """A second process on the same store. A browser sends it the same cookies, as they ignore the port."""
    with start_worker() as service:
        yield service


@pytest.fixture(scope="package")
def new_tenant(console_service):
    names = iter(TENANTS)
    with contextlib.ExitStack() as clients:

        def create():
            tenant = Tenant(console_service, next(names))
            clients.callback(tenant.http.close)
            return tenant

        yield create


@pytest.fixture
def tenant(new_tenant):
    return new_tenant()


@pytest.fixture(scope="package")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture(scope="package")
def idle_pages():
    """Pages that earlier tests have finished with, by address and scripting. A new one costs a second of CPU."""
    return defaultdict(list)


@pytest.fixture(scope="package")
def faults():
    return []


@pytest.fixture
def new_page(browser, tenant, idle_pages, faults):
    """Gives a page with cookies of its own. It may load nothing from outside, and raise no error."""
    taken = []

    def open_page(url, scripts):
        page = browser.new_context(base_url=url, java_script_enabled=scripts, ignore_https_errors=True).new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(LOOPBACK) or faults.append(sent.url))
        return page

    def take(url=tenant.url, key=tenant.key, viewport=DESKTOP, scripts=True):
        idle = idle_pages[url, scripts]
        page = idle.pop() if idle else open_page(url, scripts)
        taken.append((page, idle))
        page.set_viewport_size(viewport)
        if key:
            page.request.post("/signin", form={"key": key}, headers={"Origin": url}, max_redirects=0)
        return page

    faults.clear()
    yield take
    for page, idle in taken:
        page.goto(f"{tenant.url}/static/icon.svg")
        page.mouse.move(0, 0)
        page.context.clear_cookies()
        idle.append(page)
    assert faults == []


@pytest.fixture
def page(new_page):
    """A page that is signed in to `tenant`."""
    return new_page()
