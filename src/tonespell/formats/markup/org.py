"""Org.

This is a linear scanner written from the Org syntax specification. Org's own parser needs Emacs, and the tree-sitter
grammar on PyPI is a third party's.
"""

import re
from collections.abc import Iterator
from typing import override

from tonespell.formats.markup.document import MarkupDocument
from tonespell.formats.markup.scanner import BLANK_LINE, NEWLINE, UNDERSCORES, Scanner
from tonespell.formats.segments import Escape, TextSegment, create_rejecting_escape

_ELEMENT = (
    r"(?P<headline>(?P<stars>\*++) ++(?:[A-Z]{4,}+ ++)?(?:\[#\w\] *+)?)|[ \t]*+(?:"
    r"(?i:#\+begin(?:_(?P<block>\S++)|(?P<dynamic_block>:)))|(?P<results>(?i:#\+results)\b)"
    r"|(?P<keyword>(?i:#\+(?:title|subtitle|caption)):[ \t]*+)|:(?P<drawer>[\w-]++):[ \t]*+$"
    r"|\\begin\{(?P<environment>[\w*]++)\}|(?P<row>\|)"
    r"|(?P<skipped>#\+|[#:](?!\S)|:[\w+-]++:(?!\S)|(?:SCHEDULED|DEADLINE|CLOSED|CLOCK):|%%\(|\+-|-----)"
    r"|(?P<item>(?:[-+*]|\d++[.)])[ \t]++(?:\[@\d++\] *+)?(?:\[[ X-]\] ++)?|\[fn:[\w-]++\] *+))"
)
_ELEMENT_START = re.compile(_ELEMENT, re.MULTILINE)
_PARAGRAPH_END = re.compile(rf"\n(?=[ \t]*+$|{_ELEMENT})", re.MULTILINE)
_PROSE_BLOCKS = frozenset(
    "abstract aside caution center definition details important info lemma note notes proof quote remark theorem tip "
    "verse warning".split()
)
_TAGS = re.compile(r"(?<=[ \t]):[\w@#%:]++(?<=:)\s*+\Z")
_PRIORITY_OR_COOKIE = re.compile(r"\[(?:#\w|[\d/%]++)\]")
_RADIO_TARGET = re.compile(r"<<<([^<>\n]++)>>>")
_SCHEME = r"(?:https?|ftp|file|id|mailto|attachment|doi|info|elisp|shell|(?:eq|auto|c)?ref|label|cite[a-z]{0,6})"
_MAX_RADIO_TARGETS = 1000

_escape_text = create_rejecting_escape('"{}" may be read as Org markup', r"[*/_=~+|\[\]{}<>\\$^]|::")


