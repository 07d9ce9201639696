// Keeps #live current by fetching the page again. Every page works without this script.
const live = document.getElementById("live");
const pause = document.getElementById("pause");
const EVERY_MS = 1500;

if (live && pause) {
  let paused = false;
  let last = live.innerHTML;

  const show = (state) => {
    pause.textContent = { live: "Live", paused: "Paused", away: "Reconnecting" }[state];
    pause.dataset.state = state;
    pause.title = paused ? "Resume updates" : "Pause updates";
  };

  const refresh = async () => {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
    if (response.status === 401) return location.reload();
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
    if (paused) return;
    show(fresh ? "live" : "away");
    // Text that is being selected is left alone.
    if (!fresh || fresh.innerHTML === last || !getSelection().isCollapsed) return;
    last = fresh.innerHTML;
    const focused = live.contains(document.activeElement) && document.activeElement.id;
    live.replaceChildren(...fresh.childNodes);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  };

  const tick = async () => {
    if (!paused && !document.hidden) await refresh().catch(() => paused || show("away"));
    setTimeout(tick, EVERY_MS);
  };

  pause.addEventListener("click", () => show((paused = !paused) ? "paused" : "live"));
  // A page that answers a form has no address to fetch again.
  if (!location.pathname.endsWith("/outcome")) {
    pause.hidden = false;
    show("live");
    setTimeout(tick, EVERY_MS);
  }
}
