"""Typst: the text of markup mode, including the content blocks inside code.

This is a linear scanner written from the syntax reference. Typst's own parser is not exposed to Python, and the
third-party binding on PyPI states no licence.
"""

import re
from collections.abc import Iterator
from typing import override

from tonespell.formats.markup.document import MarkupDocument
from tonespell.formats.markup.scanner import NEWLINE, Scanner
from tonespell.formats.segments import (
    Escape,
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
    create_rejecting_escape,
)
from tonespell.text.segmentation import LATIN

_STRING = r'"(?:\\(?s:.)|[^"\\])*+"'
_LABEL = r"<[\w.:-]++>"
_MARKER = r"(?:=++|[-+/]|\d++\.)[ \t]++"
_LITERALS = r"(?P<line_comment>//.*+)|(?P<block_comment>/\*)|(?P<raw>`++)|(?P<math>\$)"
_CODE_TOKEN = re.compile(
    rf'{_LITERALS}|(?<![\w-])caption: *+"(?P<caption>[^"\\\n]++)"|{_STRING}|{_LABEL}|(?P<bracket>[\[\](){{}};\n"])'
)
_MATH_TOKEN = re.compile(rf"\\.|{_STRING}|//.*+|\$")
_COMMENT_DELIMITER = re.compile(r"/\*|\*/")
_EXPRESSION = re.compile(
    r"(?:context ++)?(?:(?P<statement>let|set|show|import|include|return)(?![\w-])|(?P<control>if|for|while)(?![\w-])"
    rf"|(?P<name>\w[\w-]*+)|{_STRING})?"
)
_FIELD = re.compile(r"\.[^\W\d][\w-]*+")
_ELSE = re.compile(r"\s*+else(?![\w-])")
_CLOSING_BRACKETS = {"(": ")", "{": "}"}
#: Functions across whose content a sentence continues.
_INLINE_FUNCTIONS = frozenset("box emph highlight link overline smallcaps strike strong text underline".split())
#: The names of functions whose content is often a key or code.
_KEY_FUNCTION = re.compile(r"code|raw|index|gls|acr|cite|ref|label|kbd|path|file|url|cmd")
_SPECIAL_CHARACTER = re.compile(r"[\\#$*_`<>@\[\]~/]")

_REJECT_KEY = create_rejecting_escape("the text is the argument of a function that may use it as a key or as code")


def _escape_text(replacement: str, _: str) -> str:
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", replacement)


