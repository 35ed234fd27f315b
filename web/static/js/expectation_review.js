// Correcting one declaration beside the answer that the app gave.
import { explain, find, notify, post, saver, Unsaved } from "./expectation_editing.js";
import { markEdited } from "./expectation_queue.js";
import { addRow, decorate, findRow, fitOperand, operandOf, readSheet, showTrials, summary, writeSheet } from "./expectation_sheet.js";

const typingPause = 120;
const form = find("#sheet", HTMLFormElement);
const unsaved = new Unsaved(form.dataset.unsaved ?? "");
const original = JSON.stringify(readSheet());
/** The fingerprint of the declaration that the work began from. */
let replaces = form.dataset.replaces ?? "";
let edits = 0;

function changed() {
  const sheet = readSheet();
  const differs = JSON.stringify(sheet) !== original;
  unsaved.keep(differs ? { sheet, replaces } : null);
  find("#undo", HTMLElement).hidden = !differs;
  markEdited();
  form.ariaBusy = "true";
  const edit = ++edits;
  setTimeout(() => edit === edits && void tryOut(edit), typingPause);
}

/** @param {number} edit */
async function tryOut(edit) {
  const answer = await post(`${form.action}/try`, readSheet());
  if (edit !== edits) return;
  if (answer.status !== 200) explain(answer);
  /** @type {{trials?: import("./expectation_sheet.js").Trial[], problem?: string}} */
  const { trials = [], problem } = answer.body;
  showTrials(trials);
  decorate();
  const unexplained = problem && !trials.some((trial) => trial.invalid);
  find("#sheet-summary", HTMLElement).textContent = unexplained ? `Not valid: ${problem}.` : summary();
  form.ariaBusy = "false";
}

/** @param {Element | null} item */
function edit(item) {
  if (!item) return;
  operandOf(item).focus();
  operandOf(item).select();
}

/** @param {Element} target */
function click(target) {
  const pick = target.closest("[data-pick]")?.getAttribute("data-pick");
  const subject = target.closest("[data-add]")?.getAttribute("data-add");
  if (pick) {
    const row = JSON.parse(pick);
    edit(findRow(row) ?? addRow(row));
  } else if (subject) {
    addRow({ subject, name: "", operator: subject === "body" ? "contains" : "equals", operand: "" }).querySelector("textarea")?.focus();
  } else if (target.closest("[data-remove]")) {
    target.closest("li")?.remove();
  } else {
    return;
  }
  changed();
}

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
    edit(form.querySelector("li[data-subject=json]") ?? form.querySelector("li"));
  } else if (control instanceof HTMLElement && control.checkVisibility()) {
    control.click();
  }
}

function enableEditing() {
  let theirs = "";
  const save = saver(unsaved, (conflict) => (theirs = conflict.replaces));
  const approve = (/** @type {string} */ over) => void save(form.action, { ...readSheet(), replaces: over, next: form.dataset.next });
  find("#approve", HTMLElement).addEventListener("click", () => approve(replaces));
  find("#save-mine", HTMLElement).addEventListener("click", () => approve(theirs));
  form.addEventListener("input", ({ target }) => {
    const item = target instanceof HTMLSelectElement && target.closest("li");
    if (item) fitOperand(item);
    changed();
  });
  // A row's fields wrap, and are yet one line each.
  find("#checks", HTMLElement).addEventListener("beforeinput", (event) => event.inputType === "insertLineBreak" && event.preventDefault());
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("click", ({ target }) => target instanceof Element && click(target));
  find("#sheet-summary", HTMLElement).textContent = summary();

  const kept = unsaved.read();
  if (kept && JSON.stringify(kept.sheet) !== original) {
    replaces = kept.replaces;
    writeSheet(kept.sheet);
    notify("restored");
    changed();
  }
}

if (document.getElementById("approve")) enableEditing();
document.addEventListener("keydown", press);
markEdited();
decorate();
