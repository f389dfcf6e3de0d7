"""Decode the escapes of a string literal, and write a replacement in the same style."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tonespell.formats.segments import BOUNDARY, SOFT_BREAK, Escape, TextSegment
from tonespell.text.segmentation import OBJECT

#: A line break with the indentation around it, and any blank lines after it.
LINE_BREAK = r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+"
UTF16_ESCAPE = r"\\[uU][dD][89abAB][0-9a-fA-F]{2}\\[uU][dD][c-fC-F][0-9a-fA-F]{2}|\\[uU][0-9a-fA-F]{4}"
#: The escapes that YAML and TOML have in common. A backslash at the end of a line joins it to the next.
CODE_POINT_ESCAPE = rf"\\U[0-9a-fA-F]{{8}}|\\x[0-9a-fA-F]{{2}}|{UTF16_ESCAPE}|\\[ \t]*+[\r\n][ \t\r\n]*+|\\."
_UNICODE_ESCAPE = re.compile(r"\\[uU][0-9a-fA-F]{4}")
_UPPERCASE_ESCAPE = re.compile(r"\\[uU][0-9]{0,3}+[A-F]")
_CONTROL_CHARACTERS = {"n": "\n", "r": "\n", "t": "\t", "f": "\f"}


@lru_cache(maxsize=1 << 13)
def decode_backslash(token: str) -> str:
    """Return "" for a line continuation, and OBJECT for an escape that stands for no text."""
    if token[-1].isspace():
        return "" if "\n" in token or "\r" in token else " "
    if len(token) == 2:
        return _CONTROL_CHARACTERS.get(token[1], OBJECT if token[1].isascii() and token[1].isalnum() else token[1])
    try:
        code_units = "".join(chr(int(code[1:], 16)) for code in token.split("\\")[1:] if code[0] in "uUx")
        character = code_units.encode("utf-16", "surrogatepass").decode("utf-16")
    except ValueError:
        return OBJECT
    return character if character and (character.isprintable() or character.isspace()) else OBJECT


def decode_line_break(token: str, single_break: str = SOFT_BREAK) -> str:
    return single_break if (token.count("\n") or token.count("\r")) < 2 else BOUNDARY


def decode_hard_break(token: str) -> str:
    """The value keeps this line break, so it ends a sentence unless the line was wrapped, as in plain text."""
    return decode_line_break(token, "\n")


def escape_utf16(text: str, prefix: str = "\\u", is_uppercase: bool = False) -> str:
    digits = text.encode("utf-16-be").hex(" ", 2)
    return "".join(prefix + code_unit for code_unit in (digits.upper() if is_uppercase else digits).split())


class Quoting(NamedTuple):
    """A kind of string literal."""

    #: Matches the parts that are not literal text.
    syntax: re.Pattern[str]
    decode: Callable[[str], str]
    #: Escapes the special characters of a replacement.
    escape: Escape
    #: What starts a Unicode escape, if the literal has them.
    unicode_prefix: str = ""
    #: Matches the characters that can be written as Unicode escapes. YAML and TOML have no surrogate pairs.
    escapable_characters: str = "[^\0-\x7f]+"

    def split(self, source: str, start: int, end: int, is_ascii_file: bool = False) -> Sequence[TextSegment]:
        """Decode `source[start:end]`. A replacement has Unicode escapes where the value has, or if `is_ascii_file`."""
        value, escape = source[start:end], self.escape
        if self.unicode_prefix and (is_ascii_file or ("\\" in value and _UNICODE_ESCAPE.search(value))):
            escape = _create_unicode_escape(self, value.isascii(), bool(_UPPERCASE_ESCAPE.search(value)))
        if not self.syntax.search(value):
            return (TextSegment(start, end, value, escape),)
        segments = []
        for match in self.syntax.finditer(source, start, end):
            if start < match.start():
                segments.append(TextSegment(start, match.start(), source[start : match.start()], escape))
            text, start = self.decode(match[0]), match.end()
            is_editable = text and text != OBJECT and text.isprintable()
            segments.append(TextSegment(match.start(), start, text, escape if is_editable else None))
        return [*segments, TextSegment(start, end, source[start:end], escape)] if start < end else segments


@cache
def _create_unicode_escape(quoting: Quoting, is_ascii_value: bool, is_uppercase: bool) -> Escape:
    def escape_characters(match: re.Match[str]) -> str:
        return escape_utf16(match[0], quoting.unicode_prefix, is_uppercase)

    def escape_replacement(replacement: str, original: str) -> str:
        escaped = quoting.escape(replacement, original)
        if is_ascii_value or _UNICODE_ESCAPE.search(original):
            return re.sub(quoting.escapable_characters, escape_characters, escaped)
        return escaped

    return escape_replacement


def create_backslash_escape(special_characters: str) -> Escape:
    """A backslash, a tab and a line break are always escaped."""
    table = {ord(character): f"\\{character}" for character in f"\\{special_characters}"}
    table |= {ord("\n"): r"\n", ord("\r"): r"\r", ord("\t"): r"\t"}
    return lambda replacement, _: replacement.translate(table)
