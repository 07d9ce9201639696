from playwright.sync_api import expect

from tests.console.pages import MARKUP, PHONE, expect_plain_text_on_a_phone
from tests.harness.profiles import planned


def test_a_plan_is_drawn_with_each_members_weight_and_cost(new_page, tenant):
    tenant.put_profile("p", **planned(MARKUP))
    page = new_page(viewport=PHONE)
    page.goto("/profiles/p")
    expect(page.locator("#plan .steps > li")).to_have_text(
        [
            f"Step 1 100% of sessions, $0.00040 each {MARKUP} $0.00040 a call weight 1.00 "
            "Accepts from 0.95. Escalates below 0.20.",
            "Step 2 40% of sessions, $0.012 each large $0.012 a call weight 4.00 "
            "Accepts from 0.80. Escalates the rest.",
            "Only in audits spare $0.25 a call",
        ],
        use_inner_text=True,
    )
    bars = page.locator(".meter rect:not(.track)").all()
    assert [bar.get_attribute("width") for bar in bars] == ["25.0%", "100.0%"]
    expect_plain_text_on_a_phone(page, 1)


def test_a_session_shows_its_steps_who_was_asked_and_the_cost(new_page, tenant):
    names, page = [MARKUP, "b", "c", "d", "e", "f", "g"], new_page(viewport=PHONE)
    settings = {"protocol": "panel", "agents": names, "min_support": 0.5, "max_rounds": 4}

    def post(step, **answers):
        agents = [{"agent": name, "answer": answer, "entropy": 0.3, "cost": 0.01} for name, answer in answers.items()]
        tenant.post("s", step, agents, **settings)

    post(1, **{MARKUP: "A"}, b="A", c="A", d="B")
    page.goto("/sessions/s")
    steps = page.locator("#table .steps > li")
    first = f"Step 1 continue {MARKUP} $0.010 A b $0.010 A c $0.010 A d $0.010 B"
    expect(steps).to_have_text([first, "Asked next e", "Not asked f g"], use_inner_text=True)
    post(2, e="A")
    page.reload()
    expect(steps).to_have_text([first, "Step 2 stop e $0.010 A", "Not asked f g"], use_inner_text=True)
    expect(page.locator(".why")).to_contain_text("4 of the 5 asked gave it by step 2")
    expect(page.locator(".scores")).to_contain_text("Cost$0.050")
    expect_plain_text_on_a_phone(page, 1)
