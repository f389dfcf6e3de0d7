"""Fluent: the text of messages, terms, attributes and variants, from Project Fluent's parser."""

import re
from collections.abc import Iterator
from functools import partial

from fluent.syntax import FluentParser, ast
from fluent.syntax.stream import FluentParserStream

from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import create_syntax_error
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import LINE_BREAK, Quoting, decode_hard_break
from tonespell.formats.plain import read_plain_text
from tonespell.formats.segments import TextSegment, create_boundary, create_opaque, create_rejecting_escape

_QUOTING = Quoting(
    re.compile(LINE_BREAK),
    decode_hard_break,
    create_rejecting_escape('"{}" would be read as Fluent syntax', r"[{}\r\n]|^[\[*.]"),
)
_CODE_ATTRIBUTE = re.compile(r".*key|keycode|style|href|src", re.IGNORECASE)
#: Most entries are comments or one line of text, and bypass the parser, which reads a character at a time.
_SIMPLE_ENTRY = re.compile(
    r"#{1,3}(?: [^\n]*+)?\r?\n|[A-Za-z][A-Za-z0-9_-]*+ *+= *+([^{}\r\n]++)(?:\r?\n)++(?=[A-Za-z#-])"
)
#: FreeMarker templates have the same extension.
_FREEMARKER_DIRECTIVE = re.compile(r"<[#@][a-z-]|\[#[a-z-]|\$\{\w")


def _get_span(node: ast.SyntaxNode) -> tuple[int, int]:
    assert node.span is not None
    return node.span.start, node.span.end


def _read_pattern(source: str, pattern: ast.Pattern) -> Iterator[TextSegment]:
    for element in pattern.elements:
        start, end = _get_span(element)
        if isinstance(element, ast.TextElement):
            yield from _QUOTING.split(source, start, end)
        elif isinstance(element.expression, ast.SelectExpression):
            for index, variant in enumerate(element.expression.variants):
                variant_start = _get_span(variant.value)[0]
                yield create_boundary(variant_start) if index else create_opaque(start, variant_start)
                yield from _read_pattern(source, variant.value)
            yield create_opaque(end - 1, end)
        else:
            yield create_opaque(start, end)


def _parse_entries(source: str) -> Iterator[ast.EntryType | re.Match[str]]:
    """`FluentParser.parse` would keep the syntax tree of the whole file."""
    parser, stream = FluentParser(), FluentParserStream(source)
    stream.skip_blank_block()
    while stream.current_char:
        if simple_entry := _SIMPLE_ENTRY.match(source, stream.index):
            stream.index = simple_entry.end()
        try:
            yield simple_entry or parser.get_entry_or_junk(stream)
        except RecursionError as error:
            raise TonespellError("placeables are nested too deeply") from error
        if source[stream.index : stream.index + 1].isspace():
            stream.skip_blank_block()


def read_fluent(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    if _FREEMARKER_DIRECTIVE.search(source) and any(isinstance(entry, ast.Junk) for entry in _parse_entries(source)):
        yield from read_plain_text(source, options)
        return
    for entry in _parse_entries(source):
        if isinstance(entry, re.Match):
            if entry[1]:
                yield from read_message(_QUOTING.split(source, *entry.span(1)))
        elif isinstance(entry, ast.Junk):
            annotation = entry.annotations[0]
            raise create_syntax_error(
                "Fluent", source, _get_span(annotation)[0], " ".join(f"{annotation.message}".split())
            )
        elif isinstance(entry, ast.Message | ast.Term):
            # The attributes of a term are selectors, such as a gender, and are never shown.
            attributes = entry.attributes if isinstance(entry, ast.Message) else []
            values = [attribute.value for attribute in attributes if not _CODE_ATTRIBUTE.fullmatch(attribute.id.name)]
            for pattern in filter(None, [entry.value, *values]):
                yield from read_message(list(_read_pattern(source, pattern)))


create_document = partial(TextDocument, read_fluent)
