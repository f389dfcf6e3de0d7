"""reStructuredText, with Sphinx's directives and roles.

This is a linear scanner written from the specification: docutils gives no offsets, and tree-sitter-rst parses neither
tables nor the content of directives.
"""

import re
from bisect import bisect_right
from collections.abc import Generator, Iterator
from itertools import accumulate
from typing import override

from tonespell.errors import TonespellError
from tonespell.formats.markup.document import MarkupDocument
from tonespell.formats.markup.rst_tables import Cell, measure_width, split_grid_table, split_simple_table
from tonespell.formats.markup.scanner import BLANK_LINE, NEWLINE, Scanner
from tonespell.formats.segments import LETTER_PATTERN, Escape, TextSegment, create_markup

#: Yields segments, and returns the offset of the first line that it has not read.
type _BlockReader = Generator[TextSegment, None, int]

#: Directives whose argument and content are prose.
_TEXT_DIRECTIVES = frozenset(
    "admonition attention caution centered contents danger dropdown epigraph error highlights hint important "
    "list-table note pull-quote rubric seealso sidebar table tip todo topic warning".split()
)
#: Directives of which only the content is prose, as it is in a domain's, such as `py:function`.
_CONTAINER_DIRECTIVES = frozenset(
    "attribute card class compound container data deprecated describe envvar exception figure function glossary grid "
    "grid-item grid-item-card group-tab hlist ifconfig method only option rst-class tab tab-item tab-set tabs "
    "versionadded versionchanged versionremoved".split()
)
_DIRECTIVE = re.compile(r"\.\. ++([\w.+-]++(?::[\w.+-]++)*+) ?::(?!\S) *+")
_FIELD = re.compile(r":(?! )((?:[^:`\n]|:(?![\s`]))++):(?!\S)[ \t]*+")
_LIST_MARKERS = re.compile(r"(?:(?:[-*+•‣⁃]|\(?(?:\d++|[A-Za-z#]|[ivxIVX]++)[.)])(?!\S)[ \t]*+)*+")
#: A footnote, a line of a line block, or an item of an option list.
_HANGING_MARKER = re.compile(r"\.\. ++\[[\d#*][^\]\s]*+\](?!\S) *+|\| ++|--?[A-Za-z]\S*+(?: \S++)*+  ++")
_EXPLICIT_MARKUP = re.compile(r"(?:\.\.|__)(?!\S)")
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*+[ \t]*+")
_GRID_BORDER = re.compile(r"\+-[-+]*+[ \t]*+")
_SIMPLE_BORDER = re.compile(r"=++(?: ++=++)++[ \t]*+")
_SENTENCE_PUNCTUATION = re.compile(r"[。，！？]|[.!?]\s*+\Z")
_SPECIAL_CHARACTER = re.compile(r"[\\`*_|]")


def _escape_text(replacement: str, _: str) -> str:
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", replacement)


def _escape_title(replacement: str, original: str) -> str:
    if measure_width(escaped := _escape_text(replacement, original)) > measure_width(original):
        raise TonespellError("the edit would widen the title: lengthen its underline too")
    return escaped


def _escape_cell(replacement: str, original: str) -> str:
    if measure_width(escaped := _escape_text(replacement, original)) != measure_width(original):
        raise TonespellError("the edit would misalign the table's columns")
    return escaped


def _measure_indent(line: re.Match[str], offset: int | None = None) -> int:
    """Return the column of `offset`, by default that of the line's first character after its indentation."""
    return len(line.string[line.start() : offset or line.start(2)].expandtabs())


