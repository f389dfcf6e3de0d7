"""Java properties: the values. No parser gives offsets, so this scanner follows `java.util.Properties.load`."""

import re
from collections.abc import Iterator
from typing import override

from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import create_syntax_error
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import Quoting, create_backslash_escape, decode_backslash, escape_utf16
from tonespell.formats.segments import TextSegment
from tonespell.io.encodings import resolve_codec

_CONTINUATION = r"\\(?:\r\n?|\n)[ \t\f]*+"
_BLANK = rf"(?:[ \t\f]++|{_CONTINUATION})*+"
_ESCAPE = rf"{_CONTINUATION}|\\u[0-9a-fA-F]{{4}}|\\[^u]|\\\Z"
_LOGICAL_LINE = re.compile(
    rf"[ \t\f\r\n]*+(?:[#!][^\r\n]*+|{_BLANK}(?:[^\\=: \t\f\r\n]++|{_ESCAPE})*+{_BLANK}[=:]?{_BLANK}"
    rf"(?P<value>(?:[^\\\r\n]++|{_ESCAPE})*+)(?P<malformed_escape>\\)?)"
)
_QUOTING = Quoting(
    re.compile(rf"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|{_CONTINUATION}|\\."),
    decode_backslash,
    create_backslash_escape("=:"),
    "\\u",
)
_MULTIBYTE_TEXT = re.compile(rb"[\x80-\xff]{4}")


def read_properties(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    is_ascii_file = source.isascii()
    for line in _LOGICAL_LINE.finditer(source):
        if line["malformed_escape"]:
            raise create_syntax_error("Java properties", source, line.end(), r"\u needs four hexadecimal digits")
        if line["value"]:
            yield from read_message(_QUOTING.split(source, *line.span("value"), is_ascii_file))


def _find_charset(data: bytes) -> str | None:
    """Java reads a file that is not UTF-8 as ISO 8859-1, unless the program names another encoding."""
    try:
        return resolve_codec(data, None)
    except TonespellError:
        return None if _MULTIBYTE_TEXT.search(data) else "latin-1"


class PropertiesDocument(TextDocument):
    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        super().__init__(read_properties, data, options, _find_charset)

    @override
    def _escape_unencodable(self, character: str) -> str:
        return escape_utf16(character)
