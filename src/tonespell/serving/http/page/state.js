// The review state of one text, as CodeMirror state fields: its findings, and what was ignored and accepted.
// An edit is the server's. A finding is {from, to, edit}, with offsets that follow the changes to the text.

import { createElement } from "./dom.js";
import { Decoration, EditorView, invertedEffects, StateEffect, StateField, WidgetType } from "./vendor/codemirror.js";

/** The replacements to choose from. An edit of kind "unknown" has only alternatives, and an unsafe one has none. */
export function listSuggestions({ original, replacement, alternatives, unsafe_reason }) {
  return unsafe_reason ? [] : [replacement, ...alternatives].filter((text) => text !== original);
}

export const isAutomatic = (edit) => listSuggestions(edit)[0] === edit.replacement;

const touches = (range, from, to) => range.from <= to && from <= range.to;
const overlaps = (range, from, to) =>
  range.from === range.to ? touches(range, from, to) : range.from < to && from < range.to;

// Ignored entries: an occurrence is {from, to, original}, and a rule for all occurrences is {original, replacement}.

export const isOccurrence = (entry) => "from" in entry;
const getEntryKey = ({ from, original, replacement }) => JSON.stringify([original, from ?? replacement]);

function isEntryModified(entry, changes) {
  let isModified = false;
  if (isOccurrence(entry)) changes.iterChangedRanges((from, to) => (isModified ||= overlaps(entry, from, to)));
  return isModified;
}

function mapEntries(entries, changes) {
  return entries.flatMap((entry) => {
    if (!isOccurrence(entry)) return [entry];
    const from = changes.mapPos(entry.from, 1);
    return isEntryModified(entry, changes) ? [] : [{ ...entry, from, to: from + entry.original.length }];
  });
}

// The value of each of these three effects is {entries, isAdded}, so that undo only negates `isAdded`.
export const changeIgnored = StateEffect.define({
  map: (value, changes) => ({ ...value, entries: mapEntries(value.entries, changes) }),
});
/** The entries are {edit, replacement}. */
export const changeAccepted = StateEffect.define();
/** The entries are terms. No field holds them: the effect only puts a change to the dictionary in the history. */
export const changeTerms = StateEffect.define();
export const setFindings = StateEffect.define();
/** A finding with `isFromKeyboard`, or null. */
export const setActiveFinding = StateEffect.define();

export const listEffectValues = (transaction, type) =>
  transaction.effects.filter((effect) => effect.is(type)).map((effect) => effect.value);

function applyEntryChanges(entries, changes, getKey) {
  for (const change of changes) {
    const keys = new Set(change.entries.map(getKey));
    entries = entries.filter((entry) => !keys.has(getKey(entry))).concat(change.isAdded ? change.entries : []);
  }
  return entries;
}

export const ignoredField = StateField.define({
  create: () => [],
  update(entries, transaction) {
    if (transaction.docChanged && entries.length) entries = mapEntries(entries, transaction.changes);
    return applyEntryChanges(entries, listEffectValues(transaction, changeIgnored), getEntryKey);
  },
});

/** Only the state of a file has this field. It is sorted by offset. */
export const acceptedField = StateField.define({
  create: () => [],
  update(entries, transaction) {
    const changes = listEffectValues(transaction, changeAccepted);
    if (!changes.length) return entries;
    return applyEntryChanges(entries, changes, ({ edit }) => edit.from).sort(
      (left, right) => left.edit.from - right.edit.from,
    );
  },
});

function invertEffects(transaction) {
  const { changes, docChanged, startState } = transaction;
  // The change to the text by itself drops the ignored occurrences that it modifies, and its inverse restores them.
  const isInverted = (type, entry) => !(type === changeIgnored && docChanged && isOccurrence(entry));
  const effects = [changeIgnored, changeAccepted, changeTerms].flatMap((type) =>
    listEffectValues(transaction, type).map(({ entries, isAdded }) =>
      type.of({ entries: entries.filter((entry) => isInverted(type, entry)), isAdded: !isAdded }),
    ),
  );
  const entries = startState.field(ignoredField).filter((entry) => isEntryModified(entry, changes));
  return entries.length ? [...effects, changeIgnored.of({ entries, isAdded: true })] : effects;
}

