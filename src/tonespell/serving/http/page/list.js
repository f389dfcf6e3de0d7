// The list of findings. It shows one page of them: the one with the current finding.

import { createContext, createDetails } from "./cards.js";
import { acceptAllFindings, restoreIgnored, selectFinding } from "./commands.js";
import { addRenderer, createButton, createElement, getElement, setText } from "./dom.js";
import { view } from "./editor.js";
import { getLocale, translate } from "./i18n.js";
import { findCurrentIndex, ignoredField, isAutomatic, listFindings } from "./state.js";

const PAGE_SIZE = 100;
const list = getElement("list");
/** The edit and the locale that each card shows. */
const contentByCard = new WeakMap();
let pageStart = 0;
let previousIndex = -1;

function selectByIndex(index) {
  selectFinding(view, listFindings(view.state)[index]);
}

/** The buttons are reused, so that a check that completes between a press and its release does not lose the click. */
function renderCards(findings, currentIndex) {
  while (list.children.length > findings.length) list.lastChild.remove();
  for (let index = list.children.length; index < findings.length; index++) {
    list.append(
      createElement(
        "li",
        {},
        createButton("", () => selectByIndex(pageStart + index)),
      ),
    );
  }
  for (const [index, finding] of findings.entries()) {
    const card = list.children[index].firstChild;
    const { edit, locale } = contentByCard.get(card) ?? {};
    if (edit !== finding.edit || locale !== getLocale()) {
      contentByCard.set(card, { edit: finding.edit, locale: getLocale() });
      card.className = finding.edit.severity;
      card.replaceChildren(createDetails(finding.edit), createContext(view.state.doc, finding));
    }
    const ariaCurrent = index === currentIndex ? "true" : null;
    if (card.ariaCurrent !== ariaCurrent) card.ariaCurrent = ariaCurrent;
  }
}

addRenderer(() => {
  const [findings, index] = [listFindings(view.state), findCurrentIndex(view.state)];
  const anchorIndex = index >= 0 ? index : Math.max(0, Math.min(pageStart, findings.length - 1));
  pageStart = anchorIndex - (anchorIndex % PAGE_SIZE);
  renderCards(findings.slice(pageStart, pageStart + PAGE_SIZE), index - pageStart);
  const laterCount = findings.length - pageStart - PAGE_SIZE;
  const ignoredCount = view.state.field(ignoredField).length;
  setText(getElement("earlier"), pageStart ? translate("earlier", pageStart) : "");
  setText(getElement("later"), laterCount > 0 ? translate("later", laterCount) : "");
  setText(getElement("restore"), ignoredCount ? translate("restore", ignoredCount) : "");
  setText(getElement("count"), findings.length ? `${index >= 0 ? `${index + 1}/` : ""}${findings.length}` : "");
  getElement("accept-all").disabled = !findings.some(({ edit }) => isAutomatic(edit));
  if (index >= 0 && index !== previousIndex) list.children[index - pageStart].scrollIntoView({ block: "nearest" });
  previousIndex = index;
});

getElement("earlier").onclick = () => selectByIndex(pageStart - 1);
getElement("later").onclick = () => selectByIndex(pageStart + PAGE_SIZE);
getElement("restore").onclick = () => restoreIgnored(view);
getElement("accept-all").onclick = () => acceptAllFindings(view);
