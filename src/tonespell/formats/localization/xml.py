"""Android resources, XLIFF and Qt Linguist files: the translations. The root element selects a row of `_SCHEMAS`."""

import html
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import validate_depth
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import (
    LINE_BREAK,
    UTF16_ESCAPE,
    Quoting,
    create_backslash_escape,
    decode_backslash,
    decode_hard_break,
    decode_line_break,
)
from tonespell.formats.localization.selection import is_checked_language
from tonespell.formats.localization.xml_tags import Tag, find_root_name, find_xml_charset, parse_tags
from tonespell.formats.plain import read_plain_text
from tonespell.formats.segments import (
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
    create_rejecting_escape,
)
from tonespell.text.segmentation import OBJECT

_REFERENCE = r"&[^;]++;"
_PREDEFINED_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&apos;": "'"}
_SECTION = re.compile(r"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|<\?.*?\?>", re.DOTALL)
_ANDROID_SYNTAX = rf'{UTF16_ESCAPE}|\\[^&\r\n]|\\|"|{LINE_BREAK}'
_ESCAPE_CDATA = create_rejecting_escape('"{}" could end the CDATA section', r"[\]>]")
_ESCAPE_ANDROID = create_backslash_escape("'\"@?")
_LANGUAGE_ATTRIBUTES = {"xml:lang", "target-language", "trgLang", "language", "tools:locale"}
#: Whether an attribute includes or excludes its element. Descendants inherit that, and can override it.
_TRANSLATABILITY = {
    ("translate", "yes"): True,
    ("translate", "no"): False,
    ("translatable", "false"): False,
    ("mtype", "protected"): False,
    ("type", "obsolete"): False,
    ("type", "vanished"): False,
}


def _decode_syntax(token: str) -> str:
    if token[0] == "&":
        return html.unescape(token) or OBJECT if token[1] == "#" else _PREDEFINED_ENTITIES.get(token, OBJECT)
    # Android drops quotes, and the backslash before an entity.
    return "" if token in '"\\' else decode_backslash(token) if token[0] == "\\" else decode_line_break(token)


def _escape_text(replacement: str, original: str) -> str:
    escaped = html.escape(replacement, quote=False)
    return escaped.encode("ascii", "xmlcharrefreplace").decode() if "&#" in original else escaped


class _TextStyle(NamedTuple):
    text: Quoting
    cdata: Quoting


_WRAPPED = _TextStyle(
    Quoting(re.compile(f"{_REFERENCE}|{LINE_BREAK}"), _decode_syntax, _escape_text),
    Quoting(re.compile(LINE_BREAK), decode_line_break, _ESCAPE_CDATA),
)
_PREFORMATTED = _TextStyle(
    Quoting(re.compile(_REFERENCE), _decode_syntax, _escape_text), _WRAPPED.cdata._replace(decode=decode_hard_break)
)
_ANDROID = _TextStyle(
    Quoting(
        re.compile(f"{_REFERENCE}|{_ANDROID_SYNTAX}"),
        _decode_syntax,
        lambda replacement, original: _escape_text(_ESCAPE_ANDROID(replacement, original), original),
        "\\u",
    ),
    Quoting(
        re.compile(_ANDROID_SYNTAX),
        _decode_syntax,
        lambda replacement, original: _ESCAPE_CDATA(_ESCAPE_ANDROID(replacement, original), original),
        "\\u",
    ),
)


class _Schema(NamedTuple):
    #: The parent and the name of each element that contains a message.
    message_elements: set[tuple[str, str]]
    #: A sentence continues through these. Any other element in a message is a placeholder.
    inline_elements: set[str]
    #: These contain prose, and end a sentence.
    block_elements: set[str]
    text_style: _TextStyle
    #: The depth change of each element that stands for a start tag or an end tag of the original document.
    code_elements: Mapping[str, int] = {}


