// The editor's view, which shows one document at a time: the draft or a file.
// A document has `state`, `scheduleCheck()`, `handleUpdate(update)`, and `isChecking`, `error` and `languages`.

import { acceptActiveFinding, closePopover, selectAdjacentFinding } from "./commands.js";
import { getElement, requestRender } from "./dom.js";
import { translate } from "./i18n.js";
import { popoverExtension } from "./popover.js";
import { changeTerms, listEffectValues, reviewExtension } from "./state.js";
import {
  EditorState,
  EditorView,
  history,
  insertNewline,
  isolateHistory,
  keymap,
  redo,
  runScopeHandlers,
  standardKeymap,
  undo,
} from "./vendor/codemirror.js";

/** These keys also work while the focus is outside the text. */
const PAGE_BINDINGS = [
  { key: "F8", run: (view) => selectAdjacentFinding(view, 1), shift: (view) => selectAdjacentFinding(view, -1) },
  { key: "Escape", run: closePopover },
  { key: "Mod-z", run: undo, shift: redo, preventDefault: true },
  { key: "Mod-y", run: redo, preventDefault: true },
].map((binding) => ({ ...binding, scope: "editor page" }));

const isHistoryTransaction = (transaction) => transaction.isUserEvent("undo") || transaction.isUserEvent("redo");

/** History scrolls to the selection that it restores, which can be far from the changes of Accept all. */
function scrollToChange(transaction) {
  if (!isHistoryTransaction(transaction) || !transaction.docChanged) return null;
  const { head } = transaction.newSelection.main;
  let nearestOffset = Infinity;
  transaction.changes.iterChangedRanges((_from, _to, newFrom, newTo) => {
    const offset = Math.min(Math.max(head, newFrom), newTo);
    if (Math.abs(offset - head) < Math.abs(nearestOffset - head)) nearestOffset = offset;
  });
  return { effects: EditorView.scrollIntoView(nearestOffset) };
}

/** History would otherwise join these with the typing that follows them. */
function isolateClipboardChange(transaction) {
  const isIsolated = ["input.paste", "input.drop", "delete.cut"].some((event) => transaction.isUserEvent(event));
  return isIsolated ? { annotations: isolateHistory.of("full") } : null;
}

function handleUpdate(update) {
  currentDocument.state = update.state;
  if (!update.transactions.length) return;
  currentDocument.handleUpdate(update);
  for (const transaction of update.transactions.filter(isHistoryTransaction)) {
    for (const detail of listEffectValues(transaction, changeTerms))
      dispatchEvent(new CustomEvent("revertterms", { detail }));
  }
  requestRender();
}

const nonceExtension = EditorView.cspNonce.of(document.querySelector("script").nonce);
const commonExtensions = [
  nonceExtension,
  reviewExtension,
  popoverExtension,
  history(),
  keymap.of([
    ...PAGE_BINDINGS,
    { key: "Enter", run: acceptActiveFinding },
    { key: "Enter", run: insertNewline, shift: insertNewline },
    ...standardKeymap,
  ]),
  EditorState.transactionExtender.of(scrollToChange),
  EditorState.transactionExtender.of(isolateClipboardChange),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of(() => ({ id: "text", "aria-label": translate("text"), "aria-describedby": "hint" })),
  EditorView.updateListener.of(handleUpdate),
];

export const view = new EditorView({ parent: getElement("editor"), extensions: nonceExtension });
export let currentDocument;

export const createState = (doc, extensions) => EditorState.create({ doc, extensions: [commonExtensions, extensions] });

export function showDocument(reviewDocument) {
  currentDocument = reviewDocument;
  view.setState(reviewDocument.state);
  view.dispatch({ effects: EditorView.scrollIntoView(view.state.selection.main.head, { y: "center" }) });
  reviewDocument.scheduleCheck();
}

/** Apply a transaction to a document, whether or not it is shown. */
export function updateDocument(reviewDocument, spec) {
  if (reviewDocument === currentDocument) view.dispatch(spec);
  else reviewDocument.state = reviewDocument.state.update(spec).state;
  requestRender();
}

addEventListener("keydown", (event) => {
  if (event.isComposing || event.target.closest("#text, #key, dialog")) return;
  if (runScopeHandlers(view, event, "page")) event.preventDefault();
});
addEventListener("click", (event) => {
  if (!event.composedPath().some((node) => node.matches?.("#editor, #findings, dialog"))) closePopover(view);
});
