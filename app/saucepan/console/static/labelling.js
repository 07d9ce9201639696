// Sends a label without leaving the page, so that the form and its text are still there if it is not stored.
const TIMEOUT_MS = 20000;
const NO_REPLY =
  "No reply came from Saucepan, so it is not known whether this was stored. Saving again is safe, and stores it only once.";

let sending = false;

/** Returns the problem for a request that got no reply, or one that a proxy wrote. `retry` sends it again. */
function noReply(retry) {
  const problem = Object.assign(document.createElement("div"), { id: "problem", className: "problem", role: "alert" });
  const button = Object.assign(document.createElement("button"), { className: "primary", textContent: "Save again" });
  button.addEventListener("click", retry);
  problem.append(Object.assign(document.createElement("p"), { textContent: NO_REPLY }), button);
  return problem;
}

/** Posts a form's data. Goes to the next page if it was stored, and otherwise shows why not, after `anchor`. */
async function send(action, data, anchor) {
  if (sending) return;
  sending = true;
  document.body.ariaBusy = "true";
  let problem;
  try {
    const response = await fetch(action, { method: "POST", body: data, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.redirected) return location.assign(response.url);
    problem = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("problem");
  } catch {
    // The request may or may not have arrived, which is what noReply says.
  }
  sending = false;
  document.body.ariaBusy = null;
  problem ??= noReply(() => send(action, data, anchor));
  const earlier = document.getElementById("problem");
  anchor.after(problem);
  earlier?.remove();
  // The second click of a double click must not answer a question that has only just appeared.
  problem.classList.add("just-changed");
  problem.tabIndex = -1;
  (problem.querySelector("[type=password]") ?? problem).focus();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-changes-outcome]")) return;
  const problem = form.closest("#problem");
  const anchor = problem ? problem.previousElementSibling : (form.closest("#receipt, #outcome") ?? form);
  // A page that holds only the problem has no form to keep.
  if (!anchor) return;
  event.preventDefault();
  // Enter in an editor saves what that editor has.
  const editor = event.submitter?.matches(".unseen") && document.activeElement.closest(".editor");
  const submitter = editor ? editor.querySelector("button") : event.submitter;
  send(form.action, new URLSearchParams(new FormData(form, submitter)), anchor);
});

// The page ignores clicks for a moment after a label (see `just-changed`). This covers a slower double click too.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-changes-outcome] button")) event.preventDefault();
});

// A problem offers to send the text as it was, so it goes when the text changes.
document.getElementById("label-form")?.addEventListener("input", () => document.getElementById("problem")?.remove());

// The browser may keep this page for its Back button, as it was when it was left.
addEventListener("pageshow", (event) => event.persisted && sending && location.reload());
