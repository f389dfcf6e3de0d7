"""Gettext PO files: the translations. A msgid is a key, so it is never checked."""

import re
from collections.abc import Iterator

from tonespell.formats.document import MAX_HEADER_BYTES, ReaderOptions
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import Quoting, create_backslash_escape, decode_backslash
from tonespell.formats.localization.selection import is_checked_language
from tonespell.formats.segments import TextSegment
from tonespell.text.segmentation import LINE_PATTERN, OBJECT

_HEADER = re.compile(r'(?:\A|[\r\n])msgid\s+""\s+msgstr((?:\s*"[^\r\n]*)+)')
_CHARSET = re.compile(r"Content-Type:[^\\]*charset=\s*([\w.:-]+)", re.IGNORECASE)
_LANGUAGE = re.compile(r'(?:"|\\n)Language:([^\\"]*)')
_STRING = re.compile(r'\s*+(msg[a-z_]++(?:\[\d++\])?)?\s*+"(.*)"\s*$')
# An octal or hexadecimal escape is a byte, not a character.
_QUOTING = Quoting(
    re.compile(r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]++|.)"),
    lambda token: decode_backslash(token) if len(token) == 2 else OBJECT,
    create_backslash_escape('"'),
)


def _search_header(field: re.Pattern[str], source: str) -> str:
    header = _HEADER.search(source)
    match = field.search(re.sub(r'"\s*"', "", header[1])) if header else None
    return match[1] if match else ""


def find_po_charset(data: bytes) -> str | None:
    charset = _search_header(_CHARSET, data[:MAX_HEADER_BYTES].decode("latin-1"))
    # CHARSET is the placeholder that xgettext writes.
    return None if charset in ("", "CHARSET") else charset


def read_po(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    if not is_checked_language(_search_header(_LANGUAGE, source[:MAX_HEADER_BYTES])):
        return
    keyword, is_header = "", False
    segments: list[TextSegment] = []
    for line in LINE_PATTERN.finditer(source):
        if not (string := _STRING.match(source, *line.span(1))):
            continue
        if string[1]:
            keyword = string[1]
            yield from read_message(segments)
            segments = []
        if keyword == "msgid":
            is_header = not string[2] and (is_header or bool(string[1]))
        elif keyword.startswith("msgstr") and not is_header:
            segments += _QUOTING.split(source, *string.span(2))
    yield from read_message(segments)
