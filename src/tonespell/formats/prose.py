"""The visible text of a file, and the mapping from its edits to edits of the source."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import batched

from rapidfuzz.distance import Postfix, Prefix

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.segment_table import ROWS_PER_BLOCK, SegmentRow, SegmentTable
from tonespell.formats.segments import Escape, TextSegment

_MARKUP_ERROR = "the edit would change markup or a line break"

#: A span of the source, and its escaped replacement.
type _SourceChange = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class UnsafeEdit(Edit):
    """An edit that is reported and never applied. Its `replacement` is not escaped for the format."""

    reason: str = ""

    @classmethod
    def from_edit(cls, edit: Edit, source: str, start: int, end: int, reason: str) -> UnsafeEdit:
        """Locate `edit` at `source[start:end]`. An "unknown" edit keeps its alternatives, since it has no other fix."""
        original = source[start:end]
        replacement, alternatives = (edit.replacement, ()) if edit.is_change else (original, edit.alternatives)
        return cls(start, end, original, replacement, edit.confidence, edit.kind, alternatives, reason)


class Prose:
    """`text` is the concatenation of the segments' texts. The methods take offsets in it."""

    def __init__(self, source: str, segments: Iterable[TextSegment]) -> None:
        self._source, self._table = source, SegmentTable()
        escape_indices: dict[Escape | None, int] = {None: 0}
        texts, offset = [], 0
        nonempty_segments = (item for item in segments if item.text or (item.escape is None and item.start < item.end))
        for block in batched(nonempty_segments, ROWS_PER_BLOCK, strict=False):
            rows = []
            for start, end, text, escape, depth_change in block:
                escape_index = escape_indices.setdefault(escape, len(escape_indices))
                rows.append((offset, offset := offset + len(text), start, end, escape_index, depth_change))
            self._table.append_block(rows)
            texts.append("".join([segment.text for segment in block]))
        self._escapes = list(escape_indices)
        self.text = "".join(texts)

    def locate_edit(self, edit: Edit, prepare_replacement: Callable[[Edit], str] | None = None) -> Edit:
        """Map `edit` to an edit of the source, or to an UnsafeEdit. See `Document.prepare_replacement`."""

        def create_source_edit(span: tuple[int, int], replacement: str) -> Edit:
            start, end, escaped_replacement = self._map_replacement(*span, replacement)
            result = Edit(start, end, self._source[start:end], escaped_replacement, edit.confidence, edit.kind)
            if prepare_replacement is None or replacement == edit.original:
                return result
            return replace(result, replacement=prepare_replacement(result))

        reason = ""
        for span in self._find_equivalent_spans(edit):
            try:
                source_edit = create_source_edit(span, edit.replacement)
            except TonespellError as error:
                reason = reason or str(error)
                continue
            alternatives = []
            for alternative in edit.alternatives if span == (edit.start, edit.end) else ():
                try:
                    if (alternative_edit := create_source_edit(span, alternative)).start == source_edit.start:
                        alternatives.append(alternative_edit.replacement)
                except TonespellError as error:
                    reason = reason or str(error)
            if edit.is_change or alternatives or not reason:
                return replace(source_edit, alternatives=tuple(alternatives))
        return UnsafeEdit.from_edit(edit, self._source, *self._find_source_span(edit.start, edit.end), reason)

    def _find_equivalent_spans(self, edit: Edit) -> Iterator[tuple[int, int]]:
        """Deleting either copy of repeated text gives the same prose, and one copy may be outside the markup."""
        yield edit.start, edit.end
        for step in () if edit.replacement else (-1, 1):
            start, end = edit.start, edit.end
            for _ in range(end - start):
                left, right = (start, end) if step > 0 else (start - 1, end - 1)
                if left < 0 or right >= len(self.text) or self.text[left] != self.text[right]:
                    break
                start, end = start + step, end + step
                yield start, end

    def _map_replacement(self, start: int, end: int, replacement: str) -> _SourceChange:
        """The change keeps any markup inside `start:end`."""
        if start == end:
            return self._map_insertion(start, replacement)
        original = self.text[start:end]
        markup_offsets = {
            row.prose_start for row in self._table.find_rows(start, end) if row.prose_start == row.prose_end
        }
        if not any(start < offset < end for offset in markup_offsets) or _classify(original) == _classify(replacement):
            self._validate_edges(start, end, replacement, markup_offsets)
            return self._distribute_replacement(start, end, replacement)
        # The word boundaries move, so the characters that differ must lie on one side of the markup.
        left, right, difference = trim_common_affixes(start, original, replacement)
        if any(left < offset < right for offset in markup_offsets):
            raise TonespellError(_MARKUP_ERROR)
        inner_start, inner_end, difference = self._map_replacement(left, right, difference)
        outer_start, outer_end = self._find_source_span(start, end)
        prefix, suffix = self._source[outer_start:inner_start], self._source[inner_end:outer_end]
        return inner_start - len(prefix), inner_end + len(suffix), prefix + difference + suffix

    def _validate_edges(self, start: int, end: int, replacement: str, markup_offsets: set[int]) -> None:
        """Markup must keep its content, and the class of the characters beside it: `**a **` is not emphasis."""
        before = "" if start in markup_offsets else self.text[max(0, start - 1) : start] or "\n"
        after = "" if end in markup_offsets else self.text[end : end + 1] or "\n"
        original, corrected = before + self.text[start:end] + after, before + replacement + after
        for context, edge in ((before, slice(1)), (after, slice(-1, None))):
            if not context and _classify(original[edge]) != _classify(corrected[edge]):
                raise TonespellError(_MARKUP_ERROR)

    def _distribute_replacement(self, start: int, end: int, replacement: str) -> _SourceChange:
        rows, output = self._find_text_rows(start, end), ""
        change_start = change_end = rows[0].map_span(start, end)[0]
        for row in rows:
            left, right = max(start, row.prose_start), min(end, row.prose_end)
            new_text = slice_replacement(replacement, end - start, left - start, right - start)
            source_start, source_end = row.map_span(left, right)
            row_source = self._source[source_start:source_end]
            if new_text != self.text[left:right]:
                escape = self._escapes[row.escape_index]
                if escape is None or not (row.is_literal or (left, right) == (row.prose_start, row.prose_end)):
                    raise TonespellError(_MARKUP_ERROR)
                row_source = escape(new_text, row_source)
            output += self._source[change_end:source_start] + row_source
            change_end = source_end
        return change_start, change_end, output

    def _map_insertion(self, offset: int, text: str) -> _SourceChange:
        """Insert after the previous character or else before the next, and outside an element if possible."""
        rows = self._table.find_rows(offset, offset)
        depth_changes = {row.depth_change for row in rows}

        def is_inside_element(row: SegmentRow) -> bool:
            return (-1 if row.prose_start < offset else 1) in depth_changes

        for row in sorted(rows, key=is_inside_element):
            escape, is_at_edge = self._escapes[row.escape_index], offset in (row.prose_start, row.prose_end)
            if escape and (row.is_literal or is_at_edge) and (text.isalnum() or not is_inside_element(row)):
                index = row.source_end if offset == row.prose_end else row.source_start + offset - row.prose_start
                original = "" if row.is_literal else self._source[row.source_start : row.source_end]
                return index, index, escape(text, original)
        raise TonespellError(_MARKUP_ERROR)

    def _find_text_rows(self, start: int, end: int) -> list[SegmentRow]:
        rows = self._table.find_rows(start, end)
        return [row for row in rows if max(start, row.prose_start) < min(end, row.prose_end)]

    def _find_source_span(self, start: int, end: int) -> tuple[int, int]:
        if start == end:
            # An empty span is placed after the previous character, unless that is whitespace or a boundary.
            if self.text[max(0, start - 1) : start].strip():
                return (self._find_source_span(start - 1, start)[1],) * 2
            return (self._find_source_span(min(start, len(self.text) - 1), start + 1)[0],) * 2
        spans = [row.map_span(start, end) for row in self._find_text_rows(start, end)]
        return spans[0][0], max(spans[0][0], spans[-1][1])


def trim_common_affixes(start: int, original: str, replacement: str) -> tuple[int, int, str]:
    """Return the smallest span and replacement that are equivalent to replacing `original` at offset `start`."""
    prefix_length = Prefix.similarity(original, replacement)
    suffix_length = Postfix.similarity(original[prefix_length:], replacement[prefix_length:])
    difference = replacement[prefix_length : len(replacement) - suffix_length]
    return start + prefix_length, start + len(original) - suffix_length, difference


def slice_replacement(replacement: str, original_length: int, start: int, end: int) -> str:
    """Return the replacement for `original[start:end]`, one of several segments that an edit covers."""
    # With equal lengths each character keeps its segment, and so its formatting. Otherwise the first segment gets all.
    return replacement[start:end] if len(replacement) == original_length else replacement if start == 0 else ""


def _classify(text: str) -> list[str]:
    return [
        "word" if character.isalnum() or "\u0300" <= character <= "\u036f" else "space" if character.isspace() else ""
        for character in text
    ]
