// What the review page and the flow editor share: keys, saving, and trying what is typed after a pause.
import { Editing, find } from "./expectation_editing.js";
import { markEdited } from "./expectation_queue.js";
import { editRow, fitOperand } from "./expectation_sheet.js";

const typingPause = 120;
export const form = find("#sheet", HTMLFormElement);

/** @param {KeyboardEvent} event */
function press(event) {
  const field = event.target instanceof HTMLElement && event.target.matches("input:not([type=checkbox]), select, textarea") ? event.target : null;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  // Shift, and never caps lock, turns a key to the selected drafts.
  const key = event.shiftKey ? event.key?.toUpperCase() : event.key?.toLowerCase();
  if (event.key === "Escape") field?.blur();
  if (event.repeat && key !== "j" && key !== "k") return;
  if (key === "enter" && modified) document.getElementById("approve")?.click();
  if (field || modified || !/^[a-z]$/i.test(key)) return;
  const control = document.querySelector(`[data-key="${key}"]`);
  if (key === "e") {
    event.preventDefault();
    editRow(form.querySelector("li[data-subject=json]") ?? form.querySelector("li[data-subject]"));
  } else if (control instanceof HTMLElement && control.checkVisibility()) {
    control.click();
  }
}

/**
 * @typedef {object} Editor
 * @property {() => object} read
 * @property {(value: any) => void} write
 * @property {(target: Element) => boolean} click says whether it changed anything
 * @property {(isLatest: () => boolean) => Promise<void>} tryOut
 * @property {() => object} [more] goes with a save
 */

/** Lets an owner edit, and gives the function that tries the work again. @param {Editor} editor */
export function enableEditing({ read, write, click, tryOut, more = () => ({}) }) {
  let edits = 0;
  const retry = () => {
    const edit = ++edits;
    setTimeout(async () => {
      if (edit === edits) await tryOut(() => edit === edits);
      if (edit === edits) form.ariaBusy = "false";
    }, typingPause);
  };
  const editing = new Editing(form, read, (value) => {
    write(value);
    changed();
  });
  const changed = () => {
    editing.changed();
    markEdited();
    form.ariaBusy = "true";
    retry();
  };
  find("#approve", HTMLElement).addEventListener("click", () => void editing.save({ next: form.dataset.next, ...more() }));
  find("#save-mine", HTMLElement).addEventListener("click", () => void editing.save({ next: form.dataset.next, from: editing.conflict.from, ...more() }));
  form.addEventListener("input", ({ target }) => {
    const item = target instanceof HTMLSelectElement && target.closest(".check-row");
    if (item instanceof HTMLElement) fitOperand(item);
    changed();
  });
  // A row's fields wrap, and are yet one line each.
  form.addEventListener("beforeinput", (event) => {
    if (event.inputType === "insertLineBreak" && event.target instanceof Element && event.target.closest(".check-row")) event.preventDefault();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("click", ({ target }) => target instanceof Element && click(target) && changed());
  editing.restore();
  return retry;
}

document.addEventListener("keydown", press);
markEdited();
