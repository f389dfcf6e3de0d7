// The reviewer's actions on the editor's view.

import { formatAnnouncement } from "./cards.js";
import {
  activeFindingField,
  changeAccepted,
  changeIgnored,
  findCurrentIndex,
  ignoredField,
  isAutomatic,
  isOccurrence,
  listFindings,
  listSuggestions,
  setActiveFinding,
} from "./state.js";
import { EditorView, isolateHistory } from "./vendor/codemirror.js";

/** Leaves room for the popover. */
const SCROLL_MARGIN_PX = 80;

export function focusEditor(view) {
  // On a phone, the focus would open the virtual keyboard.
  if (!matchMedia("(pointer: coarse)").matches) view.focus();
}

export function dispatchUndoStep(view, spec) {
  view.dispatch({ ...spec, annotations: isolateHistory.of("full") });
  focusEditor(view);
}

/** The caret moves to the end of `finding`, and the focus stays in the text, so typing never presses a button. */
export function selectFinding(view, finding) {
  const effects = [
    setActiveFinding.of({ ...finding, isFromKeyboard: true }),
    EditorView.scrollIntoView(finding.to, { yMargin: Math.min(SCROLL_MARGIN_PX, view.scrollDOM.clientHeight / 3) }),
    EditorView.announce.of(formatAnnouncement(finding.edit)),
  ];
  view.dispatch({ selection: { anchor: finding.to }, effects });
  focusEditor(view);
}

/** `step` is 1 for the next finding and -1 for the previous one. Both wrap around. */
export function selectAdjacentFinding(view, step) {
  const [findings, { head }] = [listFindings(view.state), view.state.selection.main];
  let index =
    step > 0
      ? Math.max(
          0,
          findings.findIndex(({ to }) => to > head),
        )
      : findings.findLastIndex(({ from }) => from < head);
  if (view.state.field(activeFindingField)) index = findCurrentIndex(view.state) + step;
  if (findings.length) selectFinding(view, findings.at(index % findings.length));
  return true;
}

export function closePopover(view) {
  if (!view.state.field(activeFindingField)) return false;
  if (view.dom.contains(document.activeElement)) focusEditor(view);
  view.dispatch({ effects: setActiveFinding.of(null) });
  return true;
}

/** `choices` are findings, each with its `replacement`. */
function acceptChoices(view, choices, selection) {
  const changes = choices.map(({ from, to, replacement }) => ({ from, to, insert: replacement }));
  const effects = changeAccepted.of({ entries: choices, isAdded: true });
  dispatchUndoStep(view, { changes, effects, selection, userEvent: "accept" });
}

export function acceptFinding(view, finding, replacement) {
  acceptChoices(view, [{ ...finding, replacement }], { anchor: finding.from + replacement.length });
}

/** After a click on an underline, Enter still inserts a line break. */
export function acceptActiveFinding(view) {
  const active = view.state.field(activeFindingField);
  if (!active?.isFromKeyboard) return false;
  const [replacement] = listSuggestions(active.edit);
  if (replacement !== undefined) acceptFinding(view, active, replacement);
  return true;
}

export function acceptAllFindings(view) {
  const findings = listFindings(view.state).filter(({ edit }) => isAutomatic(edit));
  acceptChoices(
    view,
    findings.map((finding) => ({ ...finding, replacement: finding.edit.replacement })),
  );
}

export function ignoreFinding(view, { from, to, edit: { original, replacement } }, allOccurrences) {
  const entry = allOccurrences ? { original, replacement } : { from, to, original };
  dispatchUndoStep(view, { effects: changeIgnored.of({ entries: [entry], isAdded: true }), selection: { anchor: to } });
}

export function restoreIgnored(view) {
  dispatchUndoStep(view, { effects: changeIgnored.of({ entries: view.state.field(ignoredField), isAdded: false }) });
}

/** Also forgets what was ignored. */
export function replaceText(view, text) {
  const rules = view.state.field(ignoredField).filter((entry) => !isOccurrence(entry));
  const effects = changeIgnored.of({ entries: rules, isAdded: false });
  dispatchUndoStep(view, {
    changes: { from: 0, to: view.state.doc.length, insert: text },
    effects,
    selection: { anchor: text.length },
  });
}