class _RstScanner(Scanner):
    syntax = re.compile(
        rf"(?=[\n`:*\\|\[]|\b\w)(?:{NEWLINE}"
        r"|(?P<link>(?::(?:ref|doc|term|any|download):`|`(?=[^`]++`_))(?P<text>[^`<]++)(?<=\s)<[^`<>]++>`_{0,2})"
        r"|(?P<opaque>``(?s:.+?)(?:``(?!`)|\Z)|(?::[\w.+:-]{1,60}:|\b_|_)?`(?:\\.|[^`])++`(?:_{1,2}|:[\w.+-]++:)?"
        r"|\|(?=\S)[^|]++(?<=\S)\|_{0,2}|\[[^\[\]\s]++\]_|(?<![\w.+-])[\w.+-]++(?:(?<=_)|(?<=_\.)))"
        r"|(?P<emphasis>\\(?:\s|\Z)|\*++)|(?P<escaped>\\.)|(?P<boundary>::\Z))"
    )
    delimiters = "*`_|\\:[]<"
    _escape: Escape = staticmethod(_escape_text)
    #: The indentation of the terms of the current glossary, which references in any file may name.
    _term_indent = -1

    @override
    def read_document(self) -> Iterator[TextSegment]:
        offset = 0
        while offset < len(self.source):
            line = self.match_line(offset)
            offset = (yield from self._read_block(line)) if line[2] else line.end()

    @override
    def read_token(self, token: re.Match[str], escape: Escape) -> Iterator[TextSegment]:
        if token.lastgroup != "link":
            yield from super().read_token(token, escape)
            return
        start, text = token.start("text"), token["text"].rstrip()
        yield create_markup(token.start(), start, 1)
        # A link with one underscore also defines a target, whose name is its text.
        escape = self.protect_name(text, escape) if token[0].endswith("`_") else escape
        yield from self.read_span(start, start + len(text), escape)
        yield create_markup(start + len(text), token.end(), -1)

    def _read_block(self, line: re.Match[str]) -> _BlockReader:
        indent, next_line = _measure_indent(line), self.match_line(line.end())
        if indent == self._term_indent:
            return line.end()
        if indent < self._term_indent:
            self._term_indent = -1
        if _GRID_BORDER.fullmatch(line[2]) or _SIMPLE_BORDER.fullmatch(line[2]):
            return (yield from self._read_table(line))
        if _ADORNMENT.fullmatch(line[2]) and line[2].rstrip() not in ("::", "..", ">>>"):
            return line.end()
        if _ADORNMENT.fullmatch(next_line[2]) and not next_line[1] and not _EXPLICIT_MARKUP.match(line[2]):
            underline = next_line[2].rstrip()
            if len(underline) >= min(4, measure_width(line[2].rstrip())) and underline != "::":
                escape = _escape_title if self._escape is _escape_text else self._escape
                yield from self.read_inline(*line.span(2), self.protect_name(line[2], escape))
                return next_line.end()
        start = self.find_end(_LIST_MARKERS, *line.span(2))
        indent = _measure_indent(line, start)
        if directive := _DIRECTIVE.match(self.source, start):
            return (yield from self._read_directive(directive, line, indent))
        if marker := _HANGING_MARKER.match(self.source, start):
            return (yield from self._read_paragraph(marker.end(), line, indent, is_hanging=True))
        if field := _FIELD.match(self.source, start):
            # A field without a sentence is metadata, such as an author, a tag or a slug.
            if _SENTENCE_PUNCTUATION.search(self.source, field.end(), self._find_paragraph_end(line, indent, True)[0]):
                return (yield from self._read_paragraph(field.end(), line, indent, is_hanging=True))
            return self._skip_indented(line.end(), indent)
        if _EXPLICIT_MARKUP.match(self.source, start):
            is_empty_comment = line[2].rstrip() == ".." and not next_line[2]
            return line.end() if is_empty_comment else self._skip_indented(line.end(), indent)
        if self.source.startswith(">>>", start):
            return self.find_end(BLANK_LINE, start)
        return (yield from self._read_paragraph(start, line, indent))

    def _find_paragraph_end(self, line: re.Match[str], indent: int, is_hanging: bool) -> tuple[int, int]:
        """Return the end of the paragraph that starts in `line`, and the indentation of its last line."""
        end, last_indent = line.end(), indent
        while (line := self.match_line(end))[2]:
            line_indent = _measure_indent(line)
            is_continuation = line_indent > indent if is_hanging else line_indent == indent
            is_block = _EXPLICIT_MARKUP.match(line[2]) or _FIELD.match(line[2]) or line[2].startswith(">>>")
            if is_block or not is_continuation:
                break
            end, last_indent = line.end(), line_indent
        return end, last_indent

    def _read_paragraph(
        self, start: int, line: re.Match[str], indent: int, *, is_hanging: bool = False
    ) -> _BlockReader:
        end, indent = self._find_paragraph_end(line, indent, is_hanging)
        yield from self.read_inline(start, end, self._escape)
        if not self.source[start:end].rstrip().endswith("::"):
            return end
        # A literal block follows. It is indented, or else each of its lines starts with punctuation.
        literal_end = self._skip_indented(end, indent)
        line = self.match_line(literal_end)
        if not self.source[end:literal_end].strip() and _measure_indent(line) == indent and _ADORNMENT.match(line[2]):
            return literal_end if _EXPLICIT_MARKUP.match(line[2]) else self.find_end(BLANK_LINE, literal_end)
        return literal_end

    def _read_directive(self, directive: re.Match[str], line: re.Match[str], indent: int) -> _BlockReader:
        name, offset = directive[1].lower(), line.end()
        if name in _TEXT_DIRECTIVES:
            offset = yield from self._read_paragraph(directive.end(), line, indent, is_hanging=True)
            if offset != self._find_paragraph_end(line, indent, True)[0]:
                return offset
        while (line := self.match_line(offset))[2] and _measure_indent(line) > indent:
            offset = line.end()
            if (option := _FIELD.match(self.source, line.start(2))) and option[1] == "caption":
                offset = yield from self._read_paragraph(option.end(), line, _measure_indent(line), is_hanging=True)
        if name == "glossary":
            line = self.match_line(self._skip_indented(offset, len(self.source)))
            self._term_indent = _measure_indent(line) if _measure_indent(line) > indent else -1
        has_prose = name in _TEXT_DIRECTIVES or name in _CONTAINER_DIRECTIVES or ":" in name
        return offset if has_prose else self._skip_indented(offset, indent)

    def _skip_indented(self, offset: int, indent: int) -> int:
        """Return the start of the next line that has text at or before column `indent`."""
        while (line := self.match_line(offset))[0] and (not line[2] or _measure_indent(line) > indent):
            offset = line.end()
        return offset

    def _read_table(self, line: re.Match[str]) -> _BlockReader:
        lines, is_grid = [line], line[2].startswith("+")
        while (line := self.match_line(line.end()))[0]:
            if not line[2] and (is_grid or (len(lines) > 1 and _SIMPLE_BORDER.fullmatch(lines[-1][2]))):
                break
            lines.append(line)
        # A table inside a cell is skipped, which bounds the recursion.
        if self._escape is _escape_text:
            for cell in split_grid_table(lines) if is_grid else split_simple_table(lines):
                yield from self._read_cell(cell)
        return line.start()

    def _read_cell(self, cell: Cell) -> Iterator[TextSegment]:
        """Read the lines of `cell` as a document, and map its offsets to those of the source."""
        lines = [self.source[start:end] for start, end in cell]
        if not any(map(LETTER_PATTERN.search, lines)):
            return
        line_starts = list(accumulate((len(line) + 1 for line in lines[:-1]), initial=0))
        scanner = _RstScanner("\n".join(lines), self.is_referenced)
        scanner._escape = _escape_cell

        def map_offset(offset: int) -> int:
            index = bisect_right(line_starts, offset) - 1
            return cell[index][0] + offset - line_starts[index]

        for start, end, text, escape, depth_change in scanner.read_document():
            yield TextSegment(map_offset(start), map_offset(end), text, escape, depth_change)


class RstDocument(MarkupDocument):
    scanner_class = _RstScanner
