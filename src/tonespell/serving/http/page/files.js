// The rows of dropped or selected files, above the editor.

import { addRenderer, getElement, requestRender, setText } from "./dom.js";
import { draft } from "./draft.js";
import { currentDocument, showDocument } from "./editor.js";
import { FileReview } from "./file-review.js";
import { showError, translate, translateElements } from "./i18n.js";
import { listFindings } from "./state.js";

const ENCODING_ERROR_CODES = ["invalid_encoding", "not_text", "unwritable_file"];
/** Maps each FileReview to the elements of its row, by class name. */
const rowsByFile = new Map();

const confirmDiscard = (file) => !file.hasUnsavedEdits || confirm(translate("discard", file.name));

function dismissFile(file) {
  if (!confirmDiscard(file)) return;
  file.abortCheck();
  rowsByFile.get(file).row.remove();
  rowsByFile.delete(file);
  if (file === currentDocument) showDocument(draft);
  getElement("choose").focus();
  requestRender();
}

function createRow(file) {
  const row = getElement("file-row").content.firstElementChild.cloneNode(true);
  const elements = Object.fromEntries([...row.children].map((node) => [node.classList[0], node]));
  translateElements(row);
  elements.name.textContent = file.name;
  elements.name.onclick = () => showDocument(file);
  elements.download.onclick = () => file.download();
  elements.retry.onclick = () => file.retryCheck();
  elements.dismiss.onclick = () => dismissFile(file);
  elements.encoding.onchange = ({ target }) => {
    if (confirmDiscard(file)) {
      file.encoding = target.value || undefined;
      file.retryCheck();
    }
    target.value = file.encoding ?? "";
  };
  getElement("files").append(row);
  return { row, ...elements };
}

/** The first of `files` to be checked is shown, unless the user has meanwhile typed or selected another document. */
function addFiles(files) {
  const [previousDocument, { doc }] = [currentDocument, draft.state];
  const showIfIdle = (file) => currentDocument === previousDocument && draft.state.doc === doc && showDocument(file);
  for (const file of files.map((item) => new FileReview(item, showIfIdle))) {
    rowsByFile.set(file, createRow(file));
    file.scheduleCheck();
  }
}

function formatProgress({ isChecking, result, state, accepted }) {
  if (isChecking) return translate("checking");
  if (!result) return "";
  const progress = translate("progress", accepted.length, listFindings(state).length);
  return result.warning ? `${progress} · ${translate("partial")}` : progress;
}

addRenderer(() => {
  getElement("files").hidden = !rowsByFile.size;
  getElement("show-draft").ariaCurrent = currentDocument === draft;
  for (const [file, elements] of rowsByFile) {
    const { result, error } = file;
    const hasBecomeCurrent = file === currentDocument && elements.name.ariaCurrent !== "true";
    const hasFailed = error && elements.retry.hidden;
    elements.name.ariaCurrent = file === currentDocument;
    elements.name.disabled = !result;
    setText(elements.progress, formatProgress(file));
    showError(elements.failure, error);
    const isShownText = file === currentDocument && !result.is_binary;
    elements.encoding.hidden = !(isShownText || file.encoding || ENCODING_ERROR_CODES.includes(error?.code));
    elements.retry.hidden = !error;
    setText(elements.download, result ? translate(result.is_annotated ? "downloadAnnotated" : "download") : "");
    elements.download.disabled = file.isDownloading || !file.accepted.length;
    if (hasBecomeCurrent || hasFailed) elements.row.scrollIntoView({ block: "nearest" });
  }
});

getElement("show-draft").onclick = () => showDocument(draft);
getElement("choose").onclick = () => getElement("file").click();
getElement("file").onchange = ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
};

function handleDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  event.stopPropagation(); // CodeMirror would insert the file's content.
  getElement("drop").hidden = event.type !== "dragover";
  if (event.type === "drop") addFiles([...event.dataTransfer.files]);
}

for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, handleDrag, { capture: true });
addEventListener("resultsinvalid", () => rowsByFile.forEach((_, file) => file.invalidateResult()));
addEventListener("beforeunload", (event) => {
  if ([...rowsByFile.keys()].some((file) => file.hasUnsavedEdits)) event.preventDefault();
});
