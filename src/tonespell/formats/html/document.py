"""Convert HTML tokens to text segments."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import batched, groupby
from typing import override

from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.html.charset import find_html_charset
from tonespell.formats.html.elements import CODE_TAGS, INLINE_TAGS, RUBY_TEXT_TAGS, Element, ElementStack, Language
from tonespell.formats.html.tokenizer import Token, tokenize
from tonespell.formats.segments import (
    BOUNDARY,
    ENTITY,
    SOFT_BREAK,
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
    split_segments,
)
from tonespell.languages.vietnamese.syllable import normalize_nfc
from tonespell.text.segmentation import HAN, OBJECT

# PHP, ASP and JSP run before the HTML is parsed, so a ">" in their code ends nothing.
_SERVER_CODE = re.compile(r"<\?php\b.*?(?:\?>|\Z)|<\?[=\s](?:(?!<\?).)*?\?>|<%(?:(?!<%).)*?%>", re.DOTALL | re.I)
_SYNTAX = re.compile(
    rf"{ENTITY}|&#[0-9]{{1,7}}+|&#[xX][0-9a-fA-F]{{1,6}}+|&(?:nbsp|amp|lt|gt|quot|copy)|{OBJECT}++"
    r"|\{\{[^{}]*+\}\}|\{%[^{}]*+\}|[ \t\r\n]{2,}+|[\t\r\n]"
)
# The tokenizer gives no offsets inside a tag.
_ATTRIBUTE = re.compile(r"""([^\s=>/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|[^\s>]*+))?""")
_PROSE_ATTRIBUTES = {"alt", "title", "placeholder", "aria-label"}
_CHINESE_OR_VIETNAMESE = re.compile(f"[{HAN}ơưƠƯ\u1ea0-\u1ef9\u0309\u031b\u0323]")
_MAX_BUFFERED_SEGMENTS = 1000


def _escape_text(replacement: str, original: str) -> str:
    """A replacement uses character references if `original` does."""
    escaped = html.escape(replacement)
    return escaped.encode("ascii", "xmlcharrefreplace").decode() if re.search(rf"{ENTITY}|&#", original) else escaped


#: A distinct object, whose identity tags the segments in Language.PAGE_DEFAULT for `filter_page_language`.
_PAGE_DEFAULT_ESCAPE = partial(_escape_text)


def _decode_syntax(token: str) -> str:
    if token[0] == "&":
        return html.unescape(token)
    if not token.isspace():
        return OBJECT
    return SOFT_BREAK if "\n" in token or "\r" in token else " "


class HtmlReader:
    """Keeps its state between calls, since Markdown passes its HTML a tag at a time."""

    def __init__(self) -> None:
        self.elements = ElementStack()
        self._attribute_segments: list[TextSegment] = []

    def read_fragment(self, fragment: str, offset: int, *, ends_with_block: bool = False) -> Iterator[TextSegment]:
        """Yield the segments of `fragment`, which starts at `offset` in the source."""
        fragment = _SERVER_CODE.sub(lambda code: OBJECT * len(code[0]), fragment)
        for token in tokenize(fragment):
            if token.kind == "text":
                yield from _read_text(fragment, token.start, token.end, offset, self.elements.current)
            else:
                yield from self._read_tag(fragment, token, offset, ends_with_block)
            if len(self._attribute_segments) > _MAX_BUFFERED_SEGMENTS:
                yield from self.flush_attributes()

    def flush_attributes(self) -> list[TextSegment]:
        """Attribute values are deferred, so that they interrupt no sentence."""
        segments, self._attribute_segments = self._attribute_segments, []
        return [*segments, create_boundary(segments[-1].end)] if segments else []

    def _read_tag(self, fragment: str, tag: Token, offset: int, ends_with_block: bool) -> Iterator[TextSegment]:
        kind, name, start, end = tag.kind, tag.name, offset + tag.start, offset + tag.end
        parent = element = self.elements.current
        if kind == "end":
            self.elements.close_element(name)
        elif kind != "comment":
            element = self.elements.open_element(tag, ends_with_block=ends_with_block)
        if not _PROSE_ATTRIBUTES.isdisjoint(tag.attributes):
            # The title of a <code> and the placeholder of a <textarea> are prose, though their content is not.
            owner = element._replace(is_hidden=parent.is_hidden)
            for match in _ATTRIBUTE.finditer(fragment, tag.start + 1 + len(name), tag.end):
                if match[1].lower() in _PROSE_ATTRIBUTES and match.lastindex in (2, 3):
                    self._attribute_segments.append(create_boundary(start))
                    self._attribute_segments += _read_text(fragment, *match.span(match.lastindex), offset, owner)
        if parent.is_hidden and self.elements.current.is_hidden:
            return
        if name in CODE_TAGS or name == "img" or (name in INLINE_TAGS and element.language == Language.OTHER):
            yield create_markup(start, end, -1) if kind == "end" else create_opaque(start, end)
        elif kind == "comment" or name in INLINE_TAGS or name in RUBY_TEXT_TAGS:
            yield create_markup(start, end, {"start": 1, "end": -1}.get(kind, 0))
        else:
            yield create_boundary(start)
            yield from self.flush_attributes()


def _read_text(fragment: str, start: int, end: int, offset: int, element: Element) -> Iterator[TextSegment]:
    escape = _PAGE_DEFAULT_ESCAPE if element.language == Language.PAGE_DEFAULT else _escape_text
    for segment in split_segments(_SYNTAX, fragment, start, end, escape, _decode_syntax) if element.is_checked else ():
        yield TextSegment(segment.start + offset, segment.end + offset, *segment[2:]) if offset else segment


def filter_page_language(segments: Iterable[TextSegment]) -> Iterator[TextSegment]:
    """On a page that declares another language, keep only blocks with Han characters or Vietnamese-only letters."""
    for _, block in groupby(segments, lambda segment: segment.text == BOUNDARY):
        for batch in batched(block, _MAX_BUFFERED_SEGMENTS, strict=False):
            untagged = [segment for segment in batch if segment.escape is not _PAGE_DEFAULT_ESCAPE]
            is_checked = len(untagged) == len(batch) or any(_CHINESE_OR_VIETNAMESE.search(item.text) for item in batch)
            yield from batch if is_checked else untagged


def _starts_new_label(before: str, after: str) -> bool:
    """Whether `after` cannot continue the word that ends `before`, judging by letter case."""
    last, first, second = normalize_nfc(before[-3:])[-1:], (after := normalize_nfc(after[:6]))[0], after[1:2]
    if last.islower():
        return first.isupper() or first.isdigit()
    return last.isupper() and first.isupper() and second.islower()


def _separate_labels(segments: Iterable[TextSegment]) -> Iterator[TextSegment]:
    """End the sentence where only CSS separates an element from the next text, as in `<b>Next</b>Chapter 2`."""
    previous_text, has_end_tag = "", False
    for segment in segments:
        if segment.text:
            if has_end_tag and _starts_new_label(previous_text, segment.text):
                yield create_boundary(segment.start)
            previous_text, has_end_tag = segment.text, False
        has_end_tag |= segment.depth_change < 0
        yield segment


def _read_page(source: str) -> Iterator[TextSegment]:
    reader = HtmlReader()
    yield from reader.read_fragment(source, 0)
    yield from reader.flush_attributes()


def read_html(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    return _separate_labels(filter_page_language(_read_page(source)))


class HtmlDocument(TextDocument):
    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        super().__init__(read_html, data, options, partial(find_html_charset, is_xhtml=options.extension == ".xhtml"))

    @override
    def _escape_unencodable(self, character: str) -> str:
        return f"&#{ord(character)};"
