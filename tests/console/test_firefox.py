"""Labelling and the wide table in Firefox. Selenium drives it, since Playwright needs a build of its own."""

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.console.pages import DESKTOP, FORMULAS, PHONE, wide_debate
from tests.harness.shared import program

pytestmark = pytest.mark.slow

IS_READY = """
const element = document.readyState === "complete" && document.querySelector(arguments[0]);
return element && element.innerText.includes(arguments[1]) && getComputedStyle(element).pointerEvents === "auto";
"""
IS_IN_VIEW = """
const [box, part] = [document.getElementById("answers"), arguments[0]].map((each) => each.getBoundingClientRect());
return part.left >= box.left - 1 && part.right <= box.right + 1;
"""


class Firefox(webdriver.Firefox):
    def find(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def wait_for_text(self, selector, text):
        """Wait until the element has the text, and takes clicks."""

        def is_ready(_):
            return self.execute_script(IS_READY, selector, text)

        WebDriverWait(self, 30, 0.2).until(is_ready, f"{selector}: {text}")

    def resize(self, viewport):
        self.browsing_context.set_viewport(context=self.current_window_handle, viewport=viewport)


@pytest.fixture(scope="module")
def driver():
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program("firefox-esr"), True
    options.add_argument("--headless")
    with Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as firefox:
        yield firefox


@pytest.fixture
def firefox(driver, tenant):
    driver.resize(DESKTOP)
    driver.get(f"{tenant.url}/signin")
    driver.find("#key").send_keys(tenant.key, Keys.ENTER)
    driver.wait_for_text(".who", tenant.name)
    return driver


def test_labelling(firefox, tenant):
    for id in ("unseen", "stale", "double", "keyboard"):
        tenant.escalate(id, ["one", "two\nlines", "three"], answer_kind="text")
    firefox.get(f"{tenant.url}/review")
    firefox.wait_for_text("#session-link", "keyboard")
    for key, next in (("1", "double"), ("u", "keyboard"), ("3", "double")):
        ActionChains(firefox).send_keys(key).perform()
        firefox.wait_for_text("#session-link", next)

    ActionChains(firefox, duration=0).click(firefox.find("#answer-2")).pause(0.25).click().perform()
    firefox.wait_for_text("#session-link", "stale")

    tenant.label("stale", gold="one")
    firefox.find("#gold").send_keys("four", Keys.ENTER)
    firefox.wait_for_text("#problem", "It now has: The right answer is one")
    firefox.find("#problem button").click()
    firefox.wait_for_text("#session-link", "unseen")
    with_line_break = list(tenant.session("double")["votes"])[1]
    assert [tenant.gold(id) for id in ("keyboard", "double", "stale", "unseen")] == [
        "three",
        with_line_break,
        "four",
        None,
    ]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_wide_table(firefox, tenant, viewport):
    firefox.resize(viewport)
    tenant.debate("formulas", FORMULAS, FORMULAS[::-1], FORMULAS, answer_kind="text", min_rounds=3)
    firefox.get(f"{tenant.url}/sessions/formulas")
    last_in_view = firefox.find(f".answers thead th:nth-child({4 if viewport is DESKTOP else 3})")
    assert firefox.execute_script(IS_IN_VIEW, last_in_view)

    wide_debate(tenant, "wide", range(1, 21))
    firefox.get(f"{tenant.url}/sessions/wide")
    firefox.execute_script("document.getElementById('answers').scrollTo(400, 0)")
    wide_debate(tenant, "wide", [21])
    firefox.wait_for_text(".why", "round 21")
    assert firefox.find("#answers").get_property("scrollLeft") == 400
    assert firefox.execute_script(IS_IN_VIEW, firefox.find(".answers tbody th"))
    assert firefox.execute_script("return document.documentElement.scrollWidth") <= viewport["width"]
