"""The scripts and styles that pages load."""

import mimetypes

import pytest
from playwright.sync_api import expect
from starlette.testclient import TestClient

from saucepan.server.app import create_app
from saucepan.server.config import Config


@pytest.mark.slow
def test_the_apis_page_is_drawn_with_nothing_from_another_host(browser, console_service):
    page, asked = browser.new_page(base_url=console_service.url), []
    page.on("request", lambda request: asked.append(request.url))
    page.route(lambda url: not url.startswith(console_service.url), lambda route: route.abort())
    page.goto("/docs")
    expect(page.get_by_text("/v1/export", exact=True)).to_be_visible()
    assert [url for url in asked if not url.startswith((console_service.url, "data:"))] == []
    page.close()


def test_files_have_their_types_whatever_the_system_says(monkeypatch):
    """On Windows, Python takes these from the registry, where other programs change them."""
    mimetypes.init()
    for extension in (".js", ".css", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, extension, "text/plain")
    http = TestClient(create_app(Config.model_construct()), "http://localhost")
    paths = ["/static/live.js", "/static/console.css", "/static/icon.svg", "/docs/static/swagger-ui-bundle.js"]
    types = [http.get(path).headers["content-type"].partition(";")[0] for path in paths]
    assert types == ["text/javascript", "text/css", "image/svg+xml", "text/javascript"]
