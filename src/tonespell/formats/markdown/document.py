"""Convert Markdown events to text segments, and protect the headings that links refer to."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.html.document import HtmlReader, filter_page_language
from tonespell.formats.html.tokenizer import find_end_tag
from tonespell.formats.markdown import mdx
from tonespell.formats.markdown.anchors import find_fragments, normalize_anchor
from tonespell.formats.markdown.events import Event, parse_events
from tonespell.formats.markdown.front_matter import read_front_matter
from tonespell.formats.segments import (
    SOFT_BREAK,
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
    split_segments,
)
from tonespell.text.segmentation import OBJECT

_INLINE_TAGS = {"Emphasis", "Strong", "Strikethrough", "Link"}
_SPECIAL_CHARACTER = re.compile(r"[\\`*_\[\]<>&|~$#{}]")
_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")
#: Only these links have a text that is not also their target.
_LINKS_WITH_TEXT = ("Inline", "Reference", "ReferenceUnknown", {"WikiLink": {"has_pothole": True}})
# Some site generators read .md files as MDX.
_MODULE_STATEMENT = re.compile(r"""import\s(?:[\w\s{},*$]{1,500}\sfrom\s)?["']|export (?:const|default|function)\b""")
#: The code blocks of Jekyll, Hexo and Hugo. A block ends at the next such tag, so matching is linear.
_CODE_TAG_NAME = r"(?:highlight|codeblock)\b"
_TEMPLATE_CODE_BLOCK = re.compile(
    rf"^[ \t>]*+\{{(?:%-?|\{{<) *+{_CODE_TAG_NAME}[^\n]*+"
    rf"(?P<code>(?:[^{{]++|\{{(?!(?:%-?|\{{<) *+(?:end|/)?{_CODE_TAG_NAME}))*+)(?=\{{(?:%-?|\{{<) *+(?:end|/))",
    re.MULTILINE,
)
#: A tag of Obsidian or Logseq, by which other notes refer to this one.
_HASHTAG = re.compile(r"(?<!\S)#[\w/-]++(?!#)")
_NON_WHITESPACE = re.compile(r"\S")


def _mask_template_code(block: re.Match[str]) -> str:
    return block[0].removesuffix(block["code"]) + _NON_WHITESPACE.sub(" ", block["code"])


def _escape_text(replacement: str, _: str) -> str:
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", replacement)


