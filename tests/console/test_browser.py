import json
import re

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness.processes import SAUCEPAN, Process, environment, free_port, saucepan, wait_for
from tests.harness.profiles import calibrated
from tests.harness.service import Service, votes
from tests.harness.shared import program

MARKUP = '<img src=x onerror="alert(1)">"</td>'

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that may load nothing from outside, and break no rule of its policy."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
    assert faults == []


def test_the_demo_from_a_live_list_to_a_label_in_the_export(page, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [*SAUCEPAN, "demo", "--port", port, "--pace", 0.06]
    with Process(command, tmp_path / "log", lambda: httpx.get(url).is_success, environment(TMPDIR=tmp_path)) as demo:
        page.goto(url)
        page.evaluate("window.neverReloaded = true")
        expect(page.locator("tbody tr").nth(page.locator("tbody tr").count() + 1)).to_be_visible()
        assert page.evaluate("window.neverReloaded")

        page.get_by_role("link", name=re.compile("^arithmetic")).first.click()
        expect(page.get_by_role("heading", name="Who answered what")).to_be_visible()
        expect(page.locator("polygon.band")).to_be_visible()

        wait_for(lambda: "Rounds saved" in demo.log.read_text(), "the replay to end")
        page.get_by_role("link", name="Review").click()
        id, choice = page.locator(".lead a").inner_text(), page.locator(".choices button").first
        answer = choice.inner_text()
        choice.focus()
        page.keyboard.press("Enter")
        expect(page.locator(".lead a")).not_to_have_text(id)
        exported = [json.loads(line) for line in httpx.get(f"{url}/v1/export?action=escalate").iter_lines()]
        assert [line.get("gold") for line in exported if line["id"] == id] == [answer]
    assert not list(tmp_path.glob("*-saucepan"))


def test_the_demo_ends_with_its_figures():
    out = saucepan("demo", "--port", 0, "--pace", 0, "--exit", SAUCEPAN_API_KEYS="ignored").stdout
    assert "SmolLM2" in out and "Rounds saved: 32 of 180" in out and "Accepted: 21 answers, 14 of them right" in out


def test_markup_shows_as_text_and_nothing_overflows_a_phone(page, plain):
    agents = [{"agent": MARKUP, "answer": MARKUP + "x" * 1200}, {"error": MARKUP}]
    plain.post("markup", 1, agents, final=True, settings={"metadata": {MARKUP: MARKUP}, "group": MARKUP})
    plain.http.put("/v1/profiles/marked", json=calibrated(models=[[MARKUP]])).raise_for_status()
    page.set_viewport_size({"width": 360, "height": 700})
    for path, count in (("/", 1), ("/sessions/markup", 8), ("/review", 5), ("/profiles/marked", 1)):
        assert "default-src 'none'" in page.goto(plain.url + path).headers["content-security-policy"]
        assert page.locator("main").inner_text().count(MARKUP) >= count and not page.locator("main img").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    page.goto(f"{plain.url}/review")
    page.locator(".choices button").click()
    page.goto(f"{plain.url}/sessions/markup")
    expect(page.get_by_text("✓ right")).to_be_visible()


def test_review_can_skip_and_explains_an_answer_of_the_wrong_kind(page, tmp_path):
    with Service(tmp_path) as service:
        older, newer = (service.debate("123", "123", answer_kind="number") for _ in range(2))
        page.goto(f"{service.url}/review")
        page.get_by_role("link", name="Skip this one").click()
        page.get_by_label("Or type it").fill("many")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("type a number")
        page.get_by_label("Or type it").fill("7")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Start again").click()
        page.get_by_role("button", name="I only know that 1 is wrong").click()
        expect(page.get_by_text("Nothing to review")).to_be_visible()
        outcomes = [service.http.get(f"/v1/sessions/{id}").json()["outcome"] for id in (older, newer)]
        assert (outcomes[0]["gold"], outcomes[1]["answer"], outcomes[1]["correct"]) == ("7", "1", False)


def test_filters_and_a_profiles_error_since(page, tmp_path):
    with Service(tmp_path) as service:
        service.http.put("/v1/profiles/p", json=calibrated())
        for gold in "AAAB":
            service.http.put(f"/v1/sessions/{service.debate('AAA', profile='p')}/outcome", json={"gold": gold})
        service.debate("AAB", "ABB")
        page.goto(service.url)
        page.get_by_label("Action").select_option("continue")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator("tbody tr")).to_have_count(1)
        page.locator("tbody a").click()
        expect(page.get_by_text("switched from A")).to_have_count(1)
        page.goto(f"{service.url}/profiles/p")
        expect(page.locator(".figures dd")).to_have_text(["25%", "10%", "4", "1"])


def test_with_keys_the_console_asks_for_one_and_obeys_it(page, tmp_path):
    with Service(tmp_path, SAUCEPAN_API_KEYS="acme:write:w,acme:read:r,beta:admin:b") as service:
        service.post("ours", 1, votes(*"ABC"), {"Authorization": "Bearer w"}, final=True)
        for key, text in (
            ("x", "That key is not known"),
            ("r", "needs a key with the role write"),
            ("b", "Nothing to review"),
        ):
            page.goto(f"{service.url}/review")
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_text(text)).to_be_visible()
            if key != "x":
                page.get_by_role("button", name="Sign out").click()
                expect(page.get_by_label("API key")).to_be_visible()
