import pytest
from playwright.sync_api import expect

from tests.console.pages import choice, double_click, expect_reviewing, save_typed, wait_until_ready


def test_a_label_is_confirmed_and_can_be_undone(page, tenant):
    tenant.escalate("older")
    tenant.escalate("newer")
    page.goto("/review")
    page.get_by_text("Add a note or your name").click()
    page.get_by_label("Note").fill("see the appendix")
    page.get_by_label("Your name").fill("Qualité; QA")
    choice(page, "B").click()
    expect(page.get_by_role("status")).to_have_text(
        "✓ Stored for newer. The right answer is B. Saucepan’s answer: ✗ wrong"
    )
    expect_reviewing(page, "older")
    expect(page.get_by_text("Add a note, as Qualité; QA")).to_be_visible()
    outcome = tenant.session("newer")["outcome"]
    assert (outcome["gold"], outcome["by"], outcome["note"]) == ("B", "Qualité; QA", "see the appendix")

    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("The label on newer was taken back")
    expect_reviewing(page, "newer")
    assert tenant.session("newer")["outcome"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "earlier",
    [
        {"gold": ["C", "D"], "by": "support-desk", "note": "either"},
        {"answer": "A", "correct": False, "source": "rule"},
        {"gold": "C", "source": "model"},
    ],
    ids=["list", "rule", "model"],
)
def test_an_undo_brings_back_the_outcome_that_the_label_replaced(page, tenant, earlier):
    tenant.escalate("s")
    tenant.label("s", **earlier)
    before = tenant.session("s")["outcome"]
    page.goto("/sessions/s")
    choice(page, "B").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("was taken back. It now has")
    assert tenant.session("s")["outcome"] | {"at": None} == before | {"at": None}


@pytest.mark.slow
def test_a_stale_form_shows_what_is_stored_and_asks(page, tenant):
    tenant.escalate("s")
    page.goto("/review")
    tenant.label("s", gold="A", by="support-desk")
    save_typed(page, "D")
    expect(page.get_by_role("alert")).to_contain_text("It now has: The right answer is A. By support-desk")
    assert tenant.gold("s") == "A"
    page.get_by_role("button", name="Replace it with: D is right").click()
    expect(page.get_by_role("status")).to_contain_text("The right answer is D")

    tenant.label("s", gold="C")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("alert")).to_contain_text("It now has: The right answer is C")
    assert tenant.gold("s") == "C"


@pytest.mark.slow
def test_a_new_round_or_a_models_outcome_does_not_make_a_form_stale(page, tenant):
    tenant.debate("s", "AAB")
    page.goto("/sessions/s")
    page.get_by_role("button", name="Live").click()
    tenant.debate("s", "AAB", "CCC")
    tenant.label("s", gold="C", source="model")
    choice(page, "B").click()
    expect(page.get_by_role("status")).to_contain_text("The right answer is B")


@pytest.mark.slow
def test_a_form_does_not_label_a_new_session_that_has_the_same_id(page, tenant):
    tenant.escalate("s")
    page.goto("/sessions/s")
    tenant.http.delete("/v1/sessions/s")
    tenant.escalate("s")
    choice(page, "B").click()
    expect(page.get_by_role("alert")).to_contain_text("has been deleted, and a new one has its id")
    assert tenant.gold("s") is None


@pytest.mark.slow
def test_a_double_click_labels_one_session(page, tenant):
    for number in range(5):
        tenant.escalate(f"s{number}")
    page.goto("/review")
    for number, milliseconds in ((4, 150), (3, 280), (2, 400)):
        double_click(page, choice(page, "B"), milliseconds)
        expect_reviewing(page, f"s{number - 1}")
    wait_until_ready(page)
    assert [tenant.gold(f"s{number}") for number in range(5)] == [None, None, "B", "B", "B"]


