"""The CSV and TSV parser. Unlike the csv module, it returns offsets and recovers from an unclosed quote."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions
from tonespell.formats.localization.message import WINDOWS_PATH
from tonespell.formats.segments import (
    LETTER_PATTERN,
    TextSegment,
    create_boundary,
    create_rejecting_escape,
    split_segments,
)
from tonespell.io.files import MAX_LINE_LENGTH
from tonespell.text.segmentation import LINE_PATTERN, OBJECT

#: The delimiter and the header are inferred from this much of a table. Title rows may precede the header.
SAMPLE_ROW_COUNT, SAMPLE_LENGTH = 50, 1 << 18
_UNQUOTED_FIELD_ERROR = '"{}" would break a field that is not in quotes: put the field in quotes'
#: Tables of translations write a line break as an escape, which separates words.
_UNQUOTED_SYNTAX = re.compile(rf"{WINDOWS_PATH}|\\[nrt]")
_QUOTED_SYNTAX = re.compile(f'""|{_UNQUOTED_SYNTAX.pattern}')
_DECODED_SYNTAX = {'""': '"', r"\n": "\n", r"\r": "\n", r"\t": "\t"}


class _Grammar(NamedTuple):
    field: re.Pattern[str]
    unquoted_field: re.Pattern[str]
    row: re.Pattern[str]
    #: Matches a line that ends inside a quoted field.
    unterminated_line: re.Pattern[str]
    #: The same, for a line that also starts inside one.
    unterminated_continuation: re.Pattern[str]


@cache
def _compile_grammar(delimiter: str) -> _Grammar:
    """Spaces may surround a quoted field. A field whose quotes are malformed is parsed as unquoted."""
    content, unquoted = '(?:[^"]++|"")*+', rf"[^{delimiter}\r\n]*+"
    field = rf'(?> *+"{content}" *+(?![^{delimiter}\r\n])|{unquoted})'
    open_field = rf' *+"{content}\Z'
    unterminated_line = rf"(?:(?!{open_field}){field}{delimiter})*+{open_field}"
    return _Grammar(
        re.compile(rf'(?: *+"(?P<quoted>{content})" *+|(?P<unquoted>{unquoted}))(?P<end>[{delimiter}\r\n]|\Z)'),
        re.compile(rf"(?P<unquoted>{unquoted})(?P<end>[{delimiter}\r\n]|\Z)"),
        re.compile(rf"{field}(?:{delimiter}{field})*+(?:\r\n?|\n|\Z)"),
        re.compile(unterminated_line),
        re.compile(rf'{content}(?:\Z|" *+{delimiter}{unterminated_line})'),
    )


class Field(NamedTuple):
    """The span of a field's content within its row, without enclosing quotes."""

    start: int
    end: int
    is_quoted: bool


class Row(NamedTuple):
    line_number: int
    #: The verbatim row, with its line terminator.
    source: str
    delimiter: str
    #: False for TSV in which quotes are ordinary characters.
    uses_quoting: bool = True

    def iter_fields(self) -> Iterator[Field]:
        grammar = _compile_grammar(self.delimiter)
        for match in (grammar.field if self.uses_quoting else grammar.unquoted_field).finditer(self.source):
            is_quoted = match["unquoted"] is None
            yield Field(*match.span("quoted" if is_quoted else "unquoted"), is_quoted)
            if match["end"] != self.delimiter:
                return

    def count_fields(self) -> int:
        return sum(1 for _ in self.iter_fields())

    def get_value(self, field: Field) -> str:
        content = self.source[field.start : field.end]
        return content.replace('""', '"') if field.is_quoted else content

    def get_values(self) -> list[str]:
        return list(map(self.get_value, self.iter_fields()))


