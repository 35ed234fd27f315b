// What the editors of expectations share: asking the server, notices, and saving.
import { Unsaved } from "./expectation_unsaved.js";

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

/** @param {string[]} clashes */
export function listClashes(clashes) {
  for (const list of document.querySelectorAll("[data-clashes]")) {
    list.replaceChildren(...clashes.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  }
}

/** Says why a request was refused. @param {{status: number, body: any}} answer */
export function explain({ status, body }) {
  if (status === 409) {
    // The server rendered and escaped this.
    find("[data-diff]", HTMLElement).innerHTML = body.diff;
    listClashes(body.clashes ?? []);
  }
  notify({ 401: "signed-out", 409: "conflict" }[status] ?? "error", body.error);
}

/** Saves what a page edits, and keeps it in the browser until then. */
export class Editing {
  #saving = false;
  #discarded = false;

  /**
   * @param {HTMLElement} host has the address to save to, the key to keep under, and what the work is a change from
   * @param {() => object} read
   * @param {(value: any) => void} write
   */
  constructor(host, read, write) {
    this.read = read;
    this.write = write;
    this.url = host.dataset.url ?? "";
    this.from = host.dataset.from ?? "";
    this.saved = JSON.stringify(read());
    this.unsaved = new Unsaved(host.dataset.unsaved ?? "");
    /** The latest refusal, and what was sent. @type {{from: string, sent: string, merged?: string, clashes?: string[]}} */
    this.conflict = { from: "", sent: "" };
    for (const button of document.querySelectorAll("[data-discard]")) button.addEventListener("click", () => this.#discard());
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    addEventListener("pagehide", () => this.unsaved.keep(this.#work(), true));
  }

  #work() {
    const value = this.read();
    return this.#discarded || JSON.stringify(value) === this.saved ? null : { value, from: this.from };
  }

  /** Brings back what was left unsaved, and offers what other tabs have. */
  restore() {
    const kept = this.unsaved.take();
    if (kept && JSON.stringify(kept.value) !== this.saved) this.#show(kept);
    const offer = find("#elsewhere", HTMLElement);
    const next = () => this.unsaved.others().find(({ work }) => ![this.saved, JSON.stringify(this.read())].includes(JSON.stringify(work.value)));
    offer.hidden = !next();
    offer.addEventListener("click", ({ target }) => {
      const other = next();
      if (other && target instanceof Element && target.matches("[data-take]")) {
        this.unsaved.setAside();
        this.#show(other.work);
      } else if (other && target instanceof Element && target.matches("[data-forget]") && confirm("Forget the other tab's unsaved changes?")) {
        other.forget();
      }
      offer.hidden = !next();
    });
  }

  /** @param {import("./expectation_unsaved.js").Work} work */
  #show({ value, from }) {
    this.from = from;
    this.write(value);
    this.changed();
    notify("restored");
  }

  changed() {
    const work = this.#work();
    this.unsaved.keep(work);
    find("#undo", HTMLElement).hidden = !work;
  }

  #discard() {
    if (this.#work() && !confirm("Throw away your unsaved changes?")) return;
    this.#discarded = true;
    this.changed();
    location.reload();
  }

  /** Saves once at a time. @param {object} [more] goes with the request, and may name another `from` */
  async save(more = {}) {
    if (this.#saving) return;
    this.#saving = true;
    const value = this.read();
    const answer = await post(this.url, { ...value, from: this.from, ...more });
    if (answer.status !== 200) {
      this.#saving = false;
      if (answer.status === 409) this.conflict = { ...answer.body, sent: JSON.stringify(value) };
      explain(answer);
      return;
    }
    // What was typed meanwhile is a change of what has now been saved.
    this.unsaved.keep(null);
    this.unsaved = new Unsaved(answer.body.key);
    this.saved = JSON.stringify(value);
    this.from = answer.body.from;
    this.changed();
    location.assign(this.#work() ? answer.body.editor : answer.body.location);
  }
}
