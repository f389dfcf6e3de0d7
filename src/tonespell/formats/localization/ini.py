"""INI files: the values. There is no specification and configparser gives no offsets, so this is a scanner.

Where dialects disagree, as on whether `;` starts a comment or an indented `a = b` continues a value, it checks less.
"""

import re
from collections.abc import Iterator
from functools import partial

from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import create_syntax_error
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import LINE_BREAK, Quoting, decode_hard_break
from tonespell.formats.localization.selection import is_prose_key
from tonespell.formats.segments import TextSegment, create_rejecting_escape

_TEXT = r"(?:[^\s;#]++|(?<!\s)[;#]|[ \t]++(?=[^\s;#])|[^\S \t\r\n])*+"
_CONTINUATION = rf"[ \t]*+(?:\r\n?|\n)(?P=indent)[ \t]++(?![\s;#\[]|[^\r\n=]*+=|[^\r\n\s:]++:){_TEXT}"
_LINE = re.compile(
    r"(?P<indent>[ \t]*+)(?:[;#]|\[(?P<section>[^\]\r\n]*+)(?P<section_end>\]?)"
    r"|(?P<key>[^=\r\n]++(?==)|[^:\r\n]++(?=:))[=:][ \t]*+"
    r"""(?:"(?P<double_quoted>(?:[^"\\\r\n]++|\\[^\r\n])*+)"(?=[ \t]*+(?:[;#\r\n]|\Z))"""
    r"""|'(?P<single_quoted>[^'\r\n]*+)'(?=[ \t]*+(?:[;#\r\n]|\Z))"""
    rf"|(?P<unquoted>{_TEXT}(?:{_CONTINUATION})*+)))?[^\r\n]*+[\r\n]*+"
)
_QUOTING = Quoting(
    re.compile(LINE_BREAK),
    decode_hard_break,
    create_rejecting_escape('"{}" has a character that is special in some INI files', r"""[;#"'\\%$=\r\n]"""),
)


def read_ini(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    section = ""
    for line in _LINE.finditer(source):
        if line["section"] is not None:
            if not line["section_end"]:
                raise create_syntax_error("INI", source, line.start(), "a section header has no closing bracket")
            section = line["section"]
        elif line["key"] and line.lastgroup and is_prose_key((section, line["key"].strip())):
            yield from read_message(_QUOTING.split(source, *line.span(line.lastgroup)))


create_document = partial(TextDocument, read_ini)
