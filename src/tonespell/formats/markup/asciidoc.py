"""AsciiDoc, as Asciidoctor reads it.

This is a linear scanner written from the language's documentation: no parser for Python gives offsets of inline text.
"""

import re
from collections.abc import Iterator
from itertools import cycle, pairwise, repeat
from typing import override

from tonespell.errors import TonespellError
from tonespell.formats.markup.document import MarkupDocument
from tonespell.formats.markup.scanner import NEWLINE, UNDERSCORES, Scanner
from tonespell.formats.segments import ENTITY, TextSegment, create_rejecting_escape

_DELIMITER = r"(?:-{4,}+|\.{4,}+|\+{4,}+|/{4,}+|={4,}+|\*{4,}+|_{4,}+|--|[|!,:]={3,}+|```(?=[\w ]*+$))"
_LIST_MARKER = r"[ \t]*+(?:\*++|-|\.++|\d++\.|[A-Za-z]\.|<(?:\d++|\.)>)[ \t]++(?:\[[ x*]\] )?"
_ATTRIBUTE_LIST = r"\[.*\][ \t]*+$"
_ATTRIBUTE_ENTRY = r":!?\w[\w-]*+!?:(?!\S)(?:.*[\\+] *+\n)*+"
_BLOCK_MACRO = r"[\w-]++::(?! )[^\[\n]*+\[.*\][ \t]*+$"
_BLOCK_START = re.compile(
    rf"(?P<delimiter>{_DELIMITER})(?:(?<=`).*+|[ \t]*+$)|(?P<attributes>{_ATTRIBUTE_LIST})"
    rf"|(?P<skipped>//|{_ATTRIBUTE_ENTRY}|{_BLOCK_MACRO})|(?P<continuation>\+[ \t]*+$)"
    rf"|(?P<heading>(?:={{1,6}}|#{{1,6}})[ \t]++)|(?P<item>{_LIST_MARKER})|(?P<title>\.(?=[^\s.]))"
    r"|(?P<admonition>(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION): ++)",
    re.MULTILINE,
)
_PARAGRAPH_END = re.compile(
    rf"\n(?=[ \t]*+$|(?:{_DELIMITER}|\+)[ \t]*+$|```|//|{_ATTRIBUTE_LIST}|{_ATTRIBUTE_ENTRY}|{_BLOCK_MACRO}"
    rf"|{_LIST_MARKER}|.*::(?!\S))",
    re.MULTILINE,
)
_VERBATIM_END = re.compile(rf"\n(?=(?:{_DELIMITER}|\+)?[ \t]*+$)", re.MULTILINE)
_UNDERLINE = re.compile(r"([-=~^+])\1++")
_FRONT_MATTER = re.compile(r"--- *+\n(?s:.*?)\n--- *+\n")
_STYLE = re.compile(r"\[([\w-]*+)(?=[\],#.%])")
#: Any other style is verbatim, or is an extension's, such as a diagram.
_PROSE_STYLES = frozenset(
    "abstract appendix bibliography caution colophon dedication discrete example float glossary horizontal important "
    "loweralpha lowerroman normal note open partintro preface qanda quote sidebar tip upperalpha upperroman verse "
    "warning arabic circle disc square".split()
) | {""}
_CELL_SEPARATOR = re.compile(r"(?:(?<!\S)(?P<span>[\d.]++[+*])?[<^>.]*+(?P<style>[adehlms])?)?(?<!\\)\|")
_COLUMNS = re.compile(r'cols=(?:"([^"]*+)|([^,\]]*+))')
_LINK = r"(?:link|xref|mailto|https?|ftp):[^\s\[]{1,500}+"

_escape_text = create_rejecting_escape('"{}" may be read as AsciiDoc markup', r"[*_`#^~+|\[\]{}<>\\]|::|;;")


def _escape_underlined(replacement: str, original: str) -> str:
    if len(replacement) != len(original):
        raise TonespellError("the length of this line decides whether the next line is its underline")
    return _escape_text(replacement, original)


def _parse_column_styles(attributes: str) -> list[str]:
    columns = _COLUMNS.search(attributes)
    styles: list[str] = []
    for column in re.split("[,;]", columns[1] or columns[2] or "") if columns else ():
        count = re.match(r"\s*+(\d\d?)\*", column)
        styles += repeat(column.rstrip()[-1:], int(count[1]) if count else 1)
    return styles or [""]


