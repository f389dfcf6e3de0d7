// The description of a finding, for the list, the popover and screen readers.

import { createElement } from "./dom.js";
import { translate } from "./i18n.js";
import { listSuggestions } from "./state.js";

export const formatSuggestion = (text) => text.trim() || translate(text ? "space" : "delete");

export const formatAnnouncement = (edit) =>
  `${translate(edit.kind)}: ${edit.original} → ${listSuggestions(edit).map(formatSuggestion).join(", ")}`;

export function createDetails(edit) {
  const percentage = Math.min(99, Math.round(100 * edit.confidence));
  return createElement(
    "span",
    { className: "details" },
    createElement("b", {}, translate(edit.severity)),
    createElement("span", {}, translate(edit.kind)),
    edit.kind === "unknown" ? "" : translate("confidence", percentage),
  );
}

/** The edit, between a few words of its line. */
export function createContext(doc, { from, to, edit }) {
  const lineBefore = doc.sliceString(Math.max(0, from - 30), from).match(/.*$/)[0];
  const before = lineBefore.match(/(?:\p{sc=Han}\P{Z}{0,3}|(?:\S+ ){0,2}\S*)$/u)[0];
  const prefix = [...before].slice(/\p{sc=Han}/u.test(before) ? -5 : -14).join("");
  const suffix = doc.sliceString(to, to + 40).match(/^.*/)[0];
  const change = [createElement("del", {}, edit.original)];
  if (edit.replacement !== edit.original) change.push(createElement("ins", {}, edit.replacement));
  const [start, end] = [prefix, suffix].map((text) => text.replaceAll("\ufffb", "").replace(/[\v\ufffc]/g, " "));
  return createElement("span", { className: "context" }, start, ...change, end);
}
