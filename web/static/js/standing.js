// Reloads a page that shows runs in progress, once one of them has ended.
const POLL_MS = 3000;

/** @param {Document} page */
const activeRuns = (page) => [...page.querySelectorAll("[data-active-run]")].map((link) => link.getAttribute("href")).join();

async function poll() {
  const busy = document.hidden || document.activeElement !== document.body;
  try {
    const page = busy ? document : new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    if (activeRuns(page) !== activeRuns(document)) return location.reload();
  } catch {
    // The server is away; the next try may find it.
  }
  setTimeout(poll, POLL_MS);
}

if (activeRuns(document)) setTimeout(poll, POLL_MS);
