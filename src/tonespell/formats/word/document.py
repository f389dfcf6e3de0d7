"""A Word document, whose edits are written as tracked changes with comments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, override

from lxml.etree import _Element as Element

from tonespell.edits import Edit
from tonespell.formats.document import ReaderOptions
from tonespell.formats.messages import Locale, format_comment, select_locale
from tonespell.formats.office.changes import Change, find_covered_segments
from tonespell.formats.office.document import ParagraphDocument
from tonespell.formats.word.comments import CommentWriter
from tonespell.formats.word.package import has_signature, read_comments, read_parts, write_parts
from tonespell.formats.word.paragraphs import PREVIEW_CHARACTERS, ParagraphReader, format_preview
from tonespell.formats.word.tracked_changes import ChangeTracker, TextSpan
from tonespell.languages.chinese.script import score_script

#: The text on each side of an edit that selects the language of its comment.
_CONTEXT_CHARACTERS = 80


class _Comment(NamedTuple):
    #: The first and last span of its range, or an element outside of them.
    anchor: tuple[TextSpan, TextSpan] | Element
    lines: list[str]
    locale: Locale


def _read_document(data: bytes) -> tuple[dict[str, Element], ParagraphReader]:
    parts, styles = read_parts(data)
    reader = ParagraphReader(styles)
    for root in parts.values():
        reader.read_part(root)
    return parts, reader


class WordDocument(ParagraphDocument):
    """`text` has a line for each paragraph: the body's first, then those of the other parts."""

    def __init__(self, data: bytes, _: ReaderOptions) -> None:
        # The XML trees are large, so they are released here and parsed again only to write.
        super().__init__(_read_document(data)[1].paragraphs, is_signed=has_signature(data))
        self._data, self.supports_comments = data, not self._is_signed

    @override
    def describe_location(self, offset: int) -> str:
        """Return the nearest heading or the type of the part, and the paragraph's first words."""
        paragraph, start = self._find_paragraph(offset)
        preview = format_preview(self.text[start : start + PREVIEW_CHARACTERS].partition("\n")[0])
        return " › ".join(filter(None, dict.fromkeys([paragraph.location, preview])))

    @override
    def serialize(self, edits: Sequence[Edit]) -> bytes:
        if not edits or self._is_signed:
            return self._data
        parts, reader = _read_document(self._data)
        main_name, main_root = next(iter(parts.items()))
        comments_root = read_comments(self._data, main_name, main_root)
        tracker = ChangeTracker([*parts.values(), comments_root])
        writer = CommentWriter(main_root, comments_root, tracker)
        replacements, comments = self._plan_revisions(edits, reader.elements, writer)
        changed_roots = {element.getroottree().getroot() for element in replacements}
        span_elements = tracker.apply_replacements(replacements)
        for anchor, lines, locale in comments:
            if isinstance(anchor, tuple):
                writer.add_comment(span_elements[anchor[0]][0], span_elements[anchor[1]][-1], lines, locale)
            else:
                writer.add_comment(anchor, anchor, lines, locale)
            changed_roots.add(main_root)
        if not changed_roots:
            return self._data
        changed_parts = {name: root for name, root in parts.items() if root in changed_roots}
        return write_parts(self._data, changed_parts, main_name, comments_root if comments else None)

    def _plan_revisions(
        self, edits: Sequence[Edit], elements: Sequence[Element], writer: CommentWriter
    ) -> tuple[dict[Element, list[tuple[int, int, str]]], list[_Comment]]:
        """Return the replacements for each `w:t` of `elements`, and the comments."""
        replacements, comments = defaultdict(list), []
        planned_changes, script_score = dict(self._plan_changes(edits)), score_script(self.text)
        for edit in edits:
            changes = planned_changes.get(edit, []) if edit.is_change else list(self._iter_unchanged_text(edit))
            spans = {
                TextSpan(elements[change.segment.node_id], change.start, change.end): change
                for change in changes
                if change.segment.node_id is not None
            }
            if not spans:
                continue
            # A comment's range stays in one region, and so in one branch of an mc:AlternateContent.
            first = next(iter(spans))
            *_, last = (span for span in spans if spans[span].segment.region is spans[first].segment.region)
            locale = select_locale(edit, self._get_context(edit), script_score)
            lines, anchor, is_inline = format_comment(edit, locale), writer.find_anchor(first.element), False
            if anchor is not None and writer.reserve_comment(anchor, lines[0], is_change=edit.is_change):
                is_inline = anchor is first.element
                comments.append(_Comment((first, last) if is_inline else anchor, lines, locale))
            for span, change in spans.items() if edit.is_change or is_inline else ():
                replacements[span.element].append((span.start, span.end, change.replacement))
        return replacements, comments

    def _iter_unchanged_text(self, edit: Edit) -> Iterator[Change]:
        """Yield a change that keeps the text, for each segment that `edit` covers."""
        paragraph, offset = self._find_paragraph(edit.start)
        for segment in find_covered_segments(paragraph.segments, edit.start - offset, edit.end - offset):
            start, end = (max(0, index - offset - segment.start) for index in (edit.start, edit.end))
            yield Change(segment, start, min(end, len(segment.text)), segment.text[start:end])

    def _get_context(self, edit: Edit) -> str:
        before = self.text[max(0, edit.start - _CONTEXT_CHARACTERS) : edit.start].rpartition("\n")[2]
        return before + self.text[edit.start : edit.end + _CONTEXT_CHARACTERS].partition("\n")[0]
