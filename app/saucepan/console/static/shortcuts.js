// Presses or focuses the element whose `aria-keyshortcuts` names the key.
document.documentElement.classList.add("has-shortcuts");

/** Returns whether the element is in a part of the page that has just changed, and so takes no clicks either. */
const hasJustChanged = (element) => getComputedStyle(element).pointerEvents === "none";

/** Returns the part of the page whose shortcuts work now, or null if none do. */
function activeScope() {
  // A key that is meant for a question or for the sign-in must not store another answer.
  if (document.querySelector("#problem:focus-within, #problem [type=password]")) return null;
  return document.querySelector(".editor[open]") ?? document;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return event.target.blur?.();
  if (event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const target = activeScope()?.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (hasJustChanged(target)) return;
  if (target.matches("input, textarea, summary")) target.focus();
  if (!target.matches("input:not([type=checkbox]), textarea")) target.click();
});

// In the review queue, the first answer is one press of Tab away.
document.querySelector("[data-review] #label-heading")?.focus({ preventScroll: true });
