// Follows a run in progress. Log lines are added as they come; phases and
// routes are fetched as HTML, so that they have one renderer, on the server.

/** @typedef {{kind: string, seq?: number, text?: string, state?: string}} Message */

const SHOWN_LINES = 1000;
const REFRESH_MS = 250;
const LONGEST_RETRY_MS = 10_000;
// eslint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** @param {string} id */
function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

const live = element("live");
const log = element("log-lines");
let seq = Number(live.dataset.seq);
let lines = Number(live.dataset.lines);
let retryMs = 250;
let ended = false;
let stale = false;
let refreshing = false;
/** @type {string[]} */
let pending = [];

function flushLog() {
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  const first = lines - pending.length + 1;
  log.append(...pending.map((text, i) => logLine(first + i, text)));
  pending = [];
  while (log.childElementCount > SHOWN_LINES) log.firstElementChild?.remove();
  if (following) log.scrollTop = log.scrollHeight;
}

/** @param {number} number @param {string} text */
function logLine(number, text) {
  const line = Object.assign(document.createElement("div"), { id: `L${number}` });
  const link = Object.assign(document.createElement("a"), { href: `#L${number}`, tabIndex: -1, textContent: String(number) });
  line.append(link, Object.assign(document.createElement("span"), { textContent: text.replace(TERMINAL_CODES, "") }));
  return line;
}

async function refresh() {
  stale = true;
  if (refreshing) return;
  for (refreshing = true; stale && !ended; await new Promise((wake) => setTimeout(wake, REFRESH_MS))) {
    stale = false;
    try {
      const answer = await fetch(`${live.dataset.url}/progress`, { headers: { Accept: "application/json, text/html" } });
      // Signed out, or the project is gone: the page itself will say so.
      if (answer.status === 401 || answer.status === 404) return location.reload();
      const slots = Object.assign(document.createElement("template"), { innerHTML: answer.ok ? await answer.text() : "" });
      for (const slot of [...slots.content.children]) element(slot.id).replaceChildren(...slot.childNodes);
    } catch {
      // The connection is down. Its return brings a state message, and so another refresh.
    }
  }
  refreshing = false;
}

/** @param {Message} message */
function receive(message) {
  if (message.seq) {
    if (message.seq <= seq) return;
    seq = message.seq;
  }
  if (message.kind === "log") {
    lines++;
    if (pending.push(message.text ?? "") === 1) setTimeout(flushLog, 30);
  } else if (message.kind === "state" && message.state !== "queued" && message.state !== "running") {
    ended = true;
    location.reload();
  } else {
    void refresh();
  }
}

function connect() {
  const url = new URL(`${live.dataset.url}/live?after=${seq}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  socket.addEventListener("open", () => {
    retryMs = 250;
    element("offline").hidden = true;
  });
  socket.addEventListener("message", (event) => receive(JSON.parse(event.data)));
  socket.addEventListener("close", () => {
    if (ended) return;
    element("offline").hidden = false;
    void refresh();
    setTimeout(connect, retryMs);
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
  });
}

log.scrollTop = log.scrollHeight;
connect();
