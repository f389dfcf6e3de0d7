// The client of the JSON API.

import { requestRender } from "./dom.js";
import { loadItem, saveItem } from "./storage.js";

const PROBE_INTERVAL_MS = 1500;
const PROBE_TIMEOUT_MS = 3000;
/** The keys that a server can have. With some other characters in a header, fetch would throw. */
const API_KEY_PATTERN = /^[!-~]*$/;

/** `code` is the server's error code or one of the page's own, and selects the translated message. */
export class ApiError extends Error {
  constructor(code, message = "") {
    super(message);
    this.code = code;
  }
}

/** `keyError` is the error of the last request that the server rejected for its API key, until the key changes. */
export const connection = { isReachable: true, keyError: null };
let apiKey = loadItem("apiKey", "sessionStorage") ?? "";
let pendingCount = 0;
let isProbing = false;
let hasResponded = false;

export function setApiKey(key) {
  saveItem("apiKey", (apiKey = key), "sessionStorage");
  connection.keyError = null;
}

function setReachable(isReachable) {
  connection.isReachable = isReachable;
  requestRender();
}

/** A long check has no timeout, so only the health endpoint distinguishes a busy server from a frozen one. */
async function probeServer() {
  if (isProbing) return;
  isProbing = true;
  do {
    hasResponded = false;
    await new Promise((resolve) => setTimeout(resolve, PROBE_INTERVAL_MS));
    if (hasResponded) continue;
    const response = await fetch("health", { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }).catch(() => null);
    setReachable(hasResponded || Boolean(response?.ok));
  } while (pendingCount || !connection.isReachable);
  isProbing = false;
}

function createKeyError(key) {
  const error = new ApiError(key ? "wrong_key" : "unauthorized");
  if (key === apiKey) connection.keyError = error;
  requestRender();
  return error;
}

/** Returns the response's body as a Blob. `query` values that are arrays become repeated parameters. */
async function sendRequest(method, path, { query = {}, json, body, signal } = {}) {
  const key = apiKey;
  if (!API_KEY_PATTERN.test(key)) throw createKeyError(key);
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const parameters = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((item) => [name, item]));
  const url = `api/${path}${parameters.length ? "?" : ""}${new URLSearchParams(parameters)}`;
  let response, content;
  pendingCount++;
  probeServer();
  try {
    response = await fetch(url, { method, headers, signal, body: json ? JSON.stringify(json) : body });
    content = await response.blob();
  } catch {
    signal?.throwIfAborted();
    setReachable(false);
    throw new ApiError("unreachable");
  } finally {
    pendingCount--;
  }
  hasResponded = true;
  setReachable(true);
  if (response.ok) return content;
  if (response.status === 401) throw createKeyError(key);
  // A proxy's error response is not JSON.
  const { code, detail } = await parseJson(content).catch(() => ({}));
  throw new ApiError(code ?? (response.status === 413 ? "too_large" : "unreachable"), detail);
}

const parseJson = async (blob) => JSON.parse(await blob.text());

/** Add `from` and `to` to each edit of `result`: its offsets in UTF-16 code units, rather than in code points. */
function addUtf16Offsets(text, result) {
  let codePointOffset = 0;
  let offset = 0;
  for (const edit of result.edits) {
    for (; codePointOffset < edit.start; codePointOffset++) offset += text.codePointAt(offset) > 0xffff ? 2 : 1;
    Object.assign(edit, { from: offset, to: offset + edit.original.length });
  }
  return result;
}

export async function checkText(text, options, signal) {
  const json = { text, ...options, detect_languages: true };
  return addUtf16Offsets(text, await parseJson(await sendRequest("POST", "check", { json, signal })));
}

export async function checkFile(bytes, query, signal) {
  const result = await parseJson(await sendRequest("POST", "check-file", { query, body: bytes, signal }));
  return addUtf16Offsets(result.text, result);
}

export const applyEdits = (bytes, options, edits) =>
  sendRequest("POST", "apply-edits", { json: { ...options, content: bytes.toBase64(), edits } });

export const listTerms = async () => (await parseJson(await sendRequest("GET", "dictionary"))).terms;
export const addTerm = (term) => sendRequest("POST", "dictionary", { json: { term } });
export const removeTerm = (term) => sendRequest("DELETE", "dictionary", { query: { term } });