class _OrgScanner(Scanner):
    syntax = re.compile(
        rf"(?=[\n=~\[\]<{{@$\\*/_+:]|(?<![a-z])[a-z]++[:_])(?:{NEWLINE}"
        r"|(?P<boundary>\\\\ *+$|(?<= )::(?!\S)|\[fn:[\w-]*+:)"
        r"|(?P<opening>\[\[(?:\\.|[^\[\]])++\]\[(?!file:|https?:))"
        r"|(?P<opaque>(?<![^\s\-({'\"|*/_+\[\u200b，。、：；（])(?P<marker>[=~])(?=\S)(?s:.{1,1000}?)(?<=\S)(?P=marker)"
        r"(?![A-Za-z0-9])|=\w++=|~\w++~|\[\[(?:\\.|[^\[\]])++\](?:\[[^\[\]]++\])?\]|\[(?:fn:|cite[:/]|\d)[^\[\]]*+\]"
        r"|<<<?[^<>\n]++>>>?|<(?:\d|[a-z]++:)[^<>\n]*+>|\{\{\{(?s:.*?)(?:\}\}\}|\Z)|@@[\w-]++:(?s:.*?)(?:@@|\Z)"
        r"|\$\$[^$]++\$\$|\$(?=\S)[^$]++(?<=\S)\$|\\\((?s:.*?)(?:\\\)|\Z)|\\\[(?s:.*?)(?:\\\]|\Z)"
        r"|\\[A-Za-z]++\*?(?:\[[^\[\]\n]*+\]|\{[^{}\n]*+\})*+"
        r"|(?:src|call)_[\w-]++(?:\[[^\[\]\n]*+\]|\([^()\n]*+\)|\{(?:[^{}\n]|\{[^{}\n]*+\})*+\})*+"
        rf"|{_SCHEME}:[^\s\[\]()<>，。；）]++)"
        rf"|(?P<closing>\]\]?)|(?P<emphasis>(?<!\w)[*/+](?=\S)|(?<=\S)[*/+](?!\w)|{UNDERSCORES}))",
        re.MULTILINE,
    )
    delimiters = "*/_=~+[]{}<>$\\"
    open_ended_token = re.compile(r"\\[A-Za-z]++\Z")

    @override
    def read_document(self) -> Iterator[TextSegment]:
        self._mask_radio_links()
        offset = 0
        while offset < len(self.source):
            line = self.match_line(offset)
            element = _ELEMENT_START.match(self.source, offset)
            start, offset = element.end() if element else line.start(2), line.end()
            if not line[2]:
                continue
            if not element or element["item"]:
                offset = self.find_end(_PARAGRAPH_END, line.end(2))
                yield from self.read_inline(start, offset, _escape_text)
            elif element["headline"] and "COMMENT" not in element[0]:
                tags = _TAGS.search(self.source, start, offset)
                end = tags.start() if tags else offset
                yield from self.read_inline(start, end, self._protect_headline(element, end))
            elif element["keyword"]:
                yield from self.read_inline(start, offset, _escape_text)
            elif element["row"]:
                for cell in self.source[start:offset].split("|"):
                    if not cell.lstrip().startswith(("=", ":=")) or cell.count("=") > 1:
                        yield from self.read_inline(start, start + len(cell), _escape_text)
                    start += len(cell) + 1
            else:
                offset = self._skip_element(element, line)

    def _protect_headline(self, element: re.Match[str], end: int) -> Escape:
        """A leading word in capitals may be a TODO keyword, which a link omits, or the start of the title."""
        escape: Escape = _escape_text
        for start in {element.end("stars") + 1, element.end()}:
            escape = self.protect_name(_PRIORITY_OR_COOKIE.sub("", self.source[start:end]), escape)
        return escape

    def _mask_radio_links(self) -> None:
        """Every occurrence of a radio target's text is a link to it, so it becomes an opaque token."""
        if targets := set(_RADIO_TARGET.findall(self.source)):
            if len(targets) > _MAX_RADIO_TARGETS:
                raise self.create_error(self.source.rindex("<<<"), f"more than {_MAX_RADIO_TARGETS} radio targets")
            names = "|".join(r"\s+".join(map(re.escape, name.split())) for name in sorted(targets, key=len)[::-1])
            self.syntax = re.compile(rf"{self.syntax.pattern}|(?i:{names})", re.MULTILINE)

    def _skip_element(self, element: re.Match[str], line: re.Match[str]) -> int:
        """Return the offset after an element that is not prose, or after the first line of one that contains prose."""
        if element["headline"]:
            terminator = rf"\n(?=\*{{1,{len(element['stars'])}}} )"
        elif element["results"] and not self.match_line(line.end())[2].lower().startswith(("#+begin", ":results:")):
            return self.find_end(BLANK_LINE, line.end(2))
        elif element["dynamic_block"]:
            terminator = r"(?i)\n[ \t]*+#\+end:.*+"
        elif element["block"] and element["block"].lower() not in _PROSE_BLOCKS:
            terminator = rf"(?i)\n[ \t]*+#\+end_{re.escape(element['block'])}(?!\S).*+"
        elif element["drawer"] and element["drawer"].upper() != "END":
            terminator = r"(?i)\n(?:[ \t]*+:end:|(?=\*++ ))"
        elif element["environment"]:
            return self.find_end(rf"\\end\{{{re.escape(element['environment'])}\}}", element.end())
        else:
            return line.end()
        return self.find_end(terminator, line.end(2))


class OrgDocument(MarkupDocument):
    scanner_class = _OrgScanner
