// What both editors of expectations share: asking the server, notices, and keeping unsaved text.

/**
 * Gives the element that a page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function find(selector, type, root = document) {
  const found = root.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Posts JSON or a form. Status 0 means that the server was not reached.
 * @param {string} url
 * @param {object} body
 * @returns {Promise<{status: number, body: any}>}
 */
export async function post(url, body) {
  const isForm = body instanceof FormData;
  const headers = { Accept: "application/json", "X-CSRF-Token": find("meta[name=csrf-token]", HTMLMetaElement).content };
  try {
    const answer = await fetch(url, {
      method: "POST",
      headers: isForm ? headers : { ...headers, "Content-Type": "application/json" },
      body: isForm ? body : JSON.stringify(body),
    });
    return { status: answer.status, body: await answer.json() };
  } catch {
    return { status: 0, body: { error: "The server could not be reached, so nothing was saved. What you typed is kept in this browser." } };
  }
}

/**
 * Shows one notice in place of any other. An unknown kind shows none.
 * @param {string} kind
 * @param {string} [text]
 */
export function notify(kind, text = "") {
  for (const notice of find("#notices", HTMLElement).children) {
    const shown = notice.getAttribute("data-notice") === kind;
    notice.toggleAttribute("hidden", !shown);
    if (!shown) continue;
    notice.querySelector("[data-text]")?.replaceChildren(text);
    notice.scrollIntoView({ block: "nearest" });
  }
}

/** Says why a request was refused. @param {{status: number, body: any}} answer */
export function explain({ status, body }) {
  if (status === 409) {
    // The server rendered and escaped this.
    find("[data-diff]", HTMLElement).innerHTML = body.diff;
  }
  notify({ 401: "signed-out", 409: "conflict" }[status] ?? "error", body.error);
}

/** Keeps what was typed across a reload, an error or a new sign-in. */
export class Unsaved {
  /** @param {string} key */
  constructor(key) {
    this.key = key;
  }

  /** @returns {any} what was kept, or null */
  read() {
    try {
      return JSON.parse(localStorage.getItem(this.key) ?? "null");
    } catch {
      return null;
    }
  }

  /** Forgets when given null. @param {object | null} work */
  keep(work) {
    try {
      if (work) localStorage.setItem(this.key, JSON.stringify(work));
      else localStorage.removeItem(this.key);
      window.onbeforeunload = null;
    } catch {
      // Storage is off or full, so the page holds the only copy.
      window.onbeforeunload = work && ((event) => event.preventDefault());
    }
  }
}

/**
 * Makes the function that saves, once at a time, and the buttons that discard.
 * @param {Unsaved} unsaved
 * @param {(refusal: any) => void} onConflict
 * @returns {(url: string, body: object) => Promise<void>}
 */
export function saver(unsaved, onConflict) {
  for (const button of document.querySelectorAll("[data-discard]")) {
    button.addEventListener("click", () => {
      unsaved.keep(null);
      location.reload();
    });
  }
  let saving = false;
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  return async (url, body) => {
    if (saving) return;
    saving = true;
    const answer = await post(url, body);
    if (answer.status === 200) {
      unsaved.keep(null);
      location.assign(answer.body.location);
      return;
    }
    saving = false;
    if (answer.status === 409) onConflict(answer.body);
    explain(answer);
  };
}
