"""Convert paragraphs to text segments, and edits to replacements in their XML nodes."""

import re
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.document import Document
from tonespell.formats.office.changes import Change, empties_region, plan_changes
from tonespell.formats.office.package import open_package
from tonespell.formats.office.paragraphs import NODE_IDS_PER_PART, Paragraph, ParagraphScanner, Region
from tonespell.formats.office.text_nodes import NodeReplacements, rewrite_nodes
from tonespell.formats.prose import Prose
from tonespell.formats.segments import TextSegment, create_boundary, create_opaque, keep_unescaped

SIGNATURE_REASON = "the edit would invalidate the file's digital signature"
_LATIN_LETTER = r"[A-Za-z\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff]"
_INSIDE_WORD = re.compile(f"(?<={_LATIN_LETTER}){_LATIN_LETTER}")


class ParagraphDocument(Document):
    """`text` is the text of each paragraph, followed by a line feed."""

    def __init__(self, paragraphs: Sequence[Paragraph], *, is_signed: bool) -> None:
        self._paragraphs, self._is_signed = paragraphs, is_signed
        lines = [paragraph.text + "\n" for paragraph in paragraphs]
        self._offsets = array("q", accumulate(map(len, lines), initial=0))
        self.text = "".join(lines)
        del lines
        self.prose = Prose(self.text, self._read_segments())

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        if self._is_signed:
            raise TonespellError(SIGNATURE_REASON)
        if self._plan_edit(edit) is None:
            raise TonespellError("the edit would change a link, a field, a content control or a break")
        return edit.replacement

    @override
    def describe_location(self, offset: int) -> str:
        return self._find_paragraph(offset)[0].location if self._paragraphs else ""

    def _find_paragraph(self, offset: int) -> tuple[Paragraph, int]:
        """Return the paragraph at `offset` in `text`, and the offset of its start."""
        index = min(bisect_right(self._offsets, offset), len(self._paragraphs)) - 1
        return self._paragraphs[index], self._offsets[index]

    def _plan_edit(self, edit: Edit) -> list[Change] | None:
        paragraph, offset = self._find_paragraph(edit.start)
        return plan_changes(paragraph, edit.start - offset, self.text[edit.start : edit.end], edit.replacement)

    def _plan_changes(self, edits: Sequence[Edit]) -> Iterator[tuple[Edit, list[Change]]]:
        """Yield each of `edits` that changes the text safely, with its changes."""
        removed_counts: Counter[Region] = Counter()
        for edit in edits:
            changes = self._plan_edit(edit) if edit.is_change else None
            # Edits that are safe one by one can still empty a link together.
            if changes is not None and not empties_region(changes, removed_counts):
                for change in changes:
                    removed_counts[change.segment.region] += change.removed_count
                yield edit, changes

    def _plan_replacements(self, edits: Sequence[Edit]) -> Mapping[int, NodeReplacements]:
        """Return the replacements that apply `edits`, by `node_id`."""
        replacements = defaultdict(list)
        for _, changes in self._plan_changes(edits):
            for change in changes:
                assert change.segment.node_id is not None
                replacements[change.segment.node_id].append((change.start, change.end, change.replacement))
        return replacements

    def _read_segments(self) -> Iterator[TextSegment]:
        for paragraph, offset in zip(self._paragraphs, self._offsets, strict=False):
            text, index = paragraph.text, 0
            for start, end in _find_unchecked_spans(paragraph, text):
                yield TextSegment(offset + index, offset + start, text[index:start], keep_unescaped)
                yield create_opaque(offset + start, offset + end)
                index = end
            yield TextSegment(offset + index, offset + len(text), text[index:], keep_unescaped)
            yield create_boundary(offset + len(text))


class ScannedDocument(ParagraphDocument):
    """A document that a ParagraphScanner has read. A fix changes only the edited characters of its XML."""

    def __init__(self, data: bytes, scanner: ParagraphScanner, paragraphs: Sequence[Paragraph]) -> None:
        super().__init__(paragraphs, is_signed=scanner.package.is_signed)
        self._data, self._part_names, self._syntax = data, scanner.part_names, scanner.syntax

    @override
    def serialize(self, edits: Sequence[Edit]) -> bytes:
        if not edits:
            return self._data
        replacements_by_part: dict[str, dict[int, NodeReplacements]] = defaultdict(dict)
        for node_id, replacements in self._plan_replacements(edits).items():
            part_index, end_offset = divmod(node_id, NODE_IDS_PER_PART)
            replacements_by_part[self._part_names[part_index]][end_offset] = replacements
        with open_package(self._data, "an office document") as package:
            parts = {
                name: package.encode_xml(name, rewrite_nodes(package.read_xml(name), part_replacements, self._syntax))
                for name, part_replacements in replacements_by_part.items()
            }
            return package.replace_parts(parts)


def _find_unchecked_spans(paragraph: Paragraph, text: str) -> list[tuple[int, int]]:
    """Each span is extended to whole words, since the rest of a word would look misspelled."""
    spans: list[tuple[int, int]] = []
    for segment in paragraph.segments:
        start, end, previous_end = segment.start, segment.end, spans[-1][1] if spans else 0
        if segment.is_checked or segment.text.isspace() or end <= previous_end:
            continue
        while start > previous_end and _INSIDE_WORD.match(text, start):
            start -= 1
        while _INSIDE_WORD.match(text, end):
            end += 1
        spans.append((spans.pop()[0] if spans and start <= previous_end else start, end))
    return spans
