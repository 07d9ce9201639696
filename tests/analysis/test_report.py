"""The report of `evaluate`, in a real browser."""

import itertools
import json

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect, sync_playwright

from saucepan import Profile
from saucepan.analysis.charts import charts
from saucepan.analysis.evaluating import evaluate
from saucepan.analysis.logs import read_debates
from saucepan.analysis.report import render
from saucepan.certify.calibrating import calibrate
from saucepan.formats.json_lines import numbered_lines
from tests.harness.panels import debates_of, public_panel
from tests.harness.service import votes
from tests.harness.shared import ROOT, data, program

SUMS = ROOT / "examples/debates.jsonl.gz"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    def show(evaluated, width=1280):
        (report := tmp_path / "report.html").write_text(render(evaluated, ["log.jsonl"]), "utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(report.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    with browser.new_page() as page:
        yield show


@pytest.fixture(scope="module")
def sums():
    return evaluate(read_debates(numbered_lines(SUMS)))


def boxes(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 375])
def test_it_opens_with_the_gate_in_use_and_marks_it_among_labelled_thresholds(show, sums, width):
    page = show(sums, width)
    sentence = "It accepts 31% of the answers, of which 39% are wrong, and it saves 15% of the rounds."
    expect(page.locator(".gate")).to_have_text(f"The gate in use is min_support 0.7. {sentence}")
    expect(page.locator(".gate")).to_be_in_viewport()
    chart = page.get_by_role("img", name="Error of accepted answers against rounds saved")
    expect(chart.locator("#gate-in-use")).to_be_visible()
    expect(chart.get_by_text("0.7 (31%)")).to_be_visible()
    labels = boxes(page, "[id^=threshold-] text")
    assert len(labels) >= 5
    for a, b in itertools.combinations(labels, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]


@pytest.mark.slow
def test_a_gate_whose_accepted_answers_are_more_often_wrong_is_drawn_higher(show, sums):
    page = show(sums)
    heights = [boxes(page, f"#{name} use")[0]["y"] for name in ("accept-all", "unanimity", "gate-in-use")]
    assert heights == sorted(heights) and heights[2] - heights[0] > 50


@pytest.mark.slow
def test_a_calibrated_gate_is_shown_among_other_probabilities(show, sums):
    profile = calibrate(sums.debates, Profile(), 0.4).profile
    page = show(evaluate(read_debates(numbered_lines(SUMS), profile)))
    expect(page.locator(".gate")).to_contain_text(f"The gate in use is min_probability {profile.min_probability:g}.")
    expect(page.get_by_text("Each grey dot is a min_probability")).to_be_visible()


@pytest.mark.slow
def test_the_certified_policies_are_drawn_by_what_they_accept_and_cost(show):
    logged, settings = public_panel("juries/winogrande", 1000)
    page = show(evaluate(debates_of(logged, **settings), target_error=0.2))
    expect(page.locator(".findings")).to_contain_text("Certified at 20% error, Saucepan accepts")
    plan, vote = (boxes(page, f"#{name} use")[0] for name in ("saucepan", "plain_vote"))
    assert plan["right"] < vote["left"]


@pytest.mark.slow
def test_a_log_of_one_round_has_no_chart_by_rounds(show):
    page = show(evaluate(read_debates(itertools.islice(numbered_lines(data("juries/winogrande.jsonl.gz")), 300))))
    expect(page.get_by_role("img", name="Confidence of right and wrong answers")).to_be_visible()
    expect(page.locator("svg text", has_text="Round")).to_have_count(0)
    expect(page.get_by_role("img", name="against the share accepted").locator("#gate-in-use")).to_be_visible()


@pytest.mark.parametrize("count", [1, 6])
def test_very_few_debates_are_too_few_to_tell(show, count):
    lines = [{"gold": "AB"[n % 2], "rounds": [{"agents": votes(*"AAA")}] * 3} for n in range(count)]
    page = show(evaluate(read_debates([("log", json.dumps(line).encode()) for line in lines])), 375)
    expect(page.locator("svg")).to_have_count(0)
    expect(page.locator(".gate")).to_contain_text("too few to tell")
    expect(page.locator(".chart", has_text="too few to tell")).to_have_count(5)
    expect(page.get_by_text("no better than chance")).to_have_count(0)


def test_a_gate_that_accepts_too_few_is_not_plotted():
    lines = [{"gold": "A", "rounds": [{"agents": votes(*"ABC")}]}] * 30
    evaluated = evaluate(read_debates([("log", json.dumps(line).encode()) for line in lines]))
    page = render(evaluated, [])
    assert "too few to tell: this needs 20 accepted answers" in page and "min_support</text>" not in page
    assert "It accepts no answer." in page


def test_thresholds_without_a_certificate_accept_no_guesses():
    guesses = [{"answer": "A", "found_by": "guess", "entropy": 0.1}] * 3
    lines = [{"gold": "A", "rounds": [{"agents": agents}]} for agents in (votes(*"AAA"), guesses)] * 30
    evaluated = evaluate(read_debates([("log", json.dumps(line).encode()) for line in lines]))
    axes = Figure().add_subplot()
    charts(evaluated)["Error of accepted answers against the share accepted"](evaluated, axes)
    (dots,) = [line for line in axes.lines if line.get_label() == "min_support"]
    assert evaluated.summary.policy.accepted == 0.5
    assert list(dots.get_xdata()) == [0.5]
