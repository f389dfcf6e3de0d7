"""Convert comments and docstrings to text segments."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tonespell.formats.code.languages import SourceLanguage
from tonespell.formats.code.masking import MARKUP, LineClassifier, mask_delimited_code, mask_inline_code
from tonespell.formats.code.spans import Span
from tonespell.formats.segments import (
    SOFT_BREAK,
    Escape,
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
    create_rejecting_escape,
)
from tonespell.text.segmentation import HAN, LINE_PATTERN, OBJECT

#: Text without one of these letters is neither Chinese nor Vietnamese with diacritics.
CHECKED_LETTER = re.compile(f"[{HAN}À-ÖØ-öø-\u024f\u1e00-\u1eff\u0300-\u036f]")
LINE_COMMENT_MARKER = re.compile(r"//[/!]?+<?|#:?")

_ESCAPE = create_rejecting_escape('"{}" could end the comment or become code', r"""[*/\\"'`@<>{}\r\n\u2028\u2029]""")
_UNCERTAIN_ESCAPE = create_rejecting_escape("after a syntax error, this comment may be part of a string")
_BLOCK_OPENING = re.compile(r"/\*++!?<?")
_BLOCK_MARGIN = re.compile(r"[ \t]*+\*++")
_GO_EXAMPLE_OUTPUT = re.compile(r"^\s?(?:unordered )?output:", re.IGNORECASE | re.MULTILINE)
_CGO_IMPORT = re.compile(
    r'(?:\r?\n?[ \t]*+(?://[^\n]*+|/\*.*?\*/)){0,100}+\s*+(?:import\s*+(?:\(\s*+)?)?"C"', re.DOTALL
)
_MASK = re.compile(f"{OBJECT}++|{MARKUP}++")
_FINAL_PUNCTUATION = tuple("。！？.!?…")
#: A line of this many columns was probably wrapped.
_MIN_WRAPPED_COLUMNS = 60


class _Line(NamedTuple):
    start: int
    #: The source from `start`, with its code masked.
    text: str


def read_comment(source: str, spans: Sequence[Span], language: SourceLanguage) -> Iterator[TextSegment]:
    """`spans` are consecutive line comments, or one block comment or docstring."""
    if not CHECKED_LETTER.search(source, spans[0].start, spans[-1].end):
        return
    if language.has_go_comments and _CGO_IMPORT.match(source, spans[-1].end):
        return
    escape = _UNCERTAIN_ESCAPE if spans[0].is_uncertain else _ESCAPE
    lines = [line for span in spans for line in _strip_delimiters(source, span)]
    paragraph: list[_Line] = []
    for line, starts_paragraph in _find_prose_lines(source, lines, spans[0], language):
        if starts_paragraph and paragraph:
            yield from _read_paragraph(paragraph, escape)
            paragraph = []
        paragraph.append(line)
    yield from _read_paragraph(paragraph, escape)


def _strip_delimiters(source: str, span: Span) -> Iterator[_Line]:
    start, end, has_margin = span.start, span.end, False
    if span.kind == "comment" and (opening := _BLOCK_OPENING.match(source, start, end)):
        start, end, has_margin = opening.end(), end - 2, True
    elif span.kind == "comment" and (marker := LINE_COMMENT_MARKER.match(source, start, end)):
        start = marker.end()
    for line in LINE_PATTERN.finditer(source, start, end) if start < end else ():
        margin = has_margin and _BLOCK_MARGIN.match(source, *line.span(1))
        line_start = margin.end() if margin else line.start()
        yield _Line(line_start, source[line_start : line.end(1)])
    if start >= end:
        yield _Line(start, "")


def _find_prose_lines(
    source: str, lines: list[_Line], first_span: Span, language: SourceLanguage
) -> Iterator[tuple[_Line, bool]]:
    """Yield the prose of each line that has any, and whether it starts a paragraph."""
    text = "\n".join([line.text for line in lines])
    if language.has_go_comments and (output := _GO_EXAMPLE_OUTPUT.search(text)):
        text = text[: output.start()]  # `go test` compares the rest with an example's output.
    indents = [len(line.text[: -len(line.text.lstrip()) or None].expandtabs(4)) for line in lines]
    if first_span.kind == "docstring" or source.startswith("/*", first_span.start):
        # The first line follows the opening delimiter, so its indentation is that of the least indented other line.
        other_indents = (indent for indent, line in zip(indents[1:], lines[1:], strict=True) if line.text.strip())
        indents[0] = min(other_indents, default=0)
    classifier, follows_prose = LineClassifier(has_go_comments=language.has_go_comments), False
    for line, indent, masked_line in zip(lines, indents, mask_delimited_code(text).split("\n"), strict=False):
        content = masked_line.strip().replace("\t", " ")
        prose_start = classifier.find_prose_start(content, indent)
        prose = content[prose_start:]
        if is_prose := any(map(str.isalpha, prose)):
            start = line.start + len(masked_line) - len(masked_line.lstrip()) + prose_start
            yield _Line(start, mask_inline_code(prose)), prose_start > 0 or not follows_prose
        follows_prose = is_prose


def _is_wrapped(line: str, next_line: str, *, is_punctuated: bool) -> bool:
    """Many comments have one unpunctuated sentence on each line, so a line break ends a sentence by default."""
    if line.endswith((*_FINAL_PUNCTUATION, ":", "：", ";", "；", MARKUP)):
        return False
    if is_punctuated or next_line[0].islower() or line.endswith((",", "，", "、")):
        return True
    return not next_line[0].isupper() and len(line.encode("gbk", "replace")) >= _MIN_WRAPPED_COLUMNS


def _read_paragraph(lines: list[_Line], escape: Escape) -> Iterator[TextSegment]:
    if not any(CHECKED_LETTER.search(line.text) for line in lines):
        return
    is_punctuated = lines[-1].text.endswith(_FINAL_PUNCTUATION) or "。" in lines[-1].text
    for index, (start, text) in enumerate(lines, 1):
        offset, end = 0, start + len(text)
        for mask in _MASK.finditer(text):
            yield TextSegment(start + offset, start + mask.start(), text[offset : mask.start()], escape)
            offset = mask.end()
            yield (create_opaque if mask[0][0] == OBJECT else create_markup)(start + mask.start(), start + offset)
        yield TextSegment(start + offset, end, text[offset:], escape)
        if index < len(lines) and _is_wrapped(text, lines[index].text, is_punctuated=is_punctuated):
            yield TextSegment(end, lines[index].start, SOFT_BREAK, None)
        else:
            yield create_boundary(end)
