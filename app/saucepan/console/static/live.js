// Keeps the elements that have `data-live` current, by fetching the page again.
const TIMEOUT_MS = 10000;
const STATES = {
  live: "Live",
  paused: "Paused",
  selecting: "Paused while text is selected",
  inUse: "Paused while you use the list",
  unavailable: "Reconnecting",
  signedOut: "Signed out",
  otherTenant: "Paused: signed in to another tenant",
  deleted: "Deleted",
};

const button = document.getElementById("live");
const main = document.querySelector("main");
// Each element as the server last sent it. The page's own copy also has what the user has opened.
const sent = new Map([...main.querySelectorAll("[data-live]")].map((element) => [element.id, element.innerHTML]));
let paused = false;

function show(state) {
  button.textContent = STATES[state];
  button.dataset.state = main.dataset.state = state;
  button.title = paused ? "Resume updates" : "Pause updates";
}

/** Replaces an element's content, and keeps its focus, scrolling, open sections and whatever was typed or chosen. */
function update(element, fresh) {
  const focused = document.activeElement;
  const kept = [...element.querySelectorAll("[id]")].map((old) => {
    const { id, open, checked, value, scrollLeft, scrollTop } = old;
    return { id, open, checked, value, scrollLeft, scrollTop, focus: old === focused, caret: old.selectionStart };
  });
  element.replaceChildren(...fresh.childNodes);
  for (const { id, open, checked, value, scrollLeft, scrollTop, focus, caret } of kept) {
    const now = document.getElementById(id);
    if (!now) continue;
    if (open) now.open = true;
    if (now.matches("input")) Object.assign(now, { checked, value, ...(caret !== null && { selectionStart: caret }) });
    now.scrollTo(scrollLeft, scrollTop);
    // A button in the same place may now stand for another answer.
    if (focus && now.value === value) now.focus({ preventScroll: true });
  }
}

/** Returns whether new rows would move those that the user is about to click or tap. */
function isInUse(list) {
  // On a touch screen, `:hover` stays on whatever was tapped last.
  const isPointedAt = list.matches(matchMedia("(hover: hover)").matches ? ":hover" : ":active");
  return isPointedAt || list.getBoundingClientRect().top < 0;
}

/** Updates the page from a fresh copy, and returns the state to show. */
function apply(fresh) {
  const regions = [...fresh.querySelectorAll("[data-live]")];
  // A session whose first round has closed has another page altogether.
  if (regions.some(({ id }) => !sent.has(id))) location.reload();
  const changed = regions.filter(({ id, innerHTML }) => sent.has(id) && sent.get(id) !== innerHTML);
  const selection = getSelection();
  const isSelected = ({ id }) => selection.getRangeAt(0).intersectsNode(document.getElementById(id));
  if (!selection.isCollapsed && changed.some(isSelected)) return "selecting";
  if (changed.length && [...main.querySelectorAll("table.sessions")].some(isInUse)) return "inUse";

  const choices = document.getElementById("choices");
  const top = choices?.getBoundingClientRect().top;
  for (const region of changed) {
    sent.set(region.id, region.innerHTML);
    update(document.getElementById(region.id), region);
  }
  // A click that was meant for one answer must not land on another that has just taken its place.
  if (choices && (changed.some(({ id }) => id === "choices") || top !== choices.getBoundingClientRect().top)) {
    const panel = document.getElementById("labelling");
    panel.classList.add("just-changed");
    for (const animation of panel.getAnimations()) animation.currentTime = 0;
    panel.addEventListener("animationend", () => panel.classList.remove("just-changed"), { once: true });
  }
  return "live";
}

/** Fetches the page, and returns the state to show. */
async function refresh() {
  const response = await fetch(button.dataset.address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main[data-subject]");
  if (paused) return "paused";
  if (fresh && response.status === 401) return "signedOut";
  if (!fresh || !(response.ok || response.status === 404)) return "unavailable";
  const [tenant, begun] = fresh.dataset.subject.split(" ");
  const [shownTenant, shownBegun] = main.dataset.subject.split(" ");
  if (tenant !== shownTenant) return "otherTenant";
  return response.ok && begun === shownBegun ? apply(fresh) : "deleted";
}

async function poll() {
  if (!paused && !document.hidden) show(await refresh().catch(() => (paused ? "paused" : "unavailable")));
  if (main.dataset.state !== "deleted") setTimeout(poll, 1000 * button.dataset.seconds);
  else button.disabled = true;
}

if (button) {
  button.addEventListener("click", () => show((paused = !paused) ? "paused" : "live"));
  button.hidden = false;
  show("live");
  setTimeout(poll, 1000 * button.dataset.seconds);
}
