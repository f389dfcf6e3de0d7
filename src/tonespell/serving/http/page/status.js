// The status line, the notice, and the form for the API key. They never scroll out of view.

import { ApiError, connection, setApiKey } from "./api.js";
import { addRenderer, getElement, requestRender, setText } from "./dom.js";
import { draft } from "./draft.js";
import { currentDocument } from "./editor.js";
import { formatError, formatLanguages, showError, translate } from "./i18n.js";
import { invalidateResults } from "./options.js";
import { listFindings } from "./state.js";

const TOAST_DURATION_MS = 6000;
let toastTimer;

export function showToast(message) {
  getElement("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (getElement("toast").textContent = ""), TOAST_DURATION_MS);
}

/** The key of the message that describes the result for the current document. */
function getStatusKey() {
  const { state, isChecking, error, languages } = currentDocument;
  if (isChecking) return "checking";
  if (!languages) return error ? "unchecked" : "idle";
  if (listFindings(state).length) return "found";
  return languages.length ? "clean" : "unrecognized";
}

/** A file's error is shown in its row. */
function getNoticeError() {
  if (connection.keyError) return null;
  if (!connection.isReachable) return new ApiError("unreachable");
  if (currentDocument !== draft) return null;
  return draft.error ?? (draft.hasStorageFailed ? new ApiError("storage_failed") : null);
}

function renderKeyForm() {
  const form = getElement("key");
  const wasHidden = form.hidden;
  form.hidden = !connection.keyError;
  if (form.hidden) return;
  setText(getElement("key-message"), formatError(connection.keyError));
  // Taking the focus from the text would send the user's next keystrokes into the form.
  if (wasHidden && document.activeElement.id !== "text") form.elements.key.focus();
}

addRenderer(() => {
  const [key, count] = [getStatusKey(), listFindings(currentDocument.state).length];
  const message = translate(key, count);
  setText(getElement("status"), key === "idle" ? "" : message);
  setText(getElement("languages"), formatLanguages(currentDocument.languages ?? []));
  setText(getElement("empty-message"), message);
  getElement("empty").hidden = count > 0;
  getElement("choose-language").hidden = key !== "unrecognized";
  showError(getElement("notice"), getNoticeError());
  renderKeyForm();
});

getElement("key").onsubmit = (event) => {
  event.preventDefault();
  setApiKey(event.target.elements.key.value.trim());
  event.target.reset();
  draft.error = null;
  invalidateResults();
  requestRender();
};
