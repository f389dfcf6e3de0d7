// The part of CodeMirror that the page uses. To rebuild the bundle: npm ci && npm run build

export {
  history,
  invertedEffects,
  isolateHistory,
  redo,
  redoDepth,
  insertNewline,
  standardKeymap,
  undo,
  undoDepth,
} from "@codemirror/commands";
export { EditorState, StateEffect, StateField } from "@codemirror/state";
export {
  Decoration,
  EditorView,
  highlightSpecialChars,
  keymap,
  placeholder,
  runScopeHandlers,
  showTooltip,
  tooltips,
  WidgetType,
} from "@codemirror/view";