class InsertionMark extends WidgetType {
  constructor(className) {
    super();
    this.className = className;
  }
  eq = (other) => other.className === this.className;
  toDOM = () => createElement("mark", { className: this.className });
  ignoreEvent = () => false;
}

function createDecoration({ from, to, edit }) {
  const spec = { edit, tagName: "mark", class: edit.severity };
  return (from < to ? Decoration.mark(spec) : Decoration.widget({ edit, widget: new InsertionMark(spec.class) })).range(
    from,
    to,
  );
}

/** Typing next to a finding invalidates it, but accepting its neighbour does not. */
function mapDecorations(decorations, transaction) {
  const isInvalidated = transaction.isUserEvent("accept") ? overlaps : touches;
  transaction.changes.iterChangedRanges((filterFrom, filterTo) => {
    const filter = (from, to) => !isInvalidated({ from, to }, filterFrom, filterTo);
    decorations = decorations.update({ filter, filterFrom, filterTo });
  }, true);
  return decorations.map(transaction.changes);
}

/** Two decoration sets: `all`, and `visible`, which lacks the ignored findings. */
const findingsField = StateField.define({
  create: () => ({ all: Decoration.none, visible: Decoration.none }),
  update(value, transaction) {
    let { all, visible } = value;
    if (transaction.docChanged) [all, visible] = [all, visible].map((set) => mapDecorations(set, transaction));
    const [findings] = listEffectValues(transaction, setFindings);
    if (findings) all = Decoration.set(findings.map(createDecoration), true);
    if (findings || listEffectValues(transaction, changeIgnored).length) {
      const keys = new Set(transaction.state.field(ignoredField).map(getEntryKey));
      const isIgnored = (from, { original, replacement }) =>
        keys.has(getEntryKey({ from, original })) || keys.has(getEntryKey({ original, replacement }));
      visible = all.update({ filter: (from, _, { spec }) => !isIgnored(from, spec.edit) });
    }
    return all === value.all && visible === value.visible ? value : { all, visible };
  },
  provide: (field) => EditorView.decorations.from(field, ({ visible }) => visible),
});

const findingsByDecorations = new WeakMap();

/** The findings that are not ignored, sorted. */
export function listFindings(state) {
  const { visible } = state.field(findingsField);
  if (!findingsByDecorations.has(visible)) {
    const findings = [];
    for (const cursor = visible.iter(); cursor.value; cursor.next()) {
      findings.push({ from: cursor.from, to: cursor.to, edit: cursor.value.spec.edit });
    }
    findingsByDecorations.set(visible, findings);
  }
  return findingsByDecorations.get(visible);
}

/** The finding whose popover is open. It keeps its identity across a check that confirms it, and so its popover. */
export const activeFindingField = StateField.define({
  create: () => null,
  update(active, transaction) {
    const values = listEffectValues(transaction, setActiveFinding);
    if (values.length) return values[0];
    if (!active || transaction.docChanged || transaction.selection) return null;
    const { edit } = listFindings(transaction.state).find(({ from }) => from === active.from) ?? {};
    return edit?.original === active.edit.original && edit.replacement === active.edit.replacement ? active : null;
  },
});

/** The index of the active finding, or else of the one at the caret, or -1. */
export function findCurrentIndex(state) {
  const [active, { head }] = [state.field(activeFindingField), state.selection.main];
  return listFindings(state).findIndex((finding) =>
    active ? finding.from === active.from : touches(finding, head, head),
  );
}

export const reviewExtension = [ignoredField, findingsField, activeFindingField, invertedEffects.of(invertEffects)];
