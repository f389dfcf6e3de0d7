"""Parse an uploaded file, and serialize it with the edits that a client accepted. Failures become HttpErrors."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from tonespell.edits import EDIT_KINDS, Edit, remove_overlaps
from tonespell.errors import EncodingError, NotTextError, TonespellError
from tonespell.formats import FORMAT_BY_EXTENSION
from tonespell.formats.document import Document
from tonespell.formats.plain import is_plain_text
from tonespell.formats.prose import UnsafeEdit
from tonespell.formats.unsupported import UNSUPPORTED_EXTENSIONS, UnsupportedFileError
from tonespell.serving.http.limits import MAX_EDIT_ALTERNATIVES, MAX_EDIT_CHARACTERS
from tonespell.serving.http.responses import HttpError

_CONTROL_CHARACTER = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_CODE_BY_UNSUPPORTED_REASON = {
    "encrypted": "encrypted_file",
    "without text": "scanned_file",
    "without the formats extra": "missing_extra",
}


class Upload(NamedTuple):
    data: bytes
    name: str
    encoding: str | None

    @property
    def extension(self) -> str:
        """The extension that selects the format. The client's file name never becomes part of a path."""
        path = PurePath(self.name)
        extension = path.suffix.lower()
        has_reader = FORMAT_BY_EXTENSION.get(extension, "text") != "text" or is_plain_text(extension, path.name)
        return extension if has_reader or extension in UNSUPPORTED_EXTENSIONS else ".unknown"


@contextmanager
def convert_read_errors() -> Iterator[None]:
    """Give each failure to parse a file its error code, and a remedy that applies to an HTTP client."""
    try:
        yield
    except UnsupportedFileError as error:
        raise HttpError(415, str(error), _CODE_BY_UNSUPPORTED_REASON.get(error.reason, "unsupported_file")) from None
    except NotTextError:
        message = "the file is neither text nor a supported document: set 'encoding', or save it as UTF-8 or .docx"
        raise HttpError(400, message, "not_text") from None
    except EncodingError as error:
        raise HttpError(400, str(error).replace("--encoding", "'encoding'"), "invalid_encoding") from None
    except TonespellError as error:
        raise HttpError(400, str(error), "invalid_file") from None


def list_safe_alternatives(document: Document, edit: Edit) -> list[str]:
    """Return the alternatives of `edit`, an edit of the prose, that can be written to the file."""
    candidates = (replace(edit, replacement=text, alternatives=()) for text in edit.alternatives)
    return [item.replacement for item in candidates if not isinstance(document.locate_edit(item), UnsafeEdit)]


def locate_accepted_edits(document: Document, edits: Iterable[Edit]) -> list[Edit]:
    """Map a client's edits of the prose to sorted edits of the file. One invalid edit rejects them all."""
    prose, located_edits = document.prose.text, []
    for index, edit in enumerate(edits):
        if not (edit.start <= edit.end <= len(prose) and prose and prose[edit.start : edit.end] == edit.original):
            raise HttpError(422, f"edits.{index}: 'original' differs from the file's text there", "invalid_edit")
        if edit.kind not in EDIT_KINDS or not (edit.original or edit.replacement):
            raise HttpError(422, f"edits.{index}: the edit is empty, or 'kind' is not an edit kind", "invalid_edit")
        if len(edit.original) > MAX_EDIT_CHARACTERS or len(edit.alternatives) > MAX_EDIT_ALTERNATIVES:
            limits = f"{MAX_EDIT_CHARACTERS:,} characters in 'original' and {MAX_EDIT_ALTERNATIVES} alternatives"
            raise HttpError(422, f"edits.{index}: an edit has at most {limits}", "invalid_edit")
        if _CONTROL_CHARACTER.search("".join((edit.replacement, *edit.alternatives))):
            raise HttpError(422, f"edits.{index}: a replacement has a line break or control character", "invalid_edit")
        if isinstance(located_edit := document.locate_edit(edit), UnsafeEdit):
            raise HttpError(422, f"edits.{index}: {located_edit.reason}", "invalid_edit")
        located_edits.append(located_edit)
    if len(sorted_edits := remove_overlaps(located_edits)) < len(located_edits):
        raise HttpError(422, "edits: two edits overlap", "invalid_edit")
    return sorted_edits


def serialize_document(document: Document, data: bytes, edits: list[Edit]) -> bytes:
    """Without edits, return `data`, the bytes that were uploaded."""
    try:
        return document.serialize(edits) if edits else data
    except TonespellError as error:
        raise HttpError(400, str(error), "unwritable_file") from None
