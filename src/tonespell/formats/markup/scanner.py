"""What the scanners of all markup languages share: lines, inline tokens, and the escapes that protect a title."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from tonespell.errors import TonespellError
from tonespell.formats.segments import (
    LETTER_PATTERN,
    SOFT_BREAK,
    Escape,
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
)

MAX_NESTING_DEPTH = 100
#: Group 1 is the indentation of a line, and group 2 the rest without the terminator.
LINE = re.compile(r"([ \t]*+)([^\n]*+)\n?")
BLANK_LINE = re.compile(r"\n[ \t]*+(?:\n|\Z)")
NEWLINE = r"(?P<newline>\n[ \t]*+)"
#: Emphasis delimiters are not paired. An underscore inside an identifier is text.
UNDERSCORES = r"(?<![A-Za-z0-9_])_++|_++(?![A-Za-z0-9])"


class Scanner(ABC):
    """Reads `source`, in which every line ends with a line feed alone."""

    #: Inline tokens. The name of the outermost group that matches is a kind that `read_token` knows.
    syntax: re.Pattern[str]
    #: The characters whose meaning depends on their neighbors.
    delimiters: ClassVar[str]
    #: Matches at the end of source that a following letter or bracket would extend, such as a command's name.
    open_ended_token: ClassVar[re.Pattern[str] | None] = None

    def __init__(self, source: str, is_referenced: Callable[[str], bool]) -> None:
        """`is_referenced` returns whether a reference names a title, given the title's source."""
        self.source, self.is_referenced = source, is_referenced

    @abstractmethod
    def read_document(self) -> Iterator[TextSegment]: ...

    def read_inline(self, start: int, end: int, escape: Escape) -> Iterator[TextSegment]:
        """Read a paragraph, a title or a cell, after which no sentence continues."""
        if LETTER_PATTERN.search(self.source, start, end):
            yield from self.read_span(start, start + len(self.source[start:end].rstrip()), escape)
            yield create_boundary(end)

    def read_span(self, start: int, end: int, escape: Escape) -> Iterator[TextSegment]:
        for token in self.syntax.finditer(self.source, start, end):
            yield self.create_text(start, token.start(), escape)
            yield from self.read_token(token, escape)
            start = token.end()
        yield self.create_text(start, end, escape)

    def create_text(self, start: int, end: int, escape: Escape) -> TextSegment:
        text = self.source[start:end]
        if self.source.startswith("\n", end):
            text = text.rstrip(" \t")
        return TextSegment(start, start + len(text), text, escape)

    def read_token(self, token: re.Match[str], escape: Escape) -> Iterator[TextSegment]:
        start, end = token.span()
        match token.lastgroup:
            case "newline":
                yield TextSegment(start, end, SOFT_BREAK, None)
            case "boundary":
                yield create_boundary(start)
            case "opening" | "closing":
                yield create_markup(start, end, 1 if token.lastgroup == "opening" else -1)
            case "emphasis":
                is_opening, is_closing = self.source[end : end + 1].isalnum(), self.source[start - 1 : start].isalnum()
                yield create_markup(start, end, is_opening - is_closing)
            case "escaped":
                yield TextSegment(start, end, token[0][1:], None)
            case _:
                yield create_opaque(start, end)

    def match_line(self, offset: int) -> re.Match[str]:
        """At the end of the source the line is empty."""
        line = LINE.match(self.source, offset)
        assert line
        return line

    def find_end(self, pattern: re.Pattern[str] | str, start: int, end: int | None = None) -> int:
        """Return the end of the next match of `pattern`, or else `end`, which defaults to that of the source."""
        end = len(self.source) if end is None else end
        match = re.compile(pattern).search(self.source, start, end)
        return match.end() if match else end

    def protect_name(self, name: str, escape: Escape) -> Escape:
        """Return the escape for text that defines `name`. References are sought only if that text has an edit."""
        return partial(_escape_name, self.is_referenced, name, escape)

    def create_error(self, offset: int, message: str) -> TonespellError:
        return TonespellError(f"line {self.source.count('\n', 0, offset) + 1}: {message}")

    def validate_depth(self, offset: int, depth: int) -> None:
        if depth > MAX_NESTING_DEPTH:
            raise self.create_error(offset, f"markup is nested more than {MAX_NESTING_DEPTH} levels deep")


def _escape_name(is_referenced: Callable[[str], bool], name: str, escape: Escape, replacement: str, source: str) -> str:
    if is_referenced(name):
        raise TonespellError("a reference names this text: change the text and its references together")
    return escape(replacement, source)
