"""A finding as a reviewer reads it: in the prose, without markup or escapes."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from rich.cells import get_character_cell_size

from tonespell.cli.terminal import sanitize_text
from tonespell.edits import Edit
from tonespell.formats.segments import SOFT_BREAK
from tonespell.io.files import format_path
from tonespell.project.findings import Finding, locate_document_findings, suggest_allowed_term
from tonespell.project.workspace import CheckedFile
from tonespell.text.segmentation import HAN, OBJECT, PADDING

_LINE_BREAK = re.compile("[\r\n]")
_SOFT_BREAK_IN_CHINESE = re.compile(f"(?<=[{HAN}]){SOFT_BREAK}|{SOFT_BREAK}(?=[{HAN}])")
_PLACEHOLDERS = str.maketrans({OBJECT: "□", PADDING: None})
#: On each side of an edit, in terminal cells.
_MAX_CONTEXT_WIDTH = 34
#: Combining marks and padding have no width.
_MAX_CONTEXT_CHARACTERS = 4 * _MAX_CONTEXT_WIDTH


@dataclass(frozen=True)
class Occurrence:
    finding: Finding
    prose: str
    #: The edit of `prose` that corresponds to that of `finding`.
    edit: Edit

    @property
    def correction(self) -> tuple[str, str]:
        """The key of its group."""
        return self.edit.original, self.edit.replacement

    @cached_property
    def term(self) -> str:
        return suggest_allowed_term(self.prose, self.edit)

    def split_context(self) -> tuple[str, str, str]:
        """Return the text before the edit, its original text in brackets, and the text after it."""
        start, end = self.edit.start, self.edit.end
        before = _clean_context(self.prose[max(0, start - _MAX_CONTEXT_CHARACTERS) : start][::-1])[::-1]
        after = _clean_context(self.prose[end : end + _MAX_CONTEXT_CHARACTERS])
        return before.lstrip(), f"【{sanitize_text(self.edit.original)}】", after.rstrip()

    def format_example(self) -> str:
        finding = self.finding
        position = f"{finding.path}:{finding.line}:{finding.column}: {finding.location_prefix}"
        return sanitize_text(position) + "".join(self.split_context())


def truncate_context(text: str) -> str:
    widths = list(accumulate(map(get_character_cell_size, text := sanitize_text(text))))
    fits = not widths or widths[-1] <= _MAX_CONTEXT_WIDTH
    return text if fits else text[: bisect_left(widths, _MAX_CONTEXT_WIDTH)] + "…"


def _clean_context(text: str) -> str:
    """`text` starts at the edit."""
    line = _LINE_BREAK.split(text, maxsplit=1)[0]
    return truncate_context(_SOFT_BREAK_IN_CHINESE.sub("", line).translate(_PLACEHOLDERS))


def locate_occurrences(file: CheckedFile, edits: Iterable[Edit]) -> Iterator[Occurrence]:
    for finding in locate_document_findings(file.document, edits, format_path(file.target.logical_path)):
        yield Occurrence(finding, file.document.prose.text, file.prose_edits[finding.edit])
