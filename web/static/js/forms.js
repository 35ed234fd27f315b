// What every posted form does: ask before a grave step, go once, and leave the text of the page's other forms alone.

import { withStorage } from "./preferences.js";

const TYPED = "reprobe.typed";

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
function confirmed(form, button) {
  const { confirm: question, confirmField, confirmValues = "" } = button?.dataset ?? {};
  if (!question) return true;
  const value = String(new FormData(form).get(confirmField ?? "") ?? "").trim();
  if (confirmField && !confirmValues.split(" ").includes(value)) return true;
  return confirm(question);
}

/** A form's text, with the hidden fields that say what it was based on. A secret is never kept. @param {HTMLFormElement} form */
function textFields(form) {
  /** @type {NodeListOf<HTMLInputElement | HTMLTextAreaElement>} */
  const fields = form.querySelectorAll("textarea[name], input[name]:is([type=text], [type=email], [type=url], [type=hidden])");
  return [...fields].filter((field) => !field.name.startsWith("_") && !("secret" in field.dataset));
}

/** Tells a form from the others on its page. @param {HTMLFormElement} form */
function keyOf(form) {
  return [form.getAttribute("action"), ...textFields(form).map((field) => field.name)].join(" ");
}

/** @type {Set<HTMLFormElement>} */
const edited = new Set();

document.addEventListener("input", ({ target }) => {
  if ((target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) && target.form?.method === "post") edited.add(target.form);
});

// The server handles a form that comes twice only once, but cannot when the first one ends the session.
document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const sent = event.target;
  if (!(sent instanceof HTMLFormElement) || event.defaultPrevented) return;
  if (!confirmed(sent, event.submitter)) return event.preventDefault();
  const typed = [...edited].filter((form) => form !== sent).map((form) => [keyOf(form), textFields(form).map((field) => field.value)]);
  withStorage(() => sessionStorage.setItem(TYPED, JSON.stringify(typed)));
});

withStorage(() => {
  /** @type {Map<string, string[]>} */
  const typed = new Map(JSON.parse(sessionStorage.getItem(TYPED) ?? "[]"));
  sessionStorage.removeItem(TYPED);
  for (const form of document.forms) {
    const values = typed.get(keyOf(form));
    if (!values) continue;
    textFields(form).forEach((field, i) => (field.value = values[i]));
    edited.add(form);
  }
});
