// Translate messages and errors into the page's locale.

import { createElement, setText } from "./dom.js";
import { ERROR_MESSAGES, LOCALES, MESSAGES } from "./messages.js";

/** For these codes, the server's English message says more than the translation, such as a line number. */
const DETAILED_ERROR_CODES = ["invalid_request", "invalid_file", "unsupported_file", "invalid_edit"];

export const getLocale = () => document.documentElement.lang;

export function getPreferredLocale() {
  return navigator.languages.map((tag) => tag.slice(0, 2)).find((code) => LOCALES.includes(code)) ?? "en";
}

const selectTranslation = (translations) => translations[LOCALES.indexOf(getLocale())];

export function translate(key, ...values) {
  return selectTranslation(MESSAGES[key]).replace(/\{(\d)\}/g, (_, index) => values[index]);
}

export const formatLanguages = (codes) => codes.map((code) => translate(code)).join(" + ");

export function formatError({ code, message }) {
  if (getLocale() === "en" && DETAILED_ERROR_CODES.includes(code))
    return message.replace(/^./, (letter) => letter.toUpperCase());
  return selectTranslation(ERROR_MESSAGES[code] ?? ERROR_MESSAGES.invalid_request);
}

/** Hides `node` if `error` is null. Its tooltip is the server's own message. */
export function showError(node, error) {
  setText(node, error ? formatError(error) : "");
  node.title = error?.message ?? "";
}

/** An element that is translated again when the locale changes. */
export function createMessage(tag, key) {
  const node = createElement(tag, {}, translate(key));
  node.dataset.i18n = key;
  return node;
}

export function translateElements(root) {
  for (const node of root.querySelectorAll("[data-i18n]")) node.textContent = translate(node.dataset.i18n);
  for (const node of root.querySelectorAll("[data-label]")) node.ariaLabel = node.title = translate(node.dataset.label);
}

export function setLocale(locale) {
  document.documentElement.lang = locale;
  translateElements(document);
}
