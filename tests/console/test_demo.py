import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.harness.processes import SAUCEPAN, Process, environment, free_port, saucepan, wait_for


@pytest.mark.slow
def test_the_demo_from_a_live_list_to_a_label_in_the_export(page, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [*SAUCEPAN, "demo", "--port", port, "--pace", 0.15]
    with Process(command, tmp_path / "log", lambda: httpx.get(url).is_success, environment(TMPDIR=tmp_path)) as demo:
        page.goto(url)
        page.evaluate("window.neverReloaded = true")
        expect(page.locator("tbody tr").nth(page.locator("tbody tr").count() + 1)).to_be_visible()
        assert page.evaluate("window.neverReloaded")

        page.get_by_role("link", name=re.compile("quiz")).first.click()
        expect(page.get_by_role("heading", name="Who answered what")).to_be_visible()
        expect(page.locator("polygon.band")).to_be_visible()

        wait_for(lambda: "Ctrl-C" in demo.log.read_text(), "the replay to end", seconds=180)
        page.get_by_role("link", name="Review").click()
        id, choice = page.locator("#session-link").inner_text(), page.locator(".choices button").first
        answer = choice.locator("strong").inner_text()
        choice.focus()
        page.keyboard.press("Enter")
        expect(page.locator("#session-link")).not_to_have_text(id)
        exported = [json.loads(line) for line in httpx.get(f"{url}/v1/export?action=escalate").iter_lines()]
        assert [line.get("gold") for line in exported if line["id"] == id] == [answer]
    assert not list(tmp_path.glob("*-saucepan"))


@pytest.mark.slow
def test_the_demo_shows_its_questions_and_decisions():
    out = saucepan("demo", "--port", 0, "--pace", 0, "--exit", SAUCEPAN_API_KEYS="ignored").stdout
    assert "SmolLM3" in out and "Which river flows through Budapest?\n  Accepted in round 1, right: The Danube" in out
    assert 'right: {"faulty":true,"refund":true}' in out and "Stopping at unanimity would accept" in out
    accepted, wrong = map(int, re.search(r"It accepted (\d+) answers, (\d+) of them wrong", out).groups())
    assert accepted > 100 and wrong / accepted <= 0.05
    assert re.search(rf"All +200 +{accepted} +{200 - accepted} ", out) and "the error is between" in out
