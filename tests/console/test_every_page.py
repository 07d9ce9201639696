"""What holds for every page: it fits a phone, can be read in both themes, and works by keyboard."""

import pytest

from tests.console.pages import MARKUP, PHONE, expect_plain_text_on_a_phone
from tests.harness.profiles import planned

# Returns the texts whose contrast with what is behind them is below 4.5 to 1, which WCAG asks for.
FAINT_TEXTS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) Object.assign(canvas, { fillStyle: colour }).fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (each) => (each ? [...behind(each.parentElement), getComputedStyle(each).backgroundColor] : []);
  const hasText = (element) => [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  const isFaint = (element) => {
    const ink = getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"];
    return Math.abs(Math.log(luminance(behind(element)) / luminance([ink]))) < Math.log(4.5);
  };
  const shown = [...document.querySelectorAll("body *:not(title)")].filter((each) => each.checkVisibility());
  return shown.filter(hasText).filter(isFaint).map((each) => each.textContent);
}"""

# Returns the controls that have no name, and the parts that scroll sideways but that the keyboard cannot reach.
OUT_OF_REACH = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const unnamed = all("input, select, textarea").filter((each) => !each.labels.length && !each.ariaLabel);
  const wide = all("main *").filter((each) => each.scrollWidth > each.clientWidth);
  const scrolling = wide.filter((each) => getComputedStyle(each).overflowX === "auto");
  const unreached = scrolling.filter((each) => each.tabIndex < 0 && !each.querySelector("a"));
  return [...unnamed, ...unreached].map((each) => each.outerHTML);
}"""


@pytest.mark.slow
def test_every_page_on_a_phone_in_both_themes(new_page, tenant):
    name = "p" * 128
    tenant.put_profile(name, **planned(MARKUP))
    tenant.put_profile("collecting", target_error=0.1)
    for id, audit_rate in (("accepted", 0), ("audited", 1)):
        agents = [{"agent": agent, "answer": "A", "entropy": 0.3, "cost": 0.01} for agent in (MARKUP, "large", "spare")]
        tenant.post(id, 1, agents, profile=name, segment=MARKUP + "x" * 20, audit_rate=audit_rate)
    tenant.label("audited", gold="A")
    tenant.debate("debate", "ABC", "BBC", "DEF", question=MARKUP)
    page, backgrounds = new_page(viewport=PHONE), set()
    profile_pages = [f"/profiles/{name}{tab}" for tab in ("", "/report", "/edit")]
    others = ["/", "/review", "/sessions/accepted", "/sessions/debate", "/profiles", "/profiles/collecting"]
    for address in (*profile_pages, *others, "/new-profile"):
        assert page.goto(address).ok
        expect_plain_text_on_a_phone(page, 0)
        assert page.evaluate(OUT_OF_REACH) == [], address
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme)
            assert page.evaluate(FAINT_TEXTS) == [], (address, theme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