@pytest.mark.slow
@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_the_next_page_ignores_clicks_and_keys_for_longer_than_a_double_click(new_page, tenant, scripts):
    """The page's clock is held at 400 ms, since on a busy machine a real second click may come before the page."""
    page = new_page(scripts=scripts)
    tenant.escalate("unseen")
    tenant.escalate("seen")
    page.goto("/review")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Animation.enable")
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    choice(page, "B").click()
    expect_reviewing(page, "unseen")
    page.wait_for_load_state()
    page.evaluate("document.getAnimations().forEach((each) => { each.pause(); each.currentTime = 400; })")
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    choice(page, "B").click(force=True)
    page.keyboard.press("1")
    page.keyboard.press("u")
    page.wait_for_timeout(300)
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})
    assert (sent, tenant.gold("seen"), tenant.gold("unseen")) == ([], "B", None)


@pytest.mark.slow
def test_an_answer_with_a_line_break_can_be_picked(page, tenant):
    tenant.escalate("s", ["a%0Ab", "one\ntwo", "three\r\nfour"], answer_kind="text")
    for place, answer in enumerate(tenant.session("s")["votes"]):
        page.goto("/sessions/s")
        page.locator(".choice").nth(place).click()
        expect(page.get_by_role("status")).to_be_visible()
        assert tenant.gold("s") == answer


@pytest.mark.slow
@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_a_typed_answer_that_is_read_as_other_text_must_be_confirmed(new_page, tenant, scripts):
    page = new_page(scripts=scripts)
    tenant.escalate("s", "123", answer_kind="number")
    page.goto("/review")
    box = page.get_by_label("Or type it")
    assert [box.get_attribute(name) for name in ("autocapitalize", "autocorrect", "spellcheck")] == [
        "none",
        "off",
        "false",
    ]
    save_typed(page, "1,250.50")
    expect(page.get_by_role("alert")).to_contain_text("You typed 1,250.50, which is read as 1250.5.")
    expect(box).to_have_value("1,250.50")
    assert tenant.gold("s") is None
    page.get_by_role("button", name="Store 1250.5").click()
    expect(page.get_by_role("status")).to_contain_text("The right answer is 1250.5")


@pytest.mark.slow
def test_two_typed_letters_are_never_stored_as_one(page, tenant):
    tenant.escalate("s", answer_kind="choice")
    page.goto("/review")
    save_typed(page, "(B) or (C)")
    expect(page.get_by_role("alert")).to_be_visible()
    assert tenant.gold("s") is None


@pytest.mark.slow
def test_enter_in_the_note_picks_no_answer(page, tenant):
    tenant.escalate("s")
    page.goto("/review")
    page.get_by_text("Add a note or your name").click()
    page.get_by_label("Note").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("pick an answer, or type one")
    assert tenant.gold("s") is None


@pytest.mark.slow
def test_a_declared_option_that_no_agent_chose_can_be_picked(page, tenant):
    tenant.escalate("s", "CBC", answer_options={"A": "Mercury", "B": "Jupiter", "C": "Saturn"})
    page.goto("/review")
    expect(page.locator(".choice .text")).to_have_text(["A Mercury", "B Jupiter", "C Saturn"])
    choice(page, "A").click()
    expect(page.get_by_role("status")).to_contain_text("The right answer is A")


@pytest.mark.slow
def test_an_outcome_shows_its_history_and_can_be_withdrawn(page, tenant):
    tenant.escalate("s")
    tenant.label("s", gold="C", source="model", by="large-model")
    tenant.label("s", gold="A", by="support-desk", note="checked")
    page.goto("/sessions/s")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_role("status")).to_contain_text("It has no outcome now")
    page.get_by_text("History of the outcome (2)").click()
    entries = page.locator(".history li")
    expect(entries).to_contain_text(
        ["A. withdrawn checked By support-desk", "C. not in force By large-model (a model)"]
    )
    assert tenant.session("s")["outcome"] is None
