// The flow editor: steps beside their answers, and a trial on a fresh copy of the app.
import { explain, find, notify, post } from "./expectation_editing.js";
import { enableEditing, form } from "./expectation_form.js";
import { clickRows, decorate, scopeOf, showTrials } from "./expectation_sheet.js";
import { addCapture, addStep, capturePick, field, moveStep, readStep, steps } from "./flow_steps.js";

const pollPause = 300;
/** The trial whose answers are shown, or 0. */
let trial = 0;
let retry = () => {};
/** @type {WeakMap<Element, string>} */
const shownHTML = new WeakMap();

const read = () => ({ flow: { name: field(form, "flow").value, note: field(form, "note").value, steps: steps().map(readStep) } });

/** @param {ReturnType<typeof read>} work */
function write({ flow }) {
  field(form, "flow").value = flow.name;
  field(form, "note").value = flow.note;
  for (const step of steps()) step.remove();
  for (const step of flow.steps) addStep(step);
}

/** @param {Element} target */
function click(target) {
  const step = scopeOf(target);
  const pick = JSON.parse(target.closest("[data-pick]")?.getAttribute("data-pick") ?? "null");
  const direction = target.closest("[data-move]")?.getAttribute("data-move");
  if (pick && pick.subject !== "status" && field(form, "pick").value === "capture") {
    field(capturePick(step, pick), "capture").select();
  } else if (target.closest("[data-add-capture]")) {
    field(addCapture(step, { name: "", where: "" }), "capture").focus();
  } else if (target.closest("#add-step")) {
    field(addStep(), "route").select();
  } else if (direction) {
    moveStep(step, direction);
  } else if (target.closest(".step-tools [data-remove]") && !confirm("Remove this step?")) {
    return false;
  } else {
    return clickRows(target);
  }
  return true;
}

/** Leaves alone what has not changed, with its focus and scrolling. The server rendered and escaped the HTML. @param {Element} host @param {string} html */
function show(host, html) {
  if (shownHTML.get(host) !== html) host.innerHTML = html;
  shownHTML.set(host, html);
}

/** @param {() => boolean} isLatest */
async function tryOut(isLatest) {
  const answer = await post(`${form.dataset.url}/try`, { ...read(), trial });
  if (!isLatest()) return;
  if (answer.status !== 200) explain(answer);
  /** @type {{steps?: {problem: string, answer: string, trials: import("./expectation_sheet.js").Trial[] | null}[], problem?: string, outcome?: string, running?: boolean}} */
  const { steps: results, problem, outcome = "", running } = answer.body;
  steps().forEach((step, i) => {
    const result = results?.[i];
    find("[data-problem]", HTMLElement, step).textContent = result?.trials?.some((row) => row.invalid) ? "" : (result?.problem ?? "");
    show(find(".step-answer", HTMLElement, step), result?.answer ?? "");
    showTrials(step, result?.trials ?? []);
    decorate(step);
  });
  show(find("#trial", HTMLElement), outcome);
  find("#sheet-summary", HTMLElement).textContent = problem ? `Not valid: ${problem}.` : "";
  if (running) setTimeout(() => isLatest() && retry(), pollPause);
}

async function startTrial() {
  const answer = await post(`${form.dataset.url}/trial`, { ...read(), trial });
  if (answer.status !== 200) return explain(answer);
  notify("");
  trial = answer.body.trial;
  document.getElementById("answers-from")?.remove();
  retry();
}

if (document.getElementById("approve")) {
  retry = enableEditing({ read, write, click, tryOut, more: () => ({ trial }) });
  find("#try", HTMLElement).addEventListener("click", () => void startTrial());
}
steps().forEach(decorate);
