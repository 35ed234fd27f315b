// The steps on the flow editor's page. The server reads and judges them; this only moves text.
import { find } from "./expectation_editing.js";
import { readRows, writeRows } from "./expectation_sheet.js";

/** @typedef {{name: string, where: string}} Capture */
/** @typedef {ReturnType<typeof readStep>} Step */

const list = find("#steps", HTMLOListElement);
const fieldNames = /** @type {const} */ (["as", "method", "route", "bodyKey", "body", "more"]);

export const steps = () => [...list.children];

/** @param {ParentNode} root @param {string} name */
export const field = (root, name) => /** @type {HTMLInputElement} */ (find(`[name=${name}]`, HTMLElement, root));

/** @param {string} selector */
const fromTemplate = (selector) => find("li", HTMLLIElement, document.importNode(find(selector, HTMLTemplateElement).content, true));

/** @param {Element} step @returns {Capture[]} */
const readCaptures = (step) => [...step.querySelectorAll(".capture-row")].map((row) => ({ name: field(row, "capture").value, where: field(row, "where").value }));

/** @param {Element} step */
export function readStep(step) {
  const fields = /** @type {Record<(typeof fieldNames)[number], string>} */ (Object.fromEntries(fieldNames.map((name) => [name, field(step, name).value])));
  return { ...fields, captures: readCaptures(step), rows: readRows(step) };
}

/** Without a sheet, the step is blank. @param {Step} [sheet] */
export function addStep(sheet) {
  const step = list.appendChild(fromTemplate("#step-template"));
  if (sheet) {
    for (const name of fieldNames) field(step, name).value = sheet[name];
    for (const capture of sheet.captures) addCapture(step, capture);
    writeRows(step, sheet.rows);
    field(step, "more").closest("details")?.toggleAttribute("open", sheet.more !== "");
  }
  return step;
}

/** @param {Element} step @param {Capture} capture */
export function addCapture(step, { name, where }) {
  const row = find(".captures", HTMLElement, step).appendChild(fromTemplate("#capture-template"));
  field(row, "capture").value = name;
  field(row, "where").value = where;
  return row;
}

/** Captures what was clicked in a step's answer, and gives the capture's row. @param {Element} step @param {import("./expectation_sheet.js").Row} pick */
export function capturePick(step, { subject, name: path, operand }) {
  // Of a Location, the part worth keeping is the id at its end.
  const isLocation = subject === "responseHeaders" && path === "location" && /\/[^/?]+\/?$/.test(operand);
  const where = isLocation ? "location:/([^/?]+)/?$" : subject === "responseHeaders" ? `header:${path}` : path;
  const known = [...step.querySelectorAll(".capture-row")].find((row) => field(row, "where").value === where);
  if (known) return known;
  const lastWord = (/** @type {string} */ text) => text.match(/[A-Za-z]\w*/g)?.pop() ?? "value";
  const resource = lastWord(field(step, "route").value.replace(/\?.*|\{\{.*?\}\}/g, "")).replace(/ies$/, "y").replace(/([^s])s$/, "$1");
  const wanted = isLocation || /^(id|uuid|pk)$/i.test(lastWord(path)) ? resource : lastWord(path);
  const taken = ["sent", "body", "query", "params", "item", "user", "other", ...steps().flatMap(readCaptures).map((capture) => capture.name)];
  let name = wanted;
  for (let n = 2; taken.includes(name); n++) name = `${wanted}${n}`;
  return addCapture(step, { name, where });
}

/** @param {Element} step @param {string} direction */
export function moveStep(step, direction) {
  // The neighbour moves, so that the button keeps the focus.
  if (direction === "up" && step.previousElementSibling) step.after(step.previousElementSibling);
  if (direction === "down" && step.nextElementSibling) step.before(step.nextElementSibling);
}
