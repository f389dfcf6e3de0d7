"""Findings: edits with their line, column, context and message. Every interface reports these."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tonespell.edits import Edit
from tonespell.formats.document import Document
from tonespell.formats.messages import format_message
from tonespell.formats.prose import UnsafeEdit
from tonespell.languages import LANGUAGES
from tonespell.text.offsets import LineIndex
from tonespell.text.segmentation import SOFT_WRAP_PATTERN

_CONTEXT_CHARACTERS = 68


class Finding(NamedTuple):
    #: `line` and `column` count from 1. The column counts code points.
    line: int
    column: int
    edit: Edit
    #: The context within the edit's line.
    before: str
    after: str
    path: str = ""
    #: `Document.describe_location`, such as "page 3".
    location: str = ""
    #: Whether the line and column refer to text that was extracted from a binary file.
    is_extracted: bool = False

    @property
    def message(self) -> str:
        return self.location_prefix + format_message(self.edit) + self.unsafe_note

    @property
    def location_prefix(self) -> str:
        return f"{self.location}: " if self.location else ""

    @property
    def unsafe_note(self) -> str:
        return f" [no automatic fix: {self.edit.reason}]" if isinstance(self.edit, UnsafeEdit) else ""

    @property
    def underlined(self) -> Edit:
        """An equivalent edit that spans at least one character: an insertion includes an adjacent one."""
        edit = self.edit
        if edit.original:
            return edit
        prefix, suffix = (self.before[-1], "") if self.before[-1:].isalpha() else ("", self.after[:1])
        edit = replace(edit, start=edit.start - len(prefix), end=edit.end + len(suffix), original=prefix + suffix)
        replacement, *alternatives = (prefix + text + suffix for text in (edit.replacement, *edit.alternatives))
        return replace(edit, replacement=replacement, alternatives=tuple(alternatives))


def suggest_allowed_term(prose: str, edit: Edit) -> str:
    """Return the term to add to `allow` to suppress `edit` and its repeats: the enclosing word in `prose`."""
    language = LANGUAGES["zh" if LANGUAGES["zh"].contains_script(edit.original + edit.replacement) else "vi"]
    start, end = max(0, edit.start - _CONTEXT_CHARACTERS), edit.end + _CONTEXT_CHARACTERS
    contexts = prose[start : edit.start], prose[edit.end : end]
    before, after = (SOFT_WRAP_PATTERN.sub(language.separator, context) for context in contexts)
    return language.find_enclosing_term(before, edit.original, edit.replacement, after)


def locate_findings(text: str, edits: Iterable[Edit], path: str = "") -> Iterator[Finding]:
    lines = None  # Built lazily: most texts have no edits.
    for edit in edits:
        lines = lines or LineIndex(text)
        index, start, end = lines.find_line(edit.start)
        before = text[max(start, edit.start - _CONTEXT_CHARACTERS) : edit.start]
        after = text[edit.end : min(end, edit.end + _CONTEXT_CHARACTERS)]
        yield Finding(index + 1, edit.start - start + 1, edit, before, after, path)


def locate_document_findings(document: Document, edits: Iterable[Edit], path: str = "") -> Iterator[Finding]:
    for finding in locate_findings(document.text, edits, path):
        yield finding._replace(location=document.describe_location(finding.edit.start), is_extracted=document.is_binary)
