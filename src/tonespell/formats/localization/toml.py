"""TOML: the strings that are values. tomllib validates the file but gives no offsets, so a scanner finds them."""

import re
import tomllib
from collections.abc import Iterator
from functools import partial

from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import create_syntax_error, validate_depth
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import (
    CODE_POINT_ESCAPE,
    LINE_BREAK,
    Quoting,
    create_backslash_escape,
    decode_backslash,
    decode_hard_break,
)
from tonespell.formats.localization.selection import KeyFilter, is_prose_key
from tonespell.formats.segments import TextSegment, create_rejecting_escape

_MULTILINE_STRING = r'''"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|\'\'\'(?:[^']++|'(?!\'\'))*+'{0,5}'''
_KEY_PART = re.compile(r""""(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?|[\w-]++""")
#: Group `atom` is a key, a string of one line, or a part of a number or a date.
_TOKEN = re.compile(
    rf"#[^\n]*+|(?P<multiline>{_MULTILINE_STRING})|(?P<open>[\[{{])|(?P<close>[\]}}])|(?P<line_end>\n)"
    rf"|(?P<atom>(?:{_KEY_PART.pattern})(?:[ \t]*+\.[ \t]*+(?:{_KEY_PART.pattern}))*+)(?P<assignment>[ \t]*+=)?",
    re.DOTALL,
)
_QUOTING_BY_QUOTE = {
    '"': Quoting(
        re.compile(f"{CODE_POINT_ESCAPE}|{LINE_BREAK}"),
        lambda token: decode_backslash(token) if token[0] == "\\" else decode_hard_break(token),
        create_backslash_escape('"'),
        "\\u",
        "[\x80-\uffff]+",
    ),
    "'": Quoting(
        re.compile(LINE_BREAK),
        decode_hard_break,
        create_rejecting_escape('"{}" would break a literal string: put the value in double quotes', r"['\r\n]"),
    ),
}


def _split_key(key: str) -> list[str]:
    parts = [part.strip("\"'") for part in _KEY_PART.findall(key)]
    validate_depth(len(parts))
    return parts


def read_toml_values(source: str, start: int, end: int, is_selected: KeyFilter) -> Iterator[TextSegment]:
    # The keys of the table, and then those of each open array or inline table.
    parents: list[list[str]] = [[]]
    keys: list[str] | None = None
    for token in _TOKEN.finditer(source, start, end):
        kind = token.lastgroup
        if kind == "assignment":
            keys = parents[-1] + _split_key(token["atom"])
        elif keys is None:
            if kind == "atom":
                parents = [_split_key(token[0])]
        elif kind == "open":
            parents.append(keys := [*keys, ""])
            validate_depth(len(keys))
        elif kind == "close" and len(parents) > 1:
            parents.pop()
            keys = parents[-1]
        elif kind == "line_end" and len(parents) == 1:
            keys = None
        elif (quoting := _QUOTING_BY_QUOTE.get(token[0][0])) and is_selected(keys):
            quote_length = 3 if kind == "multiline" else 1
            yield from read_message(quoting.split(source, token.start() + quote_length, token.end() - quote_length))


def read_toml(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    # The scanner runs first because it enforces the limit on nesting, which tomllib needs.
    yield from read_toml_values(source, 0, len(source), is_prose_key)
    try:
        tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        raise create_syntax_error("TOML", error.doc, error.pos, error.msg) from error
    except (ValueError, RecursionError) as error:
        raise TonespellError("not valid TOML: a number is too long, or a value is nested too deeply") from error


create_document = partial(TextDocument, read_toml)
