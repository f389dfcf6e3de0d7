"""Decode the text nodes of an XML part, and rewrite the characters of a node that an edit changes."""

import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from tonespell.text.segmentation import OBJECT

#: The (start, end, replacement) triples for one node's decoded text, in order and without overlaps.
type NodeReplacements = Sequence[tuple[int, int, str]]

_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
#: In a well-formed node, each match is one character.
_XML_SYNTAX = re.compile(r"&[^;]++;|\r\n")
_XSTRING_ESCAPE = re.compile(r"_x((?i:d[89ab][0-9a-f]{2}(?-i:__x)d[c-f][0-9a-f]{2}|[0-9a-f]{4}))_")
_EDGE_SPACE = re.compile(r"\A\s|\s\Z")
_CHARACTER_REFERENCE = re.compile(r"&#(x?)([0-9a-fA-F]+);")


class TextSyntax(NamedTuple):
    """A format's encoding of text on top of XML's. Each match of `pattern` decodes to one character."""

    pattern: re.Pattern[str]
    decode_match: Callable[[re.Match[str]], str]
    #: Takes a replacement and the source that it replaces.
    escape_text: Callable[[str, str], str] = lambda replacement, _: replacement
    #: Whether whitespace at the edge of a node is dropped without xml:space="preserve".
    needs_space_attribute: bool = False

    def decode_text(self, text: str) -> str:
        return self.pattern.sub(self.decode_match, text)


def _decode_xstring_escape(match: re.Match[str]) -> str:
    character = bytes.fromhex(match[1].replace("__x", "")).decode("utf-16-be", "replace")
    return character if character.isprintable() or character in "\t\n\r\xa0\u3000" else OBJECT


def _escape_xstring(replacement: str, original: str) -> str:
    def escape_match(match: re.Match[str]) -> str:
        return "_x" + match[0].encode("utf-16-be").hex(" ", 2).upper().replace(" ", "__x") + "_"

    pattern = r"_|[^\0-\x7f]" if _XSTRING_ESCAPE.search(original) else r"_(?=x[0-9a-fA-F]{4}_)"
    return re.sub(pattern, escape_match, replacement)


#: ST_Xstring (ECMA-376 Part 1, 22.9.2.19), in which _xHHHH_ is a UTF-16 code unit.
XSTRING = TextSyntax(_XSTRING_ESCAPE, _decode_xstring_escape, _escape_xstring)


def rewrite_nodes(source: bytes, replacements: Mapping[int, NodeReplacements], syntax: TextSyntax) -> bytes:
    """Apply `replacements`, whose keys are the byte offsets at which text nodes of the UTF-8 `source` end."""
    output, offset = [], 0
    for end in sorted(replacements):
        # Neither text nor an attribute value can contain "<".
        start = source.rindex(b"<", 0, end)
        tag_and_node = source[start:end].decode()
        match = _TAG.match(tag_and_node)
        assert match is not None
        tag, node = match[0], tag_and_node[match.end() :]
        new_node = _rewrite_node(node, replacements[end], syntax)
        if syntax.needs_space_attribute and _EDGE_SPACE.search(new_node) and "xml:space" not in tag:
            tag = tag[:-1] + ' xml:space="preserve">'
        # A deletion can join "]]" and ">", which XML forbids in text.
        output += [source[offset:start], (tag + new_node.replace("]]>", "]]&gt;")).encode()]
        offset = end
    return b"".join([*output, source[offset:]])


def _rewrite_node(node: str, replacements: NodeReplacements, syntax: TextSyntax) -> str:
    xml_offsets = _find_character_offsets(_XML_SYNTAX, node)
    text_offsets = _find_character_offsets(syntax.pattern, _XML_SYNTAX.sub(_decode_xml_syntax, node))
    # Some writers use a character reference for every non-ASCII character.
    references = _CHARACTER_REFERENCE.finditer(node) if node.isascii() else ()
    reference = next((item for item in references if not _decode_xml_syntax(item).isascii()), None)
    output, offset = [], 0
    for text_start, text_end, replacement in replacements:
        start, end = xml_offsets[text_offsets[text_start]], xml_offsets[text_offsets[text_end]]
        escaped = escape(syntax.escape_text(replacement, node[start:end]), quote=False)
        if reference:
            template = "&#x{:X};" if reference[1] else "&#{};"
            escaped = "".join(item if item.isascii() else template.format(ord(item)) for item in escaped)
        output += [node[offset:start], escaped]
        offset = end
    return "".join(output) + node[offset:]


def _decode_xml_syntax(match: re.Match[str]) -> str:
    """A predefined entity decodes to "&", since no `TextSyntax` distinguishes the five."""
    if reference := _CHARACTER_REFERENCE.match(match[0]):
        return chr(int(reference[2], 16 if reference[1] else 10))
    return "\n" if match[0] == "\r\n" else "&"


def _find_character_offsets(pattern: re.Pattern[str], text: str) -> list[int]:
    """Return the offset of each character and of the end of `text`, where a match of `pattern` is one character."""
    offsets: list[int] = []
    start = 0
    for match in pattern.finditer(text):
        offsets += range(start, match.start() + 1)
        start = match.end()
    return [*offsets, *range(start, len(text) + 1)]
