// The rows of checks on the review page. The server reads and judges them; this only moves text.
import { find } from "./expectation_editing.js";

/** @typedef {{subject: string, name: string, operator: string, operand: string}} Row */
/** @typedef {{state: string, invalid: boolean, message: string}} Trial */

/** A scope is the part of the page that holds one list of checks and the answer that they are tried on. @param {Element} scope */
const listOf = (scope) => find(".checks", HTMLOListElement, scope);

/** @param {Element} scope */
const itemsOf = (scope) => [...listOf(scope).querySelectorAll("li")];

/** @param {Element} inner */
export const scopeOf = (inner) => inner.closest("[data-checked]") ?? document.body;

/** @param {Element} item */
const operandOf = (item) => find("[name=operand]", HTMLTextAreaElement, item);

/** @param {HTMLElement} item @returns {Row} */
function readRow(item) {
  const name = item.querySelector("[name=name]");
  return {
    subject: item.dataset.subject ?? "",
    name: name instanceof HTMLTextAreaElement ? name.value : "",
    operator: find("select", HTMLSelectElement, item).value,
    operand: operandOf(item).value,
  };
}

/** @param {Element} scope */
export const readRows = (scope) => itemsOf(scope).map(readRow);

/** @param {Element} scope @param {Row[]} rows */
export function writeRows(scope, rows) {
  listOf(scope).replaceChildren();
  for (const row of rows) addRow(scope, row);
}

/** @param {Element} scope @param {Row} row */
function addRow(scope, row) {
  const item = find("li", HTMLLIElement, document.importNode(find(`#row-${row.subject}`, HTMLTemplateElement).content, true));
  item.querySelector("[name=name]")?.replaceChildren(row.name);
  find("select", HTMLSelectElement, item).value = item.dataset.operator = row.operator;
  operandOf(item).value = row.operand;
  listOf(scope).append(item);
  return item;
}

/** Does what a click on a field of the answer, or on a button that adds or removes, asks for. It gives false for any other. @param {Element} target */
export function clickRows(target) {
  const scope = scopeOf(target);
  const pick = target.closest("[data-pick]")?.getAttribute("data-pick");
  const subject = target.closest("[data-add]")?.getAttribute("data-add");
  if (pick) {
    const row = JSON.parse(pick);
    editRow(itemsOf(scope).find((item) => item.dataset.subject === row.subject && readRow(item).name === row.name) ?? addRow(scope, row));
  } else if (subject) {
    addRow(scope, { subject, name: "", operator: subject === "body" ? "contains" : "equals", operand: "" }).querySelector("textarea")?.focus();
  } else if (target.closest("[data-remove]")) {
    target.closest("li")?.remove();
  } else {
    return false;
  }
  return true;
}

/** @param {Element | null} item */
export function editRow(item) {
  if (!item) return;
  operandOf(item).focus();
  operandOf(item).select();
}

/** Gives the check that a click on the row's field of the answer would add. @param {HTMLElement} item @returns {Row | undefined} */
function pickFor(item) {
  const { subject, name } = readRow(item);
  const line = [...scopeOf(item).querySelectorAll("[data-pick]")].find((line) => line.getAttribute("data-name") === `${subject} ${name}`);
  return line && JSON.parse(line.getAttribute("data-pick") ?? "");
}

/** Gives the value that a condition takes for the recorded field, if it is not of the field's own kind. @param {HTMLElement} item */
function operandFor(item) {
  const row = readRow(item);
  if (row.operator === "exists" || row.operator === "absent") return "true";
  const pick = row.subject === "json" ? pickFor(item) : undefined;
  if (pick?.operator === row.operator && row.operator !== "equals") return pick.operand;
  if (row.operator === "type" && pick?.operator === "length") return "array";
  if (pick?.operator !== "equals") return undefined;
  const answered = JSON.parse(pick.operand);
  if (row.operator === "type") return answered === null ? "null" : Array.isArray(answered) ? "array" : typeof answered;
  if (row.operator === "length" && answered?.length !== undefined) return String([...answered].length);
  return row.operator === "oneOf" ? `[${pick.operand}]` : undefined;
}

/** Conditions whose value is no value of the field: "string" makes no sense after "is not". */
const describing = ["type", "exists", "absent", "length"];

/** What each row's value was before a choice of condition replaced it, and what replaced it. @type {WeakMap<Element, {typed: string, fitted: string}>} */
const replaced = new WeakMap();

/** Fits the value to a newly chosen condition, and brings back what was typed when another is chosen. @param {HTMLElement} item */
export function fitOperand(item) {
  const [field, last, row] = [operandOf(item), replaced.get(item), readRow(item)];
  const pick = pickFor(item);
  const answered = pick?.operator === "equals" ? pick.operand : "";
  const typed = last?.fitted === field.value ? last.typed : describing.includes(item.dataset.operator ?? "") ? answered : field.value;
  field.value = operandFor(item) ?? typed;
  replaced.set(item, { typed, fitted: field.value });
  item.dataset.operator = row.operator;
}

/** Without trials, no row claims anything. @param {Element} scope @param {Trial[]} trials */
export function showTrials(scope, trials) {
  itemsOf(scope).forEach((item, i) => {
    const trial = trials[i] ?? { state: "unchecked", invalid: false, message: "it could not be tried" };
    item.dataset.state = trial.invalid ? "invalid" : trial.state;
    operandOf(item).ariaInvalid = String(trial.invalid);
    find("[data-message]", HTMLElement, item).textContent = trial.message;
  });
}

/** Gives each row its example, and marks the fields of the answer with what came of their checks. @param {Element} scope */
export function decorate(scope) {
  /** @type {Map<string, string>} */
  const states = new Map();
  for (const item of itemsOf(scope)) {
    const { subject, name } = readRow(item);
    const key = `${subject} ${name}`;
    if ((states.get(key) ?? "held") === "held") states.set(key, item.dataset.state ?? "");
    operandOf(item).placeholder = find("select", HTMLSelectElement, item).selectedOptions[0]?.dataset.example ?? "";
  }
  for (const line of scope.querySelectorAll("[data-pick]")) {
    line.setAttribute("data-state", states.get(line.getAttribute("data-name") ?? "") ?? "");
  }
}

/** Says in a sentence what approving would mean. @param {Element} scope */
export function summary(scope) {
  const items = itemsOf(scope);
  const count = (/** @type {string} */ state) => items.filter((item) => item.dataset.state === state).length;
  const [broken, unchecked] = [count("broken"), count("unchecked")];
  if (count("invalid")) return "Mend or remove the check that is not valid.";
  if (broken) return `${broken === 1 ? "1 check breaks" : `${broken} checks break`} on this answer, so a run that gets it will fail.`;
  if (unchecked) return `${unchecked} of ${items.length} could not be tried on this answer.`;
  return "Every check holds on this answer.";
}
