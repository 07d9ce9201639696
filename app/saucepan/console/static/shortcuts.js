// Presses or focuses the element whose `aria-keyshortcuts` names the key.
document.documentElement.classList.add("has-shortcuts");

/** Returns whether the element is in a part of the page that has just changed, and so takes no clicks either. */
const hasJustChanged = (element) => getComputedStyle(element).pointerEvents === "none";

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=radio]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (hasJustChanged(target)) return;
  if (target.matches("input, textarea")) target.focus();
  else target.click();
});

// In the review queue, the first answer is one press of Tab away.
document.querySelector("[data-review] #label-heading")?.focus({ preventScroll: true });