_SCHEMAS = {
    "resources": _Schema(
        {("resources", "string"), ("string-array", "item"), ("array", "item"), ("plurals", "item")},
        set("a annotation b big cite del dfn em font i s small span strike strong sub sup u".split()),
        {"br", "div", "li", "ol", "p", "ul"},
        _ANDROID,
    ),
    "xliff": _Schema(
        {("trans-unit", "target"), ("segment", "target")},
        {"g", "mrk", "pc"},
        set(),
        _WRAPPED,
        {"bpt": 1, "bx": 1, "sc": 1, "sm": 1, "ept": -1, "ex": -1, "ec": -1, "em": -1},
    ),
    "TS": _Schema({("message", "translation")}, set(), {"numerusform", "lengthvariant"}, _PREFORMATTED),
}


class _Element(NamedTuple):
    name: str
    text_style: _TextStyle
    is_translatable: bool = True
    has_checked_language: bool = True
    #: Whether it is a message, or an inline or block element that no placeholder contains.
    is_message_text: bool = False

    @property
    def is_checked(self) -> bool:
        return self.is_message_text and self.is_translatable and self.has_checked_language


def _create_element(tag: Tag, parent: _Element, schema: _Schema) -> _Element:
    _, text_style, is_translatable, has_checked_language, is_message_text = parent
    for name, value in tag.attributes.items() if tag.attributes else ():
        is_translatable = _TRANSLATABILITY.get((name, value), is_translatable)
        if name in _LANGUAGE_ATTRIBUTES and (name != "xml:lang" or tag.name != "xliff"):
            has_checked_language = is_checked_language(value)
        elif name == "xml:space" and schema.text_style is _WRAPPED:
            text_style = _PREFORMATTED if value == "preserve" else _WRAPPED
    if is_message_text:
        is_message_text = tag.name in schema.inline_elements or tag.name in schema.block_elements
    else:
        is_message_text = (parent.name, tag.name) in schema.message_elements
    return _Element(tag.name, text_style, is_translatable, has_checked_language, is_message_text)


def _read_text(source: str, start: int, end: int, style: _TextStyle) -> Iterator[TextSegment]:
    for section in _SECTION.finditer(source, start, end):
        yield from style.text.split(source, start, section.start())
        if section[1]:
            yield create_markup(section.start(), section.start(1))
            yield from style.cdata.split(source, *section.span(1))
        yield create_markup(section.end(1) if section[1] else section.start(), start := section.end())
    yield from style.text.split(source, start, end)


def _read_inner_tag(tag: Tag, element: _Element, schema: _Schema) -> TextSegment:
    if tag.name in schema.block_elements:
        return create_boundary(tag.start)
    if tag.name in schema.code_elements:
        return create_markup(tag.start, tag.end, schema.code_elements[tag.name])
    if tag.attributes is None:
        return create_markup(tag.start, tag.end, -element.is_checked)
    return create_markup(tag.start, tag.end, 1) if element.is_checked else create_opaque(tag.start, tag.end)


def _read_messages(source: str, schema: _Schema) -> Iterator[TextSegment]:
    elements = [_Element("", schema.text_style)]
    segments: list[TextSegment] = []
    text_start = message_depth = 0
    for tag in parse_tags(source):
        element = elements[-1]
        if message_depth and element.is_checked and text_start < tag.start:
            segments += _read_text(source, text_start, tag.start, element.text_style)
        text_start = tag.end
        if tag.attributes is not None:
            elements.append(element := _create_element(tag, element, schema))
            validate_depth(len(elements) - 1)
        if not message_depth:
            message_depth = len(elements) if element.is_message_text else 0
        elif len(elements) == message_depth:
            yield from read_message(segments)
            segments, message_depth = [], 0
        elif elements[-2].is_checked:
            segments.append(_read_inner_tag(tag, element, schema))
            if tag.name == "sm" and not element.is_translatable:
                # The marker's span need not nest with the other elements, so the rest of the message is excluded.
                for index in range(message_depth - 1, len(elements)):
                    elements[index] = elements[index]._replace(is_translatable=False)
        if tag.attributes is None:
            elements.pop()


def read_xml(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    if schema := _SCHEMAS.get(find_root_name(source)):
        return _read_messages(source, schema)
    if options.extension != ".xml" and source.strip():
        raise TonespellError("not valid XLIFF or Qt XML: the root element must be <xliff> or <TS>")
    return read_plain_text(source, options)


create_document = partial(TextDocument, read_xml, find_charset=find_xml_charset)
