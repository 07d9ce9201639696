import pytest
from playwright.sync_api import expect

from tests.console.pages import DESKTOP, FORMULAS, MARKUP, PHONE, expect_plain_text_on_a_phone, wide_debate
from tests.harness.processes import wait_for
from tests.harness.profiles import calibrated

both_widths = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.mark.slow
@both_widths
def test_the_question_the_answer_and_why_are_on_the_first_screen(new_page, tenant, viewport):
    page = new_page(viewport=viewport)
    tenant.debate("s", "ABC", "BBC", "BCC", question="Which planet has the shortest day?")
    support = f"{tenant.session('s')['support']:.2f}"
    for address in ("/review", "/sessions/s"):
        page.goto(address)
        for selector, text in (
            (".question", "Which planet has the shortest day?"),
            (".final", "C"),
            (".why", f"Support {support} is below 0.7. No rounds are left."),
        ):
            expect(page.locator(selector)).to_contain_text(text)
            expect(page.locator(selector)).to_be_in_viewport(ratio=1)
        expect(page.locator(".scores div").first).to_contain_text("How much of the whole session stands behind")


def test_the_chart_draws_support_against_the_gate(page, tenant):
    tenant.debate("s", "AAB", "AAA", min_support=0.75)
    supports = [round["support"] for round in tenant.session("s")["rounds"]]
    page.goto("/sessions/s")
    chart = page.locator(".chart").first
    zero, _, one = (float(line.get_attribute("y1")) for line in chart.locator(".grid").all())
    drawn = [dot.get_attribute("cy") for dot in chart.locator(".support circle").all()]
    drawn.append(chart.locator(".minimum.support").get_attribute("y1"))
    assert [(zero - float(y)) / (zero - one) for y in drawn] == pytest.approx([*supports, 0.75], abs=0.002)


@pytest.mark.slow
def test_probability_and_conviction_are_shown(page, tenant):
    tenant.http.put("/v1/profiles/p", json=calibrated()).raise_for_status()
    tenant.post("s", 1, [{"answer": "A", "entropy": 0.3, "answer_logprob": -0.0010005}] * 3, profile="p")
    page.goto("/sessions/s")
    probability = f"Probability {tenant.session('s')['probability']:.2f} ✓ meets 0.8"
    expect(page.locator(".scores div")).to_contain_text([probability, "Conviction 0.50"])
    page.goto("/")
    expect(page.locator(".sessions td.figure").last).to_have_text(f"{tenant.session('s')['probability']:.2f}")


@pytest.mark.slow
@both_widths
def test_long_formulas_leave_later_rounds_in_view(new_page, tenant, viewport):
    page = new_page(viewport=viewport)
    tenant.debate("s", FORMULAS, FORMULAS[::-1], [*FORMULAS[:2], FORMULAS[0]], answer_kind="text", min_rounds=3)
    page.goto("/sessions/s")
    page.locator("#answers").scroll_into_view_if_needed()
    rounds = page.locator(".answers thead th")
    expect(rounds.nth(3 if viewport is DESKTOP else 2)).to_be_in_viewport(ratio=0.99)
    assert page.locator(".answers").bounding_box()["width"] < 800


@pytest.mark.slow
@both_widths
def test_a_wide_table_keeps_its_names_and_its_scroll(new_page, tenant, viewport):
    page = new_page(viewport=viewport)
    wide_debate(tenant, "s", range(1, 21))
    page.goto("/sessions/s")
    table = page.locator("#answers")
    table.evaluate("(table) => { table.scrollIntoView(); table.scrollTo(400, 60); }")
    wide_debate(tenant, "s", [21])
    expect(table.locator("thead th")).to_have_count(22)
    assert table.evaluate("(table) => [table.scrollLeft, table.scrollTop]") == [400, 60]
    expect(page.get_by_role("rowheader", name="agent-4")).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("columnheader", name="Round 1", exact=True)).not_to_be_in_viewport(ratio=0.5)
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


