"""Source code: comments and docstrings, and on request string literals, which are never rewritten."""

import re
from collections.abc import Iterable, Iterator
from string import punctuation
from typing import override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.code import LANGUAGE_BY_EXTENSION
from tonespell.formats.code.comments import CHECKED_LETTER, LINE_COMMENT_MARKER, read_comment
from tonespell.formats.code.languages import LANGUAGES, SourceLanguage
from tonespell.formats.code.spans import Span, find_spans
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.segments import SOFT_BREAK, TextSegment, create_boundary, create_rejecting_escape, split_segments
from tonespell.text.segmentation import OBJECT

# PEP 263. `tokenize.detect_encoding` rejects a first line that is not UTF-8, and reports a default as a declaration.
_ENCODING_DECLARATION = re.compile(
    rb"(?:[ \t\f]*+(?:#[^\r\n]*+)?(?:\r\n?|\n))??[ \t\f]*+#[^\r\n]*?coding[:=][ \t]*+([-\w.]++)"
)
_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")
_LINE_GAP = re.compile(r"\r?\n?[ \t]*+")
_STRING_SYNTAX = re.compile(r"\\(?:N\{[^{}]*+\}|u[0-9a-fA-F]{4}|.)|\r?\n[ \t]*+", re.DOTALL)
_STRING_ESCAPE = create_rejecting_escape("the program may depend on this string literal")


def normalize_line_breaks(source: str) -> str:
    """Keeps the length. The grammars do not end a line comment at a lone CR."""
    return _LONE_CARRIAGE_RETURN.sub("\n", source)


def read_code(
    source: str, start: int, end: int, language: SourceLanguage, options: ReaderOptions
) -> Iterator[TextSegment]:
    """Yield the segments of `source[start:end]`, which has no lone CR."""
    if source.isascii() or not CHECKED_LETTER.search(source, start, end):
        return
    for spans in _group_line_comments(source, find_spans(source, start, end, language)):
        kind, span_start, span_end, _ = spans[0]
        if kind != "string":
            yield from read_comment(source, spans, language)
        elif options.check_strings and CHECKED_LETTER.search(source, span_start, span_end):
            yield from split_segments(_STRING_SYNTAX, source, span_start, span_end, _STRING_ESCAPE, _decode_syntax)
            yield create_boundary(span_end)


def _decode_syntax(token: str) -> str:
    return OBJECT if token[0] == "\\" else SOFT_BREAK


def _group_line_comments(source: str, spans: Iterable[Span]) -> Iterator[list[Span]]:
    group: list[Span] = []
    for span in spans:
        if group and not _continues_comment(source, group[-1], span):
            yield group
            group = []
        group.append(span)
    if group:
        yield group


def _continues_comment(source: str, previous: Span, span: Span) -> bool:
    if not (previous.kind == span.kind == "comment" and _LINE_GAP.fullmatch(source, previous.end, span.start)):
        return False
    previous_marker, marker = (LINE_COMMENT_MARKER.match(source, item.start) for item in (previous, span))
    if not (previous_marker and marker and previous_marker[0] == marker[0]):
        return False
    # A comment after code continues only in a comment that is indented further than that code.
    previous_prefix, prefix = (source[source.rfind("\n", 0, item.start) + 1 : item.start] for item in (previous, span))
    return not previous_prefix.strip() or len(prefix) > len(previous_prefix) - len(previous_prefix.lstrip())


def _read_source(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    language = LANGUAGES[LANGUAGE_BY_EXTENSION[options.extension]]
    return read_code(normalize_line_breaks(source), 0, len(source), language, options)


def _find_python_charset(data: bytes) -> str | None:
    declaration = _ENCODING_DECLARATION.match(data)
    # Python ignores the suffix with which Emacs names a line terminator.
    return re.sub("-(?:unix|dos|mac)$", "", declaration[1].decode()) if declaration else None


class CodeDocument(TextDocument):
    """Rejects the edits that would form a delimiter with the characters beside them."""

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        replacement = super().prepare_replacement(edit)
        before = (self.text[max(0, edit.start - 8) : edit.start] + replacement).rstrip(" \t")[-1:]
        after = self.text[edit.end : edit.end + 8].lstrip(" \t")[:1]
        if not replacement.strip() and before and before in "*/\"'{<" and after and after in punctuation:
            raise TonespellError(f"the deletion would join {before} and {after}, which could change the syntax")
        # In Big5 and GBK, the second byte of a character can be a backslash, which compilers read as a continuation.
        if after in "\r\n\"'" and before.encode(self._codec, "replace").endswith(b"\\"):
            raise TonespellError("the edit would leave a backslash byte at the end of the comment")
        return replacement


class SourceDocument(CodeDocument):
    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        is_python = LANGUAGE_BY_EXTENSION[options.extension] == "python"
        super().__init__(_read_source, data, options, _find_python_charset if is_python else lambda _: None)
