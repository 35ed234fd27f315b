// The viewer's choice of theme and time zone, kept in the browser.

/** @type {Record<string, string>} */
const chosen = { theme: "system", zone: "local" };

/** Rewrites each timestamp under root in the chosen zone. @param {ParentNode} root */
export function showTimes(root) {
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZoneName: "short" };
  const format = new Intl.DateTimeFormat(undefined, { ...parts, timeZone: chosen.zone === "utc" ? "UTC" : undefined });
  for (const time of root.querySelectorAll("time")) {
    const text = format.format(new Date(time.dateTime));
    if ("relative" in time.dataset) time.title = text;
    else time.textContent = text;
  }
}

function apply() {
  document.documentElement.dataset.theme = chosen.theme;
  showTimes(document);
  document.dispatchEvent(new Event("preferences"));
}

/** @param {() => void} use */
export function withStorage(use) {
  try {
    use();
  } catch {
    // Storage is off: what would be kept lasts for this page only.
  }
}

for (const name of Object.keys(chosen)) {
  withStorage(() => (chosen[name] = localStorage.getItem(`reprobe.${name}`) ?? chosen[name]));
  const select = document.querySelector(`[data-preference="${name}"]`);
  if (!(select instanceof HTMLSelectElement)) continue;
  select.value = chosen[name];
  select.addEventListener("change", () => {
    chosen[name] = select.value;
    withStorage(() => localStorage.setItem(`reprobe.${name}`, select.value));
    apply();
  });
}
apply();