def _escape_string(replacement: str, _: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", replacement)


class _TypstScanner(Scanner):
    syntax = re.compile(
        rf"\A{_MARKER}|(?=[\n\\/`$#\[\]<@*_~h])(?:"
        rf"(?P<boundary>\n(?:[ \t]*+\n)++[ \t]*+(?:{_MARKER})?|\n[ \t]*+{_MARKER}|\\(?!\S))|{NEWLINE}|{_LITERALS}"
        r"|(?P<code>#)|(?P<bracket>[\[\]])"
        rf"|(?P<opaque>https?://(?:[\w!#$%&*+,./:;=?@~'-](?<![^\x00-\x7f])|\([!-'*-~]*+\))*+|{_LABEL}"
        r"|@[\w-]++(?:[.:]++[\w-]++)*+|\\u\{\w*+\}|~)|(?P<escaped>\\.)"
        rf"|(?P<emphasis>(?<![{LATIN}0-9])[*_]|[*_](?![{LATIN}0-9])))"
    )
    delimiters = "*_\\/#@<"
    open_ended_token = re.compile(r"(?:[#@][\w.:-]++|[)\]]\.?)\Z")

    @override
    def read_document(self) -> Iterator[TextSegment]:
        self._offset = 0
        return self._read_markup(_escape_text, 0)

    def _read_markup(self, escape: Escape, depth: int) -> Iterator[TextSegment]:
        """Read to the end of the source if `depth` is 0, and otherwise past the ] that closes the content block."""
        self.validate_depth(block_start := self._offset, depth)
        open_bracket_count = 0
        while token := self.syntax.search(self.source, self._offset):
            kind, start = token.lastgroup, token.start()
            yield self.create_text(self._offset, start, escape)
            self._offset = token.end()
            if kind == "bracket":
                open_bracket_count += 1 if token[0] == "[" else -1
                if depth and open_bracket_count < 0:
                    return
                yield TextSegment(start, self._offset, token[0], None)
            elif kind == "code":
                yield from self._read_expression(start, escape, depth)
            elif self._skip_literal(token):
                yield (create_opaque if kind in ("raw", "math") else create_markup)(start, self._offset)
            elif kind:
                yield from self.read_token(token, escape)
            # A heading ends with its line.
            if kind == "newline" and self._is_heading_end(start):
                yield create_boundary(start)
        if depth:
            raise self.create_error(block_start, "[ has no matching ]")
        yield self.create_text(self._offset, len(self.source), escape)

    def _is_heading_end(self, offset: int) -> bool:
        return self.source[self.source.rfind("\n", 0, offset) + 1 : offset].lstrip().startswith("=")

    def _read_expression(self, start: int, escape: Escape, depth: int) -> Iterator[TextSegment]:
        """Read the code that follows the # at `start`."""
        head = _EXPRESSION.match(self.source, self._offset)
        assert head
        self._offset = head.end()
        if head["statement"] or head["control"]:
            yield create_boundary(start)
            yield from self._read_code("\n", escape, depth + 1, is_control_flow=bool(head["control"]))
            return
        name = head["name"] or ""
        is_inline = name in _INLINE_FUNCTIONS
        escape = _REJECT_KEY if _KEY_FUNCTION.search(name) else escape
        while True:
            character = self.source[self._offset : self._offset + 1]
            if field := _FIELD.match(self.source, self._offset):
                self._offset = field.end()
            elif character == "(" or (character == "{" and self._offset == head.end() and not name):
                self._offset += 1
                yield from self._read_code(_CLOSING_BRACKETS[character], escape, depth + 1)
            elif character == "[":
                self._offset += 1
                yield create_markup(start, self._offset, 1) if is_inline else create_boundary(start)
                yield from self._read_markup(escape, depth + 1)
                yield create_markup(self._offset - 1, self._offset, -1) if is_inline else create_boundary(self._offset)
                start = self._offset
            else:
                break
        if start < self._offset:
            yield create_opaque(self._offset - 1, self._offset)

    def _read_code(
        self, terminator: str, escape: Escape, depth: int, *, is_control_flow: bool = False
    ) -> Iterator[TextSegment]:
        """Read past `terminator`. A statement, which a line feed terminates, also ends at ; or before ]."""
        self.validate_depth(code_start := self._offset, depth)
        while token := _CODE_TOKEN.search(self.source, self._offset):
            self._offset, bracket = token.end(), token["bracket"]
            if bracket == terminator or (terminator == "\n" and bracket in (";", "]")):
                self._offset -= bracket == "]"
                return
            if token["caption"]:
                yield create_boundary(token.start())
                yield self.create_text(*token.span("caption"), _escape_string)
                yield create_boundary(token.end())
            elif bracket == "[":
                yield create_boundary(token.start())
                yield from self._read_markup(escape, depth + 1)
                yield create_boundary(self._offset)
            elif bracket in _CLOSING_BRACKETS:
                yield from self._read_code(_CLOSING_BRACKETS[bracket], escape, depth + 1)
            elif bracket in (")", "]", "}", '"'):
                raise self.create_error(token.start(), f"{bracket} is unmatched")
            else:
                self._skip_literal(token)
            if is_control_flow and bracket in ("[", "{") and not _ELSE.match(self.source, self._offset):
                return
        if terminator != "\n":
            raise self.create_error(code_start, f"{self.source[code_start - 1]} has no matching {terminator}")
        self._offset = len(self.source)

    def _skip_literal(self, token: re.Match[str]) -> bool:
        """Advance past the comment, raw text or formula that `token` opens, and return whether it opens one."""
        end = self._offset
        match token.lastgroup:
            case "raw" if token[0] != "``":
                end = self.source.find(token[0], end) + len(token[0])
                end = end if end > self._offset else -1
            case "math":
                end = next((item.end() for item in _MATH_TOKEN.finditer(self.source, end) if item[0] == "$"), -1)
            case "block_comment":
                depth, end = 1, len(self.source)
                for delimiter in _COMMENT_DELIMITER.finditer(self.source, self._offset):
                    if not (depth := depth + (1 if delimiter[0] == "/*" else -1)):
                        end = delimiter.end()
                        break
            case kind:
                return kind in ("raw", "line_comment")
        if end < 0:
            raise self.create_error(token.start(), f"{token[0][:10]} is not closed")
        self._offset = end
        return True


class TypstDocument(MarkupDocument):
    scanner_class = _TypstScanner
