// The dictionary's dialog. Its terms are in the server's word list if that is exposed, and otherwise in this browser.

import { addTerm, ApiError, listTerms, removeTerm } from "./api.js";
import { dispatchUndoStep, focusEditor } from "./commands.js";
import { createButton, createElement, getElement, setText } from "./dom.js";
import { view } from "./editor.js";
import { formatError, showError, translate } from "./i18n.js";
import { invalidateResults, loadLocalTerms } from "./options.js";
import { changeTerms } from "./state.js";
import { showToast } from "./status.js";
import { saveItem } from "./storage.js";

const MAX_LISTED_TERMS = 200;
const [dialog, input] = [getElement("dictionary"), getElement("term")];
/** The most recently added term is first. */
let terms = [];
let isLocal = false;
/** Whether the dialog was opened for a finding, so that adding its term completes the task. */
let isForFinding = false;
/** Operations run in sequence, so that an undo cannot overtake the change that it reverts. */
let operationQueue = Promise.resolve();

function enqueueOperation(operation) {
  operationQueue = operationQueue.then(operation).then(
    () => showError(getElement("dictionary-error"), null),
    (error) => (dialog.open ? showError(getElement("dictionary-error"), error) : showToast(formatError(error))),
  );
}

async function loadTerms() {
  const serverTerms = await listTerms().catch((error) =>
    error.code === "private_dictionary" ? null : Promise.reject(error),
  );
  isLocal = !serverTerms;
  terms = [...new Set([...(serverTerms ?? []), ...loadLocalTerms()])].reverse();
  setText(getElement("dictionary-location"), translate(isLocal ? "termsInBrowser" : "termsOnServer", terms.length));
  renderTerms();
}

function renderTerms() {
  const filter = isForFinding ? "" : input.value.trim();
  const items = terms
    .filter((term) => term.includes(filter))
    .slice(0, MAX_LISTED_TERMS)
    .map((term) => {
      const button = createButton(
        "secondary",
        () => enqueueOperation(() => changeTerm(term, false)),
        translate("remove"),
      );
      button.ariaLabel = `${translate("remove")} ${term}`;
      return createElement("li", {}, createElement("span", {}, term), button);
    });
  getElement("terms").replaceChildren(...items);
}

async function storeTerm(term, isAdded) {
  if (!isLocal) await (isAdded ? addTerm : removeTerm)(term);
  const localTerms = loadLocalTerms()
    .filter((item) => item !== term)
    .concat(isLocal && isAdded ? [term] : []);
  if (!saveItem("terms", JSON.stringify(localTerms)) && isLocal) throw new ApiError("storage_failed");
  invalidateResults();
  showToast(translate(isAdded ? "termAdded" : "termRemoved", term));
}

/** Only a real change enters the history: undo must not remove a term that was already there. */
async function changeTerm(term, isAdded) {
  await loadTerms();
  if (terms.includes(term) !== isAdded) {
    await storeTerm(term, isAdded);
    dispatchUndoStep(view, { effects: changeTerms.of({ entries: [term], isAdded }) });
  }
  if (isAdded) input.value = "";
  if (isAdded && isForFinding) return dialog.close();
  await loadTerms();
  input.focus();
}

function openDictionary(suggestedTerm = "") {
  [input.value, isForFinding] = [suggestedTerm, Boolean(suggestedTerm)];
  dialog.showModal();
  enqueueOperation(loadTerms);
}

input.oninput = renderTerms;
getElement("add-term").onsubmit = (event) => {
  event.preventDefault();
  const term = input.value.trim();
  if (term) enqueueOperation(() => changeTerm(term, true));
};
dialog.onclose = () => isForFinding && focusEditor(view);
getElement("close-dictionary").onclick = () => dialog.close();
getElement("open-dictionary").onclick = () => openDictionary();
addEventListener("suggestterm", ({ detail }) => openDictionary(detail));
addEventListener("revertterms", ({ detail: { entries, isAdded } }) =>
  enqueueOperation(() => storeTerm(entries[0], isAdded)),
);
