// The entry point: the header and the toolbar. Each other part of the page is a module that registers itself.

import { focusEditor, replaceText } from "./commands.js";
import "./dictionary.js";
import { addRenderer, getElement } from "./dom.js";
import { draft } from "./draft.js";
import { currentDocument, showDocument, view } from "./editor.js";
import "./files.js";
import { getPreferredLocale, setLocale, translate } from "./i18n.js";
import "./list.js";
import { EXAMPLE } from "./messages.js";
import { setActiveFinding } from "./state.js";
import { showToast } from "./status.js";
import { loadItem, saveItem } from "./storage.js";
import { redo, redoDepth, undo, undoDepth } from "./vendor/codemirror.js";

function changeLocale(locale) {
  setLocale((getElement("locale").value = locale));
  // Any transaction updates the editor's label, and renders the page.
  view.dispatch({ effects: setActiveFinding.of(null) });
}

async function copyText() {
  const text = view.state.doc.toString();
  // navigator.clipboard is undefined outside a secure context. CodeMirror's copy handler includes unrendered lines.
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else {
    view.focus();
    view.dispatch({ selection: { anchor: 0, head: text.length } });
    document.execCommand("copy");
  }
  showToast(translate("copied"));
}

/** A narrow screen hides the options by default. */
function setOptionsExpanded(isExpanded) {
  getElement("toggle-options").ariaExpanded = isExpanded;
  getElement("options").classList.toggle("expanded", isExpanded);
}

addRenderer(() => {
  const { state } = view;
  const isDraft = currentDocument === draft;
  getElement("undo").disabled = !undoDepth(state);
  getElement("redo").disabled = !redoDepth(state);
  getElement("copy").disabled = getElement("clear").disabled = !isDraft || !state.doc.length;
  getElement("example").hidden = !isDraft || state.doc.length > 0;
});

for (const [id, command] of Object.entries({ undo, redo })) {
  getElement(id).onclick = () => command(view) && focusEditor(view);
}
getElement("copy").onclick = copyText;
getElement("clear").onclick = () => {
  replaceText(view, "");
  draft.save();
  showToast(translate("cleared"));
};
getElement("example").onclick = () => replaceText(view, EXAMPLE);
getElement("toggle-options").onclick = ({ currentTarget }) => setOptionsExpanded(currentTarget.ariaExpanded !== "true");
getElement("choose-language").onclick = () => {
  setOptionsExpanded(true);
  getElement("options").elements.language.focus();
};
getElement("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  saveItem("theme", (dataset.theme = isDark ? "light" : "dark"));
};
getElement("locale").onchange = ({ target }) => {
  saveItem("locale", target.value);
  changeLocale(target.value);
};

document.documentElement.dataset.theme = loadItem("theme") ?? "";
showDocument(draft);
changeLocale(loadItem("locale") ?? getPreferredLocale());