class _AsciidocScanner(Scanner):
    syntax = re.compile(
        rf"(?=[\n`+$\\{{\[\]<>(&*_#^~:;]|(?<![a-z])[a-z]++2?:)(?:{NEWLINE}"
        r"|(?P<boundary>(?<= )\+ *+$|(?<![:;])(?::{2,4}|;;)(?!\S)|footnote:[\w-]*+\[)"
        rf"|(?P<opening>{_LINK}\[(?=[^\[\]=]++\])|<<[^<>,]++, *+)"
        r"|(?P<opaque>(?P<fence>``|\+\+\+|\$\$|\+\+)(?s:.+?)(?P=fence)|`[^`]++`"
        r"|(?<![A-Za-z0-9+])\+(?=\S)[^+]++(?<=\S)\+|\{[^\s{}]++\}|\[\[\[?[^\[\]]++\]\]\]?|<<[^<>]++>>"
        rf"|\(\(\(?[^()]++\)\)\)?|\[[^\[\]\n]++\](?=[#*_`])|{ENTITY}|(?:https?|ftp)://[^\s\[\]]{{1,500}}+(?!\[)"
        r"|(?:(?:image|menu):(?! )[^\[\n]{0,500}+|[a-z]++2?:[^\s\[]{0,500}+)\[(?:\\.|[^\[\]]|\[[^\[\]]*+\])*+\]?)"
        rf"|(?P<closing>\^?\]|>>)|(?P<emphasis>[*#^~]++|{UNDERSCORES})|(?P<escaped>\\[^\w\s]))",
        re.MULTILINE,
    )
    delimiters = "*_`#^~+[]{}<>|:\\"

    @override
    def read_document(self) -> Iterator[TextSegment]:
        front_matter = _FRONT_MATTER.match(self.source)
        return self._read_blocks(front_matter.end() if front_matter else 0)

    def _read_blocks(self, offset: int) -> Iterator[TextSegment]:
        attributes, is_verbatim, kind = "", False, None
        open_delimiters: list[str] = []
        while offset < len(self.source):
            line = self.match_line(offset)
            offset = line.end()
            if not line[2]:
                continue
            block = _BLOCK_START.match(self.source, line.start())
            previous_kind, kind = kind, block.lastgroup if block else None
            start = block.end() if block else line.start(2)
            if kind == "attributes":
                attributes, style = line[2], _STYLE.match(line[2])
                is_verbatim = is_verbatim or bool(style and style[1].lower() not in _PROSE_STYLES)
                is_verbatim = is_verbatim or line[2].startswith("[,")
                continue
            if kind == "title":
                yield from self.read_inline(start, offset, self.protect_name(line[2], _escape_text))
                continue
            if kind == "skipped":
                offset = self.match_line(start).end()
                if line[2].startswith(("/", ":", "if", "endif")):
                    continue
            elif block and kind == "delimiter":
                delimiter = block[kind]
                if open_delimiters[-1:] == [delimiter]:
                    open_delimiters.pop()
                elif (delimiter == "--" or delimiter[0] in "=*_") and not is_verbatim:
                    open_delimiters.append(delimiter)
                else:
                    offset = self.find_end(rf"\n{re.escape(delimiter)}[ \t]*+(?![^\n])", line.end(2))
                    if delimiter[0] == "|":
                        yield from self._read_table(line.end(), offset, attributes)
            elif kind == "heading":
                yield from self._read_heading(start, offset)
                # The lines under the document's title give its authors and revision.
                if start == line.start() + 2 and not _BLOCK_START.match(self.source, offset):
                    offset = self.find_end(_PARAGRAPH_END, line.end(2))
            elif is_verbatim or (line[1] and not kind):
                offset = self.find_end(_VERBATIM_END, line.end(2))
            elif kind != "continuation":
                next_line = self.match_line(offset)[0].rstrip()
                is_underlined = not kind and _UNDERLINE.fullmatch(next_line)
                escape = _escape_underlined if is_underlined else _escape_text
                can_be_title = (
                    not open_delimiters and previous_kind != "continuation" and line[2].rstrip()[-1] not in ":："
                )
                if is_underlined and can_be_title and abs(len(next_line) - len(line[2].rstrip())) < 2:
                    yield from self.read_inline(start, offset, self.protect_name(line[2], escape))
                    offset = self.match_line(offset).end()
                else:
                    offset = self.find_end(_PARAGRAPH_END, line.end(2))
                    yield from self.read_inline(start, offset, escape)
            attributes, is_verbatim = "", False

    def _read_heading(self, start: int, end: int) -> Iterator[TextSegment]:
        name = self.source[start:end].partition("[[")[0]
        return self.read_inline(start, end, self.protect_name(name, _escape_text))

    def _read_table(self, start: int, end: int, attributes: str) -> Iterator[TextSegment]:
        column_styles = _parse_column_styles(attributes)
        has_code_column = not {"l", "m"}.isdisjoint(column_styles)
        # With a cell that spans others, the position of a cell does not give its column.
        has_span = has_code_column and any(item["span"] for item in _CELL_SEPARATOR.finditer(self.source, start, end))
        if has_span or "format=" in attributes or "separator=" in attributes:
            return
        separators = pairwise(_CELL_SEPARATOR.finditer(self.source, start, end))
        for (separator, next_separator), style in zip(separators, cycle(column_styles)):
            if (separator["style"] or style) not in ("l", "m"):
                cell = self.source[separator.end() : next_separator.start()].lstrip()
                shift = next_separator.start() - len(cell)
                for segment in _AsciidocScanner(cell, self.is_referenced)._read_blocks(0):
                    yield TextSegment(segment.start + shift, segment.end + shift, *segment[2:])


class AsciidocDocument(MarkupDocument):
    scanner_class = _AsciidocScanner
