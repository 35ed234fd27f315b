// Keeps what was typed across a reload, an error or a new sign-in. Each tab has a slot of its own, so that none overwrites another's.

/** @typedef {{value: any, from: string, at?: number, left?: boolean}} Work */

/** @param {string} key @returns {any} what is stored, or null */
export function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** Forgets when given null, and gives false if storage is off or full. @param {string} key @param {object | null} value */
export function store(key, value) {
  try {
    if (value) localStorage.setItem(key, JSON.stringify(value));
    else localStorage.removeItem(key);
    return true;
  } catch {
    return false;
  }
}

/** Lists what any tab keeps under a key, the newest first. @param {string} key */
export function slotsOf(key) {
  try {
    return Object.keys(localStorage)
      .filter((name) => name.startsWith(`${key}#`) && stored(name))
      .map((name) => ({ name, work: /** @type {Work} */ (stored(name)), forget: () => store(name, null) }))
      .sort((a, b) => (b.work.at ?? 0) - (a.work.at ?? 0));
  } catch {
    return [];
  }
}

/** @param {string} key */
const newSlot = (key) => `${key}#${Math.random().toString(36).slice(2)}`;

export class Unsaved {
  /** @param {string} key */
  constructor(key) {
    this.key = key;
    this.slot = newSlot(key);
  }

  others() {
    return slotsOf(this.key).filter(({ name }) => name !== this.slot);
  }

  /** Gives what this tab left here, or else what a tab left that has since gone elsewhere. */
  take() {
    const others = this.others();
    const found = others.find(({ name }) => name === sessionStorage.getItem(this.key)) ?? others.find(({ work }) => work.left);
    // A duplicated tab names the slot of one that is still open.
    if (found?.work.left) found.forget();
    return found?.work;
  }

  /** Forgets when given null. @param {Work | null} work @param {boolean} [left] says that the tab is leaving the page */
  keep(work, left = false) {
    const kept = store(this.slot, work && { ...work, at: Date.now(), left });
    if (kept && work) sessionStorage.setItem(this.key, this.slot);
    // Without storage, the page holds the only copy.
    window.onbeforeunload = work && !kept ? (event) => event.preventDefault() : null;
  }

  /** Leaves what is kept where it is, and goes on in a new slot. */
  setAside() {
    this.slot = newSlot(this.key);
  }
}
