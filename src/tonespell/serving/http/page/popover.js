// The popover of the active finding.

import { createDetails, formatSuggestion } from "./cards.js";
import { acceptFinding, ignoreFinding } from "./commands.js";
import { createButton, createElement } from "./dom.js";
import { translate } from "./i18n.js";
import { activeFindingField, listFindings, listSuggestions, setActiveFinding } from "./state.js";
import { Decoration, EditorView, showTooltip, tooltips } from "./vendor/codemirror.js";

function createPopover(view, finding) {
  const { edit } = finding;
  const candidates = listSuggestions(edit).map((text) => {
    const className = text === edit.replacement ? "primary" : "";
    return createButton(className, () => acceptFinding(view, finding, text), formatSuggestion(text));
  });
  const note = createElement(
    "p",
    { title: edit.unsafe_reason ?? "" },
    translate(edit.unsafe_reason ? "unsafe" : "noSuggestion"),
  );
  const actions = [
    createButton("secondary", () => ignoreFinding(view, finding, false), translate("ignore")),
    createButton("secondary", () => ignoreFinding(view, finding, true), translate("ignoreAll")),
    createButton(
      "secondary",
      () => dispatchEvent(new CustomEvent("suggestterm", { detail: edit.term })),
      translate("addTerm", edit.term),
    ),
  ];
  return createElement(
    "div",
    { id: "popover", className: edit.severity, role: "dialog", ariaLabel: translate("suggestions") },
    createDetails(edit),
    candidates.length ? createElement("div", { className: "candidates" }, ...candidates) : note,
    createElement("div", { className: "actions" }, ...actions),
  );
}

function activateClickedMark({ target }, view) {
  const mark = target.closest("mark");
  if (!mark || !view.state.selection.main.empty) return;
  const offset = view.posAtDOM(mark);
  const finding = listFindings(view.state).findLast(({ from }) => from <= offset);
  if (finding) view.dispatch({ effects: setActiveFinding.of(finding) });
}

/** The popover may extend above the editor, but not over the list beside or below it. */
function getPopoverBounds(view) {
  const { left, right, bottom } = view.dom.getBoundingClientRect();
  return { left, right, top: 0, bottom };
}

export const popoverExtension = [
  tooltips({ tooltipSpace: getPopoverBounds }),
  showTooltip.from(activeFindingField, (finding) => {
    const create = (view) => ({ dom: createPopover(view, finding), offset: { x: -14, y: 6 }, resize: false });
    return finding && { pos: finding.from, create };
  }),
  EditorView.decorations.from(activeFindingField, (finding) =>
    Decoration.set(finding?.edit.original ? Decoration.mark({ class: "active" }).range(finding.from, finding.to) : []),
  ),
  EditorView.domEventObservers({ click: activateClickedMark }),
];
