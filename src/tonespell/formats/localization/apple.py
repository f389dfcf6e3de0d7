"""Apple .strings files: the values. No parser gives offsets, so this is a scanner for `"key" = "value";` entries."""

import re
from collections.abc import Iterator
from functools import partial

from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import create_syntax_error
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import UTF16_ESCAPE, Quoting, create_backslash_escape, decode_backslash
from tonespell.formats.segments import TextSegment

_BLANK = re.compile(r"(?:[\s\ufeff]++|//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)*+")
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w$/:.-]++"""
_ENTRY = re.compile(
    rf"(?:{_STRING}){_BLANK.pattern}(?:={_BLANK.pattern}(?P<value>{_STRING}){_BLANK.pattern})?;", re.DOTALL
)
_QUOTING = Quoting(
    re.compile(rf"{UTF16_ESCAPE}|\\[0-7]{{1,3}}|\\[^\r\n]"), decode_backslash, create_backslash_escape('"'), "\\U"
)
_QUOTING_BY_QUOTE = {'"': _QUOTING, "'": _QUOTING._replace(escape=create_backslash_escape("'"))}


def read_strings(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    offset = 0
    while (blank := _BLANK.match(source, offset)) and blank.end() < len(source):
        if not (entry := _ENTRY.match(source, blank.end())):
            raise create_syntax_error("Apple strings", source, blank.end(), 'expected "key" = "value";')
        if entry["value"] and (quoting := _QUOTING_BY_QUOTE.get(entry["value"][0])):
            yield from read_message(quoting.split(source, entry.start("value") + 1, entry.end("value") - 1))
        offset = entry.end()


create_document = partial(TextDocument, read_strings)
