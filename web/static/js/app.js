// Behaviour that every page shares, switched on by data attributes.
import "./forms.js";
import { withStorage } from "./preferences.js";

/** @param {Element} button */
async function copy(button) {
  const source = button.parentElement?.querySelector("code");
  const label = button.querySelector("span");
  if (!source || !label) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    label.textContent = "Copied";
  } catch {
    // A page that is not served over HTTPS has no clipboard.
    getSelection()?.selectAllChildren(source);
    label.textContent = "Selected";
  }
  setTimeout(() => (label.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const button = target.closest("[data-copy]");
  if (button) void copy(button);
  const menu = document.querySelector(".menu[open]");
  if (!menu?.contains(target)) menu?.removeAttribute("open");
});

// A page's way back leads to its list as the list was left, with its filters and its page.
document.addEventListener("click", ({ target }) => {
  const link = target instanceof Element ? target.closest("main a") : null;
  if (link instanceof HTMLAnchorElement && document.querySelector("form.filters")) {
    withStorage(() => sessionStorage.setItem(`reprobe.back.${link.pathname}`, location.href));
  }
});
withStorage(() => {
  const list = sessionStorage.getItem(`reprobe.back.${location.pathname}`);
  if (list) document.querySelector("a.back")?.setAttribute("href", list);
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.matches("[data-autosubmit]")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.removeAttribute("open");
    menu.querySelector("summary")?.focus();
  }
  const typing = event.target instanceof Element && event.target.closest("input, select, textarea, [contenteditable]");
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && !typing && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});

// On a phone the current tab may lie beyond the edge.
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  tab.parentElement?.scrollBy(Math.max(0, tab.getBoundingClientRect().right + 64 - innerWidth), 0);
}