class _BodyReader:
    def __init__(self, source: str, heading_offsets: array[int], *, is_mdx: bool) -> None:
        """The start and the end of each heading are appended to `heading_offsets`."""
        self._source, self._heading_offsets, self._is_mdx = source, heading_offsets, is_mdx
        self._html_reader = HtmlReader()
        self._script_end = 0

    def read_body(self, body_start: int) -> Iterator[TextSegment]:
        events = parse_events(mdx.mask_mdx(self._source, body_start) if self._is_mdx else self._source, body_start)
        for event in events:
            if event.kind == "Start":
                yield from self._read_start(event, events)
            elif event.kind == "End" and event.tag in _INLINE_TAGS:
                yield create_markup(event.end - 1, event.end, -1)
            elif event.kind == "End":
                # An inline <code> that is never closed, as in prose about HTML, hides only its own block.
                if event.tag != "Image":
                    self._html_reader.elements.close_block()
                yield create_boundary(event.end)
                yield from self._html_reader.flush_attributes()
            elif event.start >= self._script_end:
                yield from self._read_leaf(event)
        yield from self._html_reader.flush_attributes()

    def _read_start(self, event: Event, events: Iterator[Event]) -> Iterator[TextSegment]:
        _, tag, attributes, start, end = event
        if tag in ("Link", "Image") and attributes["link_type"] not in _LINKS_WITH_TEXT:
            _skip_children(events)
            yield create_opaque(start, end)
            return
        yield create_markup(start, start + 1, 1) if tag in _INLINE_TAGS else create_boundary(start)
        if tag == "Heading":
            self._heading_offsets.extend((start, end))
        elif tag == "CodeBlock" or (tag == "Paragraph" and _MODULE_STATEMENT.match(self._source, start, end)):
            _skip_children(events)
        elif tag == "HtmlBlock":
            # The markers of enclosing block quotes become spaces, or their ">" would end a tag.
            fragment, offset, is_fenced = "", start, False
            while (line := next(events)).kind != "End":
                # A fence right after a tag such as </summary> is part of the HTML block, but still marks code.
                text = self._source[line.start : line.end]
                is_fenced ^= text.lstrip().startswith(("```", "~~~"))
                fragment += ("" if is_fenced else text).rjust(line.end - offset)
                offset = line.end
            yield from self._html_reader.read_fragment(fragment, start) if start >= self._script_end else ()
            yield create_boundary(end)

    def _read_leaf(self, event: Event) -> Iterator[TextSegment]:
        kind, _, text, start, end = event
        if kind == "InlineHtml":
            yield from self._html_reader.read_fragment(self._source[start:end], start, ends_with_block=True)
            name = self._html_reader.elements.current.name
            if name in ("script", "style") and (script_end := find_end_tag(self._source, name, end)):
                self._html_reader.elements.close_element(name)
                self._script_end = script_end
        elif kind == "Text":
            yield from (self._read_masked_text if self._is_mdx else self._read_text)(start, end, text)
        elif kind in ("FootnoteReference", "TaskListMarker"):
            yield create_markup(start, end)
        elif not self._html_reader.elements.current.is_checked:
            return
        # `mask_mdx` moves indentation to the end of a line, where it parses as a hard break.
        elif kind == "SoftBreak" or (kind == "HardBreak" and self._source[start] in "\r\n"):
            yield TextSegment(start, end, SOFT_BREAK, None)
        else:
            yield create_boundary(start) if kind in ("HardBreak", "Rule", "DisplayMath") else create_opaque(start, end)

    def _read_masked_text(self, start: int, end: int, text: str) -> Iterator[TextSegment]:
        offset = 0
        for mask in mdx.MASK_PATTERN.finditer(text) if len(text) == end - start else ():
            mask_start = start + mask.start()
            yield from self._read_text(start + offset, mask_start, text[offset : mask.start()])
            offset = mask.end()
            if mask[0][0] == mdx.TAG_MASK and (tag := mdx.read_tag(self._source, mask_start))[1:2] not in "<>":
                yield from self._html_reader.read_fragment(tag, mask_start)
            else:
                yield create_opaque(mask_start, start + offset)
        yield from self._read_text(start + offset, end, text[offset:])

    def _read_text(self, start: int, end: int, text: str) -> Iterator[TextSegment]:
        if self._html_reader.elements.current.is_checked:
            # After a backslash the first character is an escaped one, which must keep its position.
            if self._source[start - 1 : start] == "\\" and text[:1].isascii() and not text[:1].isalnum():
                yield TextSegment(start, start + len(text[:1]), text[:1], None)
                start, text = start + 1, text[1:]
            if "#" in text and text == self._source[start:end]:
                yield from split_segments(_HASHTAG, self._source, start, end, _escape_text, lambda _: OBJECT)
            else:
                yield TextSegment(start, end, text, _escape_text)


def _skip_children(events: Iterator[Event]) -> None:
    """Consume the events up to and including the end of the element that has just started."""
    depth = 1
    while depth:
        depth += {"Start": 1, "End": -1}.get(next(events).kind, 0)


class MarkdownDocument(TextDocument):
    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        self._is_linked = options.is_linked
        self._heading_offsets = array("I")
        self._heading_anchors: dict[int, str] = {}
        super().__init__(self._read_markdown, data, options)

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        # Starts and ends alternate, so an odd index is inside a heading.
        index = bisect_right(self._heading_offsets, max(edit.start, edit.end - 1) - (edit.start == len(self.text)))
        anchor = self._get_anchor(index) if index % 2 else ""
        if anchor and (anchor in self._fragments or self._is_linked(anchor)):
            raise TonespellError("a link refers to this heading: change the heading and its links together")
        return super().prepare_replacement(edit)

    def _read_markdown(self, source: str, options: ReaderOptions) -> Iterator[TextSegment]:
        # The parser does not treat a lone CR as a line terminator everywhere.
        source = _LONE_CARRIAGE_RETURN.sub("\n", source)
        front_matter, body_start = read_front_matter(source)
        yield from front_matter
        source = _TEMPLATE_CODE_BLOCK.sub(_mask_template_code, source)
        reader = _BodyReader(source, self._heading_offsets, is_mdx=options.extension == ".mdx")
        yield from filter_page_language(reader.read_body(body_start))

    def _get_anchor(self, end_index: int) -> str:
        """Return the normalized anchor that a heading's text generates, or "" if its explicit id is the same."""
        if end_index not in self._heading_anchors:
            start, end = self._heading_offsets[end_index - 1 : end_index + 1]
            events = list(parse_events(self.text[start:end].replace("\r", "\n").replace("\n\n", "\n")))
            anchor = normalize_anchor("".join(event.content for event in events if event.kind in ("Text", "Code")))
            ids = (event.content["id"] or "" for event in events if event[:2] == ("Start", "Heading"))
            self._heading_anchors[end_index] = "" if anchor in map(normalize_anchor, ids) else anchor
        return self._heading_anchors[end_index]

    @cached_property
    def _fragments(self) -> set[str]:
        return {anchor for anchor, _ in find_fragments(self.text)}
