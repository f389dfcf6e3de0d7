// The document that the user types in. It is checked as it changes, and stored in the browser.

import { checkText } from "./api.js";
import { requestRender } from "./dom.js";
import { createState, currentDocument, updateDocument, view } from "./editor.js";
import { createMessage } from "./i18n.js";
import { getCheckOptions } from "./options.js";
import { ignoredField, setFindings } from "./state.js";
import { loadItem, saveItem } from "./storage.js";
import { placeholder } from "./vendor/codemirror.js";

const DEBOUNCE_MS = 350;
const RETRY_DELAY_MS = 3000;
const SAVE_DELAY_MS = 1000;
const TRANSIENT_ERROR_CODES = ["unreachable", "busy", "timeout"];
/** A reloaded tab gets its own draft, and a new tab gets the one that was edited last. */
const STORAGE_AREAS = ["sessionStorage", "localStorage"];

function loadState() {
  const area = STORAGE_AREAS.find((name) => loadItem("text", name) !== null);
  const ignoredEntries = JSON.parse(loadItem("ignored", area) ?? "[]");
  const extensions = [ignoredField.init(() => ignoredEntries), placeholder(() => createMessage("span", "placeholder"))];
  return createState(loadItem("text", area) ?? "", extensions);
}

class Draft {
  state = loadState();
  isChecking = false;
  error = null;
  /** The recognized languages, or null if there is no result for the text. */
  languages = null;
  hasStorageFailed = false;
  #checkTimer;
  #saveTimer;
  #abortController;

  handleUpdate({ docChanged, startState, state }) {
    if (docChanged) this.scheduleCheck(DEBOUNCE_MS);
    if (docChanged || startState.field(ignoredField) !== state.field(ignoredField)) {
      this.#saveTimer ??= setTimeout(() => this.save(), SAVE_DELAY_MS);
    }
  }

  /** Abort the request in flight, whose response would be stale, and start another after `delayMs`. */
  scheduleCheck(delayMs = 0) {
    clearTimeout(this.#checkTimer);
    this.#abortController?.abort();
    this.isChecking = this.state.doc.length > 0;
    if (this.isChecking) this.#checkTimer = setTimeout(() => this.#check(), delayMs);
    else this.error = this.languages = null;
    requestRender();
  }

  /** Does nothing unless the draft has changed, so closing an idle tab never overwrites another tab's draft. */
  save() {
    if (this.#saveTimer === undefined) return;
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    const [text, ignored] = [this.state.doc.toString(), JSON.stringify(this.state.field(ignoredField))];
    const results = STORAGE_AREAS.map((area) => saveItem("text", text, area) && saveItem("ignored", ignored, area));
    this.hasStorageFailed = results.includes(false);
    requestRender();
  }

  async #check() {
    // During an IME composition, the text includes pinyin or Telex keys.
    if (currentDocument === this && view.composing) return this.scheduleCheck(DEBOUNCE_MS);
    const text = this.state.doc.toString();
    const { signal } = (this.#abortController = new AbortController());
    try {
      const { edits, languages } = await checkText(text, getCheckOptions(), signal);
      signal.throwIfAborted();
      [this.error, this.languages] = [null, text.trim() ? languages : null];
      updateDocument(this, { effects: setFindings.of(edits.map((edit) => ({ from: edit.from, to: edit.to, edit }))) });
    } catch (error) {
      if (signal.aborted) return;
      [this.error, this.languages] = [error, null];
      if (TRANSIENT_ERROR_CODES.includes(error.code))
        this.#checkTimer = setTimeout(() => this.#check(), RETRY_DELAY_MS);
    }
    this.isChecking = false;
    requestRender();
  }
}

export const draft = new Draft();

addEventListener("resultsinvalid", () => draft.scheduleCheck());
// A phone can discard a hidden tab without firing pagehide.
for (const type of ["pagehide", "visibilitychange"]) addEventListener(type, () => draft.save());
addEventListener("beforeunload", (event) => {
  draft.save();
  if (draft.hasStorageFailed && draft.state.doc.length) event.preventDefault();
});
