// Reloads a page that shows how projects stand, once a run has begun or ended, or its times have grown old.
const WHILE_RUNNING_MS = 3000;
const WHILE_IDLE_MS = 60_000;
const OLDEST_MS = 15 * 60_000;
const loaded = Date.now();

/** @param {Document} page */
const shownRuns = (page) =>
  [...page.querySelectorAll("a[data-active-run], a[data-latest-run], [data-latest-run] a")]
    .map((link) => `${link.getAttribute("href")} ${link.matches("[data-active-run]") && link.parentElement?.textContent}`)
    .join();

async function hasChanged() {
  const answer = await fetch(location.href);
  if (!answer.ok) return false;
  return Date.now() - loaded > OLDEST_MS || shownRuns(new DOMParser().parseFromString(await answer.text(), "text/html")) !== shownRuns(document);
}

async function poll() {
  const busy = document.hidden || document.activeElement?.matches("input, select, textarea, :focus-visible");
  // If the server is away, the next try may find it.
  if (!busy && (await hasChanged().catch(() => false))) location.reload();
}

setInterval(poll, document.querySelector("[data-active-run]") ? WHILE_RUNNING_MS : WHILE_IDLE_MS);
document.addEventListener("visibilitychange", poll);
