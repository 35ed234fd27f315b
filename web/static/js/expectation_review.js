// Correcting one declaration beside the answer that the app gave.
import { explain, find, post } from "./expectation_editing.js";
import { enableEditing, form } from "./expectation_form.js";
import { clickRows, decorate, readRows, scopeOf, showTrials, summary, writeRows } from "./expectation_sheet.js";

const scope = scopeOf(form);
const request = find("[name=request]", HTMLTextAreaElement);
const read = () => ({ request: request.value, rows: readRows(scope) });

/** @param {ReturnType<typeof read>} sheet */
function write(sheet) {
  request.value = sheet.request;
  writeRows(scope, sheet.rows);
}

/** @param {() => boolean} isLatest */
async function tryOut(isLatest) {
  const answer = await post(`${form.dataset.url}/try`, read());
  if (!isLatest()) return;
  if (answer.status !== 200) explain(answer);
  /** @type {{trials?: import("./expectation_sheet.js").Trial[], problem?: string}} */
  const { trials = [], problem } = answer.body;
  showTrials(scope, trials);
  decorate(scope);
  const unexplained = problem && !trials.some((trial) => trial.invalid);
  find("#sheet-summary", HTMLElement).textContent = unexplained ? `Not valid: ${problem}.` : summary(scope);
}

if (document.getElementById("approve")) {
  find("#sheet-summary", HTMLElement).textContent = summary(scope);
  enableEditing({ read, write, click: clickRows, tryOut });
}
decorate(scope);
