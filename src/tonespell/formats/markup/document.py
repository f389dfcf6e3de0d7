"""A file in a markup language, which rejects the edits that would change how the adjacent source is parsed."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.markdown.anchors import find_fragments, normalize_anchor
from tonespell.formats.markup.references import find_referenced_names
from tonespell.formats.markup.scanner import Scanner
from tonespell.formats.prose import trim_common_affixes
from tonespell.formats.segments import TextSegment

_CONTEXT_LENGTH = 80
#: The indentation and list markers after which a block's text starts.
_LINE_PREFIX = re.compile(r"[\r\n](?:[ \t]|[^\w\s]++[ \t]|\w++[.)][ \t])*+\Z")


class MarkupDocument(TextDocument):
    scanner_class: ClassVar[type[Scanner]]

    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        self._options = options
        super().__init__(self._read_markup, data, options, self.find_charset)

    def find_charset(self, data: bytes) -> str | None:
        return None

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        # In a table, the source between two lines of a cell belongs to other cells.
        if "\n" in edit.original or "\r" in edit.original:
            raise TonespellError("the edit spans a line break")
        self._validate_neighbors(*trim_common_affixes(edit.start, edit.original, edit.replacement))
        return super().prepare_replacement(edit)

    def _validate_neighbors(self, start: int, end: int, replacement: str) -> None:
        """Beside a delimiter or at the start of a line, only a letter may replace a letter."""
        before = ("\n" + self.text[max(0, start - _CONTEXT_LENGTH) : start])[-_CONTEXT_LENGTH:]
        after, original = self.text[end : end + 1] or "\n", self.text[start:end]
        delimiters, open_ended_token = self.scanner_class.delimiters, self.scanner_class.open_ended_token
        is_start_significant = (
            before[-1] in delimiters
            or _LINE_PREFIX.search(before)
            or (open_ended_token and open_ended_token.search(before))
        )
        if (is_start_significant and not _is_same_class((original + after)[0], (replacement + after)[0])) or (
            after in delimiters and not _is_same_class((before + original)[-1], (before + replacement)[-1])
        ):
            raise TonespellError("the edit would change the meaning of the adjacent markup")

    def _read_markup(self, source: str, _: ReaderOptions) -> Iterator[TextSegment]:
        # Offsets are kept: the CR of a CRLF becomes trailing whitespace.
        return self.scanner_class(
            source.replace("\r\n", " \n").replace("\r", "\n"), self._is_referenced
        ).read_document()

    def _is_referenced(self, name: str) -> bool:
        anchor = normalize_anchor(name)
        return bool(anchor) and (anchor in self._referenced_names or self._options.is_linked(anchor))

    @cached_property
    def _referenced_names(self) -> set[str]:
        fragments = {anchor for anchor, _ in find_fragments(self.text)}
        return fragments.union(find_referenced_names(self.text, self._options.extension))


def _is_same_class(first: str, second: str) -> bool:
    return first == second or all(item.isalpha() or "\u0300" <= item <= "\u036f" for item in (first, second))