def parse_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Group `lines`, which keep their terminators, into rows. Every line belongs to exactly one row."""
    grammar, line_number = _compile_grammar(delimiter), 1
    unread_lines = iter(lines)
    pushed_back_lines: deque[str] = deque()

    def read_line() -> str:
        return pushed_back_lines.popleft() if pushed_back_lines else next(unread_lines, "")

    while line := read_line():
        row_lines, length = [line], len(line)
        is_unterminated = '"' in line and grammar.unterminated_line.match(line)
        while is_unterminated and length < MAX_LINE_LENGTH and (line := read_line()):
            row_lines.append(line)
            length += len(line)
            is_unterminated = grammar.unterminated_continuation.match(line)
        if len(row_lines) > 1:
            # The row ends on the line of a quote that was never closed, and the later lines are parsed again.
            match = grammar.row.match("".join(row_lines))
            assert match is not None
            while length > match.end():
                pushed_back_lines.appendleft(row_lines.pop())
                length -= len(pushed_back_lines[0])
        row = Row(line_number, "".join(row_lines), delimiter)
        if len(row_lines) > 1 and _is_unquoted_tsv(row, row_lines):
            yield from (Row(number, line, delimiter, False) for number, line in enumerate(row_lines, line_number))
        else:
            yield row
        line_number += len(row_lines)


def _is_unquoted_tsv(row: Row, row_lines: Sequence[str]) -> bool:
    """Return whether each line is a complete TSV row, which two literal quotes have joined into `row`."""
    tab_count = row.count_fields() - 1
    return row.delimiter == "\t" and tab_count > 0 and all(line.count("\t") == tab_count for line in row_lines)


def parse_text(source: str, delimiter: str) -> Iterator[Row]:
    return parse_rows((line[0] for line in LINE_PATTERN.finditer(source)), delimiter)


def detect_delimiter(source: str, default_delimiter: str) -> str:
    """Return the delimiter that gives the most rows of equal width. Many locales save CSV with semicolons."""

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        rows = islice(parse_text(source[:SAMPLE_LENGTH], delimiter), SAMPLE_ROW_COUNT)
        widths = Counter(row.count_fields() for row in rows if row.source.strip("\r\n"))
        row_count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
        # In a table of one column, an occasional semicolon is punctuation.
        return (row_count, width) if delimiter == default_delimiter or 2 * row_count > widths.total() else (0, 0)

    return "\t" if default_delimiter == "\t" else max(default_delimiter + ";\t", key=score_delimiter)


def resolve_columns(rows: Iterable[Row], columns: Sequence[str]) -> tuple[int, set[int]]:
    """Return the number of rows up to and including the header (0 if `columns` are all numbers), and the indices."""
    keys = {column.strip().casefold() for column in columns}
    for row_count, row in enumerate(islice(rows, SAMPLE_ROW_COUNT), 1):
        cells = (row.get_value(field).strip().casefold() for field in row.iter_fields())
        header = {index: name for index, name in enumerate(cells) if name in keys}
        width = row.count_fields()
        # A number is a position, even if a cell equals it. One beyond the last column, such as a year, can be a name.
        numbers = {key for key in keys if key.isdecimal() and (0 < int(key) <= width or key not in header.values())}
        if (names := keys - numbers) and names <= {*header.values()}:
            named_indices = {index for index, name in header.items() if name in names}
            return row_count, named_indices | {int(number) - 1 for number in numbers}
    if all(key.isdecimal() for key in keys):
        return 0, {int(key) - 1 for key in keys}
    raise TonespellError(
        f"no header names the column {' and '.join(columns)}: give its name as written, or its number. "
        "The delimiter must be a tab in .tsv, and a comma, a semicolon or a tab in .csv"
    )


def _escape_quoted(replacement: str, _: str) -> str:
    return replacement.replace('"', '""')


def _decode_syntax(token: str) -> str:
    return _DECODED_SYNTAX.get(token, OBJECT)


def read_delimited(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    delimiter = detect_delimiter(source, "\t" if options.extension == ".tsv" else ",")
    header_row_count, indices = 0, None
    if options.columns and source.strip():
        header_row_count, indices = resolve_columns(parse_text(source, delimiter), options.columns)
    escape_unquoted = create_rejecting_escape(_UNQUOTED_FIELD_ERROR, f'[{delimiter}"]')
    row_end = 0
    for row_index, row in enumerate(parse_text(source, delimiter)):
        row_start, row_end = row_end, row_end + len(row.source)
        if row_index < header_row_count or not LETTER_PATTERN.search(row.source):
            continue
        for index, field in enumerate(row.iter_fields()):
            start, end = row_start + field.start, row_start + field.end
            is_selected = indices is None or index in indices
            # A spreadsheet evaluates a field that begins with = as a formula.
            if not is_selected or not LETTER_PATTERN.search(source, start, end) or source[start] == "=":
                continue
            syntax, escape = (
                (_QUOTED_SYNTAX, _escape_quoted) if field.is_quoted else (_UNQUOTED_SYNTAX, escape_unquoted)
            )
            if "\\" in (content := source[start:end]) or '""' in content:
                yield from split_segments(syntax, source, start, end, escape, _decode_syntax)
            else:
                yield TextSegment(start, end, content, escape)
            yield create_boundary(end)