@pytest.mark.slow
def test_no_other_answer_has_the_leaders_colour(page, tenant):
    tenant.escalate("s", "AABCDEFGHIJKLM")
    page.goto("/sessions/s")
    colours = page.locator(".answers .answer").evaluate_all("(all) => all.map((each) => getComputedStyle(each).color)")
    assert len(set(colours[:8])) == 7 and colours.count(colours[0]) == 2


@pytest.mark.slow
def test_only_web_addresses_in_metadata_are_links(page, tenant):
    metadata = {
        "ticket": "See https://example.com/a?b=1&c=2, or (http://example.com/wiki/A_(b)).",
        "nested": {"url": "https://example.com/n"},
        "script": "javascript:alert(1)",
        "quoted": 'https://example.com/q"onclick="alert(1)',
    }
    tenant.escalate("s", metadata=metadata)
    page.goto("/review")
    links = page.locator("#metadata a").evaluate_all("(all) => all.map((link) => [link.href, link.rel])")
    addresses = ["https://example.com/a?b=1&c=2", "http://example.com/wiki/A_(b)", "https://example.com/n"]
    assert links == [[address, "noopener noreferrer"] for address in (*addresses, "https://example.com/q")]


@pytest.mark.slow
def test_a_right_to_left_override_reverses_none_of_our_words(page, tenant):
    """U+2069 ends the isolation of <bdi>, so that the override after it would reach our sentence."""
    text = "abc\u2069\u202edef"
    agents = [{"agent": text, "answer": text}, {"agent": "b", "answer": "x"}, {"error": text}]
    tenant.post("s", 1, agents, final=True, answer_kind="text", question=text, metadata={text: text})
    tenant.label("s", gold=text, by=text, note=text)
    for address in ("/", "/sessions/s"):
        page.goto(address)
        shown = page.locator("main").text_content()
        assert "abc⟨U+202E⟩def" in shown and not {"\u2069", "\u202e"} & set(shown)


@pytest.mark.slow
def test_markup_shows_as_text_and_nothing_overflows_a_phone(new_page, tenant):
    page = new_page(viewport=PHONE)
    agents = [{"agent": MARKUP, "answer": MARKUP + "x" * 1200}, {"error": MARKUP}]
    tenant.post("markup", 1, agents, final=True, metadata={MARKUP: MARKUP}, group=MARKUP, question=MARKUP)
    tenant.http.put("/v1/profiles/marked", json=calibrated(models=[[MARKUP]])).raise_for_status()
    for path, count in (("/", 1), ("/sessions/markup", 8), ("/review", 5), ("/profiles/marked", 1)):
        assert "default-src 'none'" in page.goto(path).headers["content-security-policy"]
        expect_plain_text_on_a_phone(page, count)
    page.goto("/review")
    page.locator(".choices button").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.goto("/sessions/markup")
    expect(page.get_by_text("✓ right")).to_be_visible()


@pytest.mark.slow
def test_long_answers_can_be_read_whole_on_a_phone(new_page, tenant):
    page, start = new_page(key=tenant.read_key, viewport=PHONE), "Refund the order and " * 60
    given = [f"{start}{word}{start}end" for word in ("write ", "call ", "wait ")]
    tenant.escalate("s", given, answer_kind="text")
    page.goto("/sessions/s")
    shown = page.locator("#table").inner_text()
    assert all(answer in shown for answer in given)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_agents_that_never_posted_are_counted_and_get_no_row(page, tenant):
    body = {"answer": "A", "expected": 3, "settings": {"round_seconds": 0.05}}
    tenant.http.put("/v1/sessions/s/rounds/1/agents/planner", json=body).raise_for_status()
    wait_for(lambda: tenant.http.get("/v1/sessions/s").is_success, "the round to close")
    page.goto("/sessions/s")
    expect(page.locator(".answers tbody th")).to_have_text(["planner"])
    expect(page.locator(".answers tfoot td")).to_have_text(["2 did not post"])
