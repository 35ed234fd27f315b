// The queue beside a draft: what is selected, and which drafts have unsaved changes.
import { find, notify } from "./expectation_editing.js";
import { slotsOf, store, stored } from "./expectation_unsaved.js";

const queue = document.querySelector("form#queue");

/** Marks each draft that has unsaved changes. */
export function markEdited() {
  for (const entry of queue?.querySelectorAll("li") ?? []) {
    find("[data-edited]", HTMLElement, entry).hidden = slotsOf(entry.dataset.unsaved ?? "").length === 0;
  }
}

/** @param {HTMLFormElement} form */
function enableSelection(form) {
  const boxes = [...form.querySelectorAll("input")].filter((input) => input.name === "draft");
  const all = find("#select-all", HTMLInputElement);
  // Each draft is a page of its own, so the selection is carried from one to the next.
  const carried = form.dataset.selection ?? "";
  const selected = () => boxes.filter((box) => box.checked);
  const show = () => {
    const count = selected().length;
    all.checked = count === boxes.length;
    all.indeterminate = count > 0 && !all.checked;
    find("#bulk", HTMLElement).hidden = count === 0;
    find("#selected-count", HTMLElement).textContent = count ? `${count} selected` : "";
  };
  const before = stored(carried) ?? [];
  for (const box of boxes) box.checked = before.includes(box.value);
  show();

  form.addEventListener("change", ({ target }) => {
    if (target === all) for (const box of boxes) box.checked = all.checked;
    store(carried, selected().length ? selected().map((box) => box.value) : null);
    show();
  });
  form.addEventListener("submit", (event) => {
    const edited = selected().flatMap((box) => (box.parentElement?.querySelector("[data-edited]:not([hidden])") ? box.parentElement.querySelector("a")?.innerText : []));
    if (event.submitter?.getAttribute("value") === "approve" && edited.length) {
      event.preventDefault();
      notify("error", `You have unsaved changes to ${edited.join(", ")}. Approve that draft by itself, or leave it out of the selection.`);
    } else {
      store(carried, null);
    }
  });
}

if (queue instanceof HTMLFormElement) {
  const entries = find("ol", HTMLElement, queue);
  entries.scrollTop = find(".current", HTMLElement, queue).offsetTop - entries.clientHeight / 2;
  if (queue.querySelector("#select-all")) enableSelection(queue);
}
