// The document of an uploaded file. It shows the file's prose, which only accepted edits can change.

import { ApiError, applyEdits, checkFile } from "./api.js";
import { createElement, requestRender } from "./dom.js";
import { createState, currentDocument, showDocument, updateDocument } from "./editor.js";
import { getCheckOptions } from "./options.js";
import { acceptedField, setFindings } from "./state.js";
import { Decoration, EditorState, EditorView, highlightSpecialChars } from "./vendor/codemirror.js";

/** The server's limit. A larger file is not read into memory. */
const MAX_UPLOAD_BYTES = 32 << 20;
const DOWNLOAD_URL_LIFETIME_MS = 60_000;
/** The prose has these for a carriage return, padding, a soft line break, and an object such as inline code. */
const PLACEHOLDER_TEXTS = { "\r": "", "\ufffb": "", "\v": " ", "\ufffc": "⋯" };

/** The server admits few uploads at once, so they run in sequence. */
let uploadQueue = Promise.resolve();

function enqueueUpload(upload) {
  const promise = uploadQueue.then(upload);
  uploadQueue = promise.catch(() => {});
  return promise;
}

const getLengthChange = ({ edit, replacement }) => replacement.length - edit.original.length;

/** Return the findings for the `edits` of the original prose that overlap none of the `accepted` ones. */
function mapEdits(edits, accepted) {
  let index = 0;
  let shift = 0;
  return edits.flatMap((edit) => {
    const isBefore = ({ from, to }) => from < edit.from && to <= edit.from;
    for (; index < accepted.length && isBefore(accepted[index].edit); index++)
      shift += getLengthChange(accepted[index]);
    const nextStart = accepted[index]?.edit.from;
    return nextStart === edit.from || nextStart < edit.to
      ? []
      : [{ from: edit.from + shift, to: edit.to + shift, edit }];
  });
}

function decorateAccepted(accepted) {
  let shift = 0;
  const ranges = accepted.flatMap((entry) => {
    const from = entry.edit.from + shift;
    shift += getLengthChange(entry);
    return entry.replacement ? [Decoration.mark({ tagName: "ins" }).range(from, from + entry.replacement.length)] : [];
  });
  return Decoration.set(ranges);
}

const fileExtensions = [
  acceptedField,
  EditorView.decorations.from(acceptedField, decorateAccepted),
  // EditorState.readOnly would disable undo too.
  EditorState.changeFilter.of((transaction) => transaction.isUserEvent("accept")),
  EditorView.editable.of(false),
  EditorView.contentAttributes.of({ tabindex: "0", "aria-readonly": "true" }),
  // By default CRLF would count as one character, and shift the offsets.
  EditorState.lineSeparator.of("\n"),
  highlightSpecialChars({
    specialChars: new RegExp(`[${Object.keys(PLACEHOLDER_TEXTS).join("")}]`, "g"),
    render: (code) => createElement("span", { className: "placeholder" }, PLACEHOLDER_TEXTS[String.fromCharCode(code)]),
  }),
];

export class FileReview {
  /** Undefined, like `result`, until the first check succeeds. */
  state;
  result;
  isChecking = false;
  isDownloading = false;
  error = null;
  /** The encoding that the user chose, or undefined to detect it. */
  encoding;
  #file;
  #bytes;
  #onFirstResult;
  #resultEncoding;
  #isStale = true;
  #downloadedEdits;
  #abortController;

  constructor(file, onFirstResult) {
    [this.#file, this.#onFirstResult] = [file, onFirstResult];
  }

  get name() {
    return this.#file.name;
  }

  get languages() {
    return this.result?.languages ?? null;
  }

  get accepted() {
    return this.state?.field(acceptedField) ?? [];
  }

  get hasUnsavedEdits() {
    return this.accepted.length > 0 && this.accepted !== this.#downloadedEdits;
  }

  handleUpdate({ docChanged }) {
    if (docChanged) queueMicrotask(() => this.#updateFindings());
  }

  /** The file is checked again when it is shown, and at once if it is shown already or its last check failed. */
  invalidateResult() {
    this.#isStale = true;
    if (this === currentDocument || this.error) this.scheduleCheck();
  }

  async scheduleCheck() {
    if (!this.#isStale) return;
    this.abortCheck();
    const { signal } = (this.#abortController = new AbortController());
    [this.#isStale, this.isChecking, this.error] = [false, true, null];
    requestRender();
    try {
      const { name, encoding } = this;
      const upload = async () => checkFile(await this.#readBytes(), { name, encoding, ...getCheckOptions() }, signal);
      const result = await enqueueUpload(upload);
      signal.throwIfAborted();
      this.#setResult(result, encoding);
    } catch (error) {
      if (signal.aborted) return;
      this.error = error;
    }
    this.isChecking = false;
    requestRender();
  }

  retryCheck() {
    this.#isStale = true;
    this.scheduleCheck();
  }

  abortCheck() {
    this.#abortController?.abort();
  }

  async download() {
    const { name, accepted } = this;
    [this.isDownloading, this.error] = [true, null];
    requestRender();
    try {
      const edits = accepted.map(({ edit, replacement }) => {
        return { ...edit, replacement, alternatives: edit.alternatives.filter((text) => text !== replacement) };
      });
      const blob = await enqueueUpload(() => applyEdits(this.#bytes, { name, encoding: this.#resultEncoding }, edits));
      const href = URL.createObjectURL(blob);
      const download = name.replace(/(\.[^.]*)?$/, this.result.is_annotated ? ".annotated$1" : ".corrected$1");
      createElement("a", { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFETIME_MS);
      this.#downloadedEdits = accepted;
    } catch (error) {
      this.error = error;
    }
    this.isDownloading = false;
    requestRender();
  }

  /** Read once, so that the edits still apply if the file changes on disk during the review. */
  async #readBytes() {
    if (this.#file.size > MAX_UPLOAD_BYTES) throw new ApiError("too_large");
    this.#bytes ??= new Uint8Array(
      await this.#file.arrayBuffer().catch(() => Promise.reject(new ApiError("unreadable_file"))),
    );
    return this.#bytes;
  }

  /** Another encoding can give another text, to which the accepted edits do not apply. */
  #setResult(result, encoding) {
    const previousResult = this.result;
    [this.result, this.#resultEncoding] = [result, encoding];
    if (result.text !== previousResult?.text) {
      this.state = createState(result.text, fileExtensions);
      if (this === currentDocument) showDocument(this);
    }
    this.#updateFindings();
    if (!previousResult) this.#onFirstResult(this);
  }

  #updateFindings() {
    updateDocument(this, { effects: setFindings.of(mapEdits(this.result.edits, this.accepted)) });
  }
}
