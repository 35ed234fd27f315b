// Shows a comparison's progress, and loads the page again once its state has changed.
const POLL_MS = 1000;

/** @param {ParentNode} part */
const stateOf = (part) => part.querySelector("[data-state]")?.getAttribute("data-state");

/** @param {Element} slot */
async function poll(slot) {
  const answer = await fetch(slot.getAttribute("data-progress") ?? "");
  if (!answer.ok) return;
  const { body } = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (stateOf(body) === stateOf(slot)) slot.replaceChildren(...body.childNodes);
  else location.reload();
}

/** @param {Element} slot */
function watch(slot) {
  // If the server is away, the next try may find it.
  setTimeout(() => (document.hidden ? watch(slot) : poll(slot).catch(() => {}).then(() => watch(slot))), POLL_MS);
}

document.querySelectorAll("[data-progress]").forEach(watch);
