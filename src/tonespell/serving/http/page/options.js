// The checker options that the user chooses, and the terms that this browser stores. Both persist.

import { getElement } from "./dom.js";
import { loadItem, saveItem } from "./storage.js";

const OPTION_NAMES = ["language", "source", "threshold"];
const { elements } = getElement("options");

/** The allowed terms of a user whose server does not expose its dictionary. */
export const loadLocalTerms = () => JSON.parse(loadItem("terms") ?? "[]");

/** An option with an empty value is omitted, so the server's setting applies. */
export function getCheckOptions() {
  const entries = OPTION_NAMES.map((name) => [name, elements[name].value || undefined]);
  const { threshold, ...options } = Object.fromEntries(entries);
  return { ...options, threshold: threshold && Number(threshold), allow: loadLocalTerms() };
}

/** Announce that the same text may now get other edits. */
export const invalidateResults = () => dispatchEvent(new Event("resultsinvalid"));

for (const name of OPTION_NAMES) elements[name].value = loadItem(name) ?? "";
getElement("options").onchange = ({ target }) => {
  saveItem(target.name, target.value);
  invalidateResults();
};
