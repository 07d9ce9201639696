"""Steps that several of the console's tests take."""

from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 700}
MARKUP = '<img src=x onerror="alert(1)">"</td>'
FORMULAS = [r"\frac{-b+\sqrt{b^2-4ac}}{2a}+\sum_{k=1}^{n}k^{%d}x_k" % power for power in (2, 3, 4)]  # noqa: UP031


def choice(page, text):
    return page.locator(".choice", has=page.get_by_text(text, exact=True))


def save_typed(page, text):
    page.get_by_label("Or type it").fill(text)
    page.keyboard.press("Enter")


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def expect_stored(page):
    expect(page.get_by_role("status")).to_contain_text("Stored for")


def undo(page):
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("was taken back")


def expect_reviewing(page, id):
    expect(page.locator("#session-link")).to_have_text(id)


def wait_until_ready(page):
    """After a label, the next page takes no clicks or shortcuts for a moment."""
    page.wait_for_load_state()
    expect(page.locator("main")).to_have_css("pointer-events", "auto")


def double_click(page, button, milliseconds):
    """Click one spot twice, whatever is there by the second time."""
    wait_until_ready(page)
    box = button.bounding_box()
    page.mouse.click(box["x"] + 60, box["y"] + 20)
    page.wait_for_timeout(milliseconds)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def wide_debate(tenant, id, rounds):
    """Post rounds in which 12 agents give 8 answers."""
    for number in rounds:
        agents = [{"agent": f"agent-{n}", "answer": "ABCDEFGH"[n * number % 8], "entropy": 0.3} for n in range(12)]
        tenant.post(id, number, agents, min_rounds=30, max_rounds=30)


def expect_plain_text_on_a_phone(page, count):
    """Check that MARKUP shows as text at least `count` times, and that nothing is wider than the screen."""
    assert page.locator("main").inner_text().count(MARKUP) >= count and not page.locator("main img").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
