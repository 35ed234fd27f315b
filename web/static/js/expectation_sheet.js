// The rows of checks on the review page. The server reads and judges them; this only moves text.
import { find } from "./expectation_editing.js";

/** @typedef {{subject: string, name: string, operator: string, operand: string}} Row */
/** @typedef {{request: string, rows: Row[]}} Sheet */
/** @typedef {{state: string, invalid: boolean, message: string}} Trial */

const list = find("#checks", HTMLOListElement);
const request = find("[name=request]", HTMLTextAreaElement);

const items = () => [...list.querySelectorAll("li")];

/** @param {Element} item */
export const operandOf = (item) => find("[name=operand]", HTMLTextAreaElement, item);

/** @param {HTMLElement} item @returns {Row} */
export function readRow(item) {
  const name = item.querySelector("[name=name]");
  return {
    subject: item.dataset.subject ?? "",
    name: name instanceof HTMLTextAreaElement ? name.value : "",
    operator: find("select", HTMLSelectElement, item).value,
    operand: operandOf(item).value,
  };
}

/** @returns {Sheet} */
export const readSheet = () => ({ request: request.value, rows: items().map(readRow) });

/** @param {Sheet} sheet */
export function writeSheet(sheet) {
  request.value = sheet.request;
  list.replaceChildren();
  sheet.rows.forEach(addRow);
}

/** @param {Row} row */
export function addRow(row) {
  const item = find("li", HTMLLIElement, document.importNode(find(`#row-${row.subject}`, HTMLTemplateElement).content, true));
  item.querySelector("[name=name]")?.replaceChildren(row.name);
  find("select", HTMLSelectElement, item).value = item.dataset.operator = row.operator;
  operandOf(item).value = row.operand;
  list.append(item);
  return item;
}

/** Gives the row that checks the same thing, if there is one. @param {Row} row */
export const findRow = (row) => items().find((item) => item.dataset.subject === row.subject && readRow(item).name === row.name);

/** Gives the check that a click on the row's field of the answer would add. @param {Row} row @returns {Row | undefined} */
function pickFor({ subject, name }) {
  const line = [...document.querySelectorAll("[data-pick]")].find((line) => line.getAttribute("data-name") === `${subject} ${name}`);
  return line && JSON.parse(line.getAttribute("data-pick") ?? "");
}

/** Gives the value that a condition takes for the recorded field, if it is not of the field's own kind. @param {Row} row */
function operandFor(row) {
  if (row.operator === "exists" || row.operator === "absent") return "true";
  const pick = row.subject === "json" ? pickFor(row) : undefined;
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
  const pick = pickFor(row);
  const answered = pick?.operator === "equals" ? pick.operand : "";
  const typed = last?.fitted === field.value ? last.typed : describing.includes(item.dataset.operator ?? "") ? answered : field.value;
  field.value = operandFor(row) ?? typed;
  replaced.set(item, { typed, fitted: field.value });
  item.dataset.operator = row.operator;
}

/** Without trials, no row claims anything. @param {Trial[]} trials */
export function showTrials(trials) {
  items().forEach((item, i) => {
    const trial = trials[i] ?? { state: "unchecked", invalid: false, message: "it could not be tried" };
    item.dataset.state = trial.invalid ? "invalid" : trial.state;
    operandOf(item).ariaInvalid = String(trial.invalid);
    find("[data-message]", HTMLElement, item).textContent = trial.message;
  });
}

/** Gives each row its example, and marks the fields of the answer with what came of their checks. */
export function decorate() {
  /** @type {Map<string, string>} */
  const states = new Map();
  for (const item of items()) {
    const { subject, name } = readRow(item);
    const key = `${subject} ${name}`;
    if ((states.get(key) ?? "held") === "held") states.set(key, item.dataset.state ?? "");
    operandOf(item).placeholder = find("select", HTMLSelectElement, item).selectedOptions[0]?.dataset.example ?? "";
  }
  for (const line of document.querySelectorAll("[data-pick]")) {
    line.setAttribute("data-state", states.get(line.getAttribute("data-name") ?? "") ?? "");
  }
}

/** Says in a sentence what approving would mean. */
export function summary() {
  const count = (/** @type {string} */ state) => items().filter((item) => item.dataset.state === state).length;
  const [broken, unchecked] = [count("broken"), count("unchecked")];
  if (count("invalid")) return "Mend or remove the check that is not valid.";
  if (broken) return `${broken === 1 ? "1 check breaks" : `${broken} checks break`} on this answer, so a run that gets it will fail.`;
  if (unchecked) return `${unchecked} of ${items().length} could not be tried on this answer.`;
  return "Every check holds on this answer.";
}
