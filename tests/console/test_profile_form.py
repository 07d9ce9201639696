import pytest
from playwright.sync_api import expect

from tests.console.pages import MARKUP, PHONE, expect_plain_text_on_a_phone, sign_in
from tests.harness.profiles import calibrated


def review(page):
    page.get_by_role("button", name="Review the changes").click()
    return page.locator("#review")


def save(page):
    page.get_by_role("button", name="Save as version").click()
    expect(page.locator("#promise")).to_be_visible()


@pytest.mark.slow
def test_an_admin_creates_a_profile_and_errors_stand_beside_their_input(page, tenant):
    page.goto("/profiles")
    page.get_by_role("link", name="New profile").click()
    right = {
        "Name": "triage",
        "Target error": "7",
        "Panel members": "small\nlarge\n",
        "Most rounds": "2",
        "Cost of an escalation": "0.5",
        "Other settings": '{"retention": {"days": 30}}',
    }
    page.get_by_label("Protocol").select_option("panel")
    for label, text in right.items():
        page.get_by_label(label).fill(text)
    for label, text, complaint in (
        ("Name", "default", "is taken"),
        ("Target error", "0,5", "must be a percentage"),
        ("Most rounds", "1000", "100"),
        ("Other settings", '{"retention": {"days": -1}}', "retention.days"),
    ):
        box = page.get_by_label(label)
        box.fill(text)
        page.get_by_role("button", name="Create the profile").click()
        expect(page.locator(f"#{box.get_attribute('aria-describedby')}")).to_contain_text(complaint)
        expect(box).to_be_focused()
        expect(box).to_have_value(text)
        box.fill(right[label])
    page.get_by_label("Name").press("Enter")
    expect(page.locator("#promise h2")).to_have_text("Every new session escalates. collecting")
    assert tenant.profile("triage") == {
        "version": 1,
        "target_error": 0.07,
        "protocol": "panel",
        "agents": ["small", "large"],
        "max_rounds": 2,
        "escalation_cost": 0.5,
        "retention": {"days": 30},
    }


def test_the_form_says_before_saving_whether_the_collecting_restarts(page, tenant):
    tenant.put_profile("p", target_error=0.1)
    page.goto("/profiles/p/edit")
    page.get_by_label("Audit rate").fill("20")
    page.keyboard.press("Enter")
    expect(page.locator("#review")).to_contain_text("This does not restart the collecting")
    # A further change is shown too before anything is saved.
    page.get_by_label("Most rounds").fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("#review")).to_contain_text("This restarts the collecting")
    expect(page.locator("#review")).to_be_focused()
    assert tenant.profile("p")["version"] == 1
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#promise")).to_be_visible()
    assert tenant.profile("p") == {"version": 2, "target_error": 0.1, "audit_rate": 0.2, "max_rounds": 5}


@pytest.mark.slow
def test_the_form_says_what_becomes_of_a_certificate(page, tenant):
    tenant.put_profile("p", **calibrated(), target_error=0.1)
    for rounds, effect, afterwards in (
        ("5", "This restarts the collecting", "Every new session escalates. collecting"),
        ("", "This returns to earlier settings", "accepted at an error of at most 10%. holding"),
    ):
        page.goto("/profiles/p/edit")
        page.get_by_label("Most rounds").fill(rounds)
        expect(review(page)).to_contain_text(effect)
        expect(page.locator("#afterwards")).to_contain_text(afterwards)
        save(page)
        expect(page.locator("#promise h2")).to_contain_text(afterwards)


def test_a_change_keeps_every_setting_that_was_not_touched(new_page, tenant):
    settings = {
        "answer_options": {"A": MARKUP, "B": "two\nlines"},
        "answer_pattern": "Answer:\n(.) ",
        "assumed_entropy": None,
        "metadata": {"note": MARKUP, "gone": 1},
        "audit_rate": 0.07,
    }
    tenant.put_profile("p", **calibrated() | settings)
    before, page = tenant.profile("p"), new_page(viewport=PHONE)
    page.goto("/profiles/p/edit")
    others = page.get_by_label("Other settings")
    others.fill(others.input_value().replace('"gone"', '"new"'))
    page.get_by_label("Panel members").fill(MARKUP)
    page.get_by_label("Protocol").select_option("panel")
    expect(review(page)).to_contain_text("The calibration will not fit")
    expect_plain_text_on_a_phone(page, 1)
    save(page)
    changes = {"version": 2, "protocol": "panel", "agents": [MARKUP], "metadata": {"note": MARKUP, "new": 1}}
    assert tenant.profile("p") == before | changes


@pytest.mark.slow
def test_a_version_stored_meanwhile_is_shown_and_kept(page, tenant):
    tenant.put_profile("p")
    page.goto("/profiles/p/edit")
    page.get_by_label("Minimum support").fill("0.9")
    expect(review(page)).to_contain_text("Save these changes?")
    tenant.put_profile("p", max_rounds=5)
    page.get_by_role("button", name="Save as version 2").click()
    expect(page.locator("#review")).to_contain_text("Version 2 was stored while you were editing")
    save(page)
    assert tenant.profile("p") == {"version": 3, "max_rounds": 5, "min_support": 0.9}


@pytest.mark.slow
def test_a_form_outlasts_the_sign_in_and_changes_no_other_tenant(page, tenant, new_tenant):
    other = new_tenant()
    page.goto("/new-profile")
    page.get_by_label("Name").fill("p")
    page.context.clear_cookies(name="saucepan")
    page.keyboard.press("Enter")
    sign_in(page, other.key)
    expect(page.get_by_role("alert")).to_contain_text("belongs to another tenant")
    assert other.key not in page.content() and other.http.get("/v1/profiles/p").status_code == 404
    page.context.clear_cookies(name="saucepan")
    page.get_by_label("Name").press("Enter")
    sign_in(page, tenant.key)
    expect(page.get_by_role("heading", level=1)).to_have_text("p")


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/new-profile", "/profiles/default/edit"])
def test_only_an_admin_on_our_own_pages_may_send_the_form(new_page, tenant, path):
    form = {"name": "p", "version": 0, "max_rounds": 5}
    admin, reader = new_page().request, new_page(key=tenant.read_key).request
    assert admin.post(path, form=form, headers={"Sec-Fetch-Site": "cross-site"}).status == 403
    assert reader.post(path, form=form, headers={"Origin": tenant.url}).status == reader.get(path).status == 403
    assert [each["version"] for each in tenant.http.get("/v1/profiles").json()["profiles"]] == [0]
