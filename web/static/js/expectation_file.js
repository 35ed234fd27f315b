// The whole expectations file in CodeMirror. The server's parser finds the faults.
import * as cm from "../vendor/codemirror.js";
import { Editing, explain, find, listClashes, notify, post } from "./expectation_editing.js";
import { expectationsLanguage } from "./expectation_language.js";

/** @typedef {{line: number, severity: "error" | "warning", message: string}} Remark */

const host = find("#file-editor", HTMLElement);
const { url = "", schema = "", text: saved = "" } = host.dataset;
const editable = "editable" in host.dataset;

/** @type {import("../vendor/codemirror.js").EditorView} */
const view = new cm.EditorView({
  parent: host,
  doc: saved,
  extensions: [
    cm.EditorView.cspNonce.of(find("meta[name=style-nonce]", HTMLElement).nonce ?? ""),
    cm.EditorView.contentAttributes.of({ "aria-label": "expectations.json", tabindex: "0" }),
    cm.EditorState.readOnly.of(!editable),
    cm.EditorView.lineWrapping,
    cm.EditorView.updateListener.of((update) => update.docChanged && editing?.changed()),
    cm.lineNumbers(),
    cm.history(),
    cm.highlightActiveLine(),
    cm.bracketMatching(),
    cm.closeBrackets(),
    cm.keymap.of([...cm.closeBracketsKeymap, ...cm.defaultKeymap, ...cm.historyKeymap, ...cm.lintKeymap]),
    expectationsLanguage(schema),
    editable ? [cm.lintGutter(), cm.linter(lint, { delay: 300 })] : [],
  ],
});

/** @type {Editing | null} */
const editing = editable ? new Editing(host, () => ({ text: text() }), (work) => replaceText(work.text)) : null;

function text() {
  return view.state.doc.toString();
}

/** @param {string} insert */
function replaceText(insert) {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
}

/** @param {number} number */
function goToLine(number) {
  const anchor = view.state.doc.line(Math.min(Math.max(number, 1), view.state.doc.lines)).from;
  view.dispatch({ selection: { anchor }, effects: cm.EditorView.scrollIntoView(anchor, { y: "center" }) });
  view.focus();
}

/** @param {import("../vendor/codemirror.js").EditorView} editor */
async function lint({ state: { doc } }) {
  const answer = await post(`${url}/lint`, { text: doc.toString() });
  if (answer.status !== 200) explain(answer);
  /** @type {Remark[]} */
  const remarks = answer.status === 200 ? answer.body : [];
  if (doc === view.state.doc) find("#remarks", HTMLElement).replaceChildren(...remarks.map(remarkItem));
  return remarks.map(({ line, severity, message }) => {
    const { from, to, text } = doc.line(Math.min(line, doc.lines));
    return { from: from + Math.max(text.search(/\S/), 0), to, severity, message };
  });
}

/** @param {Remark} remark */
function remarkItem({ line, severity, message }) {
  const button = Object.assign(document.createElement("button"), { className: severity, textContent: `Line ${line}: ${message}` });
  button.addEventListener("click", () => goToLine(line));
  const item = document.createElement("li");
  item.append(button);
  return item;
}

/** @param {HTMLInputElement} chooser */
async function importFile(chooser) {
  const upload = new FormData();
  upload.set("file", chooser.files?.[0] ?? "");
  const sent = text();
  upload.set("text", sent);
  const answer = await post(`${url}/import`, upload);
  chooser.value = "";
  if (answer.status !== 200) return explain(answer);
  if (text() !== sent) return notify("error", "Not imported, since you typed while the file was being read. Import it again.");
  replaceText(answer.body.text);
  notify("info", answer.body.message);
}

/** @param {Editing} work */
function enableEditing(work) {
  /** @param {string} selector @param {() => unknown} act */
  const onClick = (selector, act) => find(selector, HTMLElement).addEventListener("click", act);
  const chooser = find("#import-file", HTMLInputElement);
  chooser.addEventListener("change", () => void importFile(chooser));
  onClick("#import", () => chooser.click());
  onClick("#save", () => work.save());
  onClick("#save-mine", () => work.save({ from: work.conflict.from }));
  onClick("#combine", () => combine(work));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    find("#save", HTMLElement).click();
  });
  work.restore();
}

/** The merge is of the text as it was sent, so it is asked for again after more typing. @param {Editing} work */
function combine(work) {
  const { sent, from, merged = "", clashes } = work.conflict;
  if (JSON.stringify(work.read()) !== sent) return work.save();
  work.from = from;
  replaceText(merged);
  work.changed();
  listClashes(clashes ?? []);
  return clashes ? notify("clashes") : notify("info", "The editor now has both changes. Look them over, then save.");
}

if (editing) enableEditing(editing);
const askedLine = /^#line-(\d+)$/.exec(location.hash);
if (askedLine) {
  history.replaceState(null, "", location.pathname);
  goToLine(Number(askedLine[1]));
}
