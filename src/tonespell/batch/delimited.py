"""CSV and TSV. Each row is copied verbatim, with two fields appended."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import mode
from typing import NamedTuple

from tonespell.batch.lines import LineTable, Record
from tonespell.batch.table import get_output_columns, serialize_edits
from tonespell.edits import Result
from tonespell.errors import TonespellError, add_error_context
from tonespell.formats.delimited import (
    SAMPLE_LENGTH,
    SAMPLE_ROW_COUNT,
    Row,
    detect_delimiter,
    parse_rows,
    resolve_columns,
)
from tonespell.inference.stored_model import encode_json
from tonespell.io.files import strip_compression_extension

#: A spreadsheet evaluates a field that begins with one of these.
_FORMULA_PREFIXES = tuple("=+-@")
#: A number, a date or a time.
_NUMERIC_VALUE = re.compile(r"\W*+\d[\W\d]*+")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*+", re.ASCII)
_SENTENCE_TERMINATORS = tuple(".!?。！？")


class _Layout(NamedTuple):
    delimiter: str
    has_bom: bool
    #: The title rows and the header. Empty if the table has no header.
    header_rows: Sequence[Row]
    output_columns: tuple[str, str]
    column_index: int
    width: int


@dataclass
class DelimitedTable(LineTable):
    #: Whether the first row is known to be data.
    no_header: bool = False

    @cached_property
    def _layout(self) -> _Layout:
        sample = ""
        for line in self._iter_lines(keep_bom=True):
            sample += line
            if len(sample) > SAMPLE_LENGTH:
                break
        sample, has_bom = sample.removeprefix("\ufeff"), sample.startswith("\ufeff")
        is_tsv = strip_compression_extension(self.path).suffix.lower() == ".tsv"
        delimiter = detect_delimiter(sample, "\t" if is_tsv else ",")
        if not sample.strip():
            return _Layout(delimiter, has_bom, [], get_output_columns(self.column), 0, 0)
        rows = list(islice(parse_rows(self._iter_lines(), delimiter), SAMPLE_ROW_COUNT))
        with add_error_context(self.path):
            return self._infer_layout(rows, has_bom=has_bom)

    def _infer_layout(self, rows: Sequence[Row], *, has_bom: bool) -> _Layout:
        if self.no_header and not self.column.isdecimal():
            raise TonespellError(f"with --no-header, --column must be a number, not {self.column}")
        header_row_count, indices = resolve_columns([] if self.no_header else rows, [self.column])
        column_index, *duplicate_indices = indices
        if duplicate_indices:
            raise TonespellError(f"several columns are named {self.column}: rename one, or give its number")
        name, width = self.column, _get_common_width(rows)
        if not header_row_count:
            if not 0 <= column_index < width:
                raise TonespellError(f"has no column {self.column}: its columns are numbered from 1 to {width}")
            if not self.no_header and (header_row_count := _count_header_rows(rows, column_index)):
                name = rows[header_row_count - 1].get_values()[column_index].strip() or name
        header_rows, output_columns = rows[:header_row_count], get_output_columns(name)
        if header_rows:
            names = header_rows[-1].get_values()
            width = len(names)
            if conflicting_names := {name.strip() for name in names}.intersection(output_columns):
                raise TonespellError(f"has the column {min(conflicting_names)} already")
        return _Layout(rows[0].delimiter, has_bom, header_rows, output_columns, column_index, width)

    def _parse_records(self) -> Iterator[Record]:
        delimiter, _, header_rows, _, column_index, width = self._layout
        self._format_header()  # Fail on an undecodable header before any row is checked.
        for row in islice(parse_rows(self._iter_lines(), delimiter), len(header_rows), None):
            if width == 0 or (width > 1 and not row.source.strip(" \r\n")):
                continue
            fields = list(row.iter_fields())
            # Many programs write TSV without quoting, so that a field may begin with a literal quote.
            unquoted_starts = (field.start for field in fields if not field.is_quoted)
            if delimiter != "\t" and any(row.source.startswith('"', start) for start in unquoted_starts):
                yield Record(row.line_number, row.source, None, "a quote is not closed at the end of its field")
            elif len(fields) != width:
                yield Record(row.line_number, row.source, None, f"has {len(fields)} fields, not {width}")
            else:
                yield Record(row.line_number, row.source, row.get_value(fields[column_index]) or None)

    def _format_header(self) -> bytes:
        sources = [row.source for row in self._layout.header_rows]
        if sources:
            sources[-1] = self._append_fields(sources[-1], self._layout.output_columns)
        # Excel needs a byte-order mark to read UTF-8, and a file that had one or another encoding is likely for Excel.
        try:
            return "".join(sources).encode("utf-8-sig" if self._layout.has_bom or self._codec != "utf-8" else "utf-8")
        except UnicodeEncodeError as error:
            raise TonespellError(f"{self.path}: the header is {self._describe_decoding_error()}") from error

    def _format_record(self, record: Record, result: Result | None) -> bytes:
        if result is None:
            return self._append_fields(record.source, ("", "")).encode()
        if result.corrected.startswith(_FORMULA_PREFIXES) and not result.text.startswith(_FORMULA_PREFIXES):
            result = Result(result.text, ())
        # If the text is unquoted in TSV, the program that reads the output may not support quoting.
        is_unquoted = self._layout.delimiter == "\t" and result.text in record.source.rstrip("\r\n").split("\t")
        values = (result.corrected, encode_json(serialize_edits(result)).decode())
        return self._append_fields(record.source, values, has_literal_quotes=is_unquoted).encode()

    def _append_fields(self, source: str, values: Sequence[str], *, has_literal_quotes: bool = False) -> str:
        delimiter, content = self._layout.delimiter, source.rstrip("\r\n")
        special_characters = {delimiter, *("\r\n" if has_literal_quotes else '"\r\n')}
        fields = (
            value if special_characters.isdisjoint(value) else '"' + value.replace('"', '""') + '"' for value in values
        )
        return delimiter.join([content, *fields]) + (source[len(content) :] or "\n")


def _count_header_rows(rows: Sequence[Row], column_index: int) -> int:
    """Return the number of rows up to and including the header, or 0 if there is none. Raise if it is ambiguous."""
    width = _get_common_width(rows)
    # Title rows are narrower than the table, or padded with empty fields.
    full_rows = [
        (row_count, values)
        for row_count, row in enumerate(rows, 1)
        if len(values := [value.strip() for value in row.get_values()]) == width and any(values[1:] or values)
    ]
    if not full_rows:
        return 0
    (row_count, first_values), *other_rows = full_rows
    numeric_columns = [
        index
        for index in range(width)
        if (cells := [values[index] for _, values in other_rows if values[index]])
        and all(map(_NUMERIC_VALUE.fullmatch, cells))
    ]
    has_label = not all(_NUMERIC_VALUE.fullmatch(first_values[index]) for index in numeric_columns)
    cell = first_values[column_index]
    is_header = has_label or bool(_IDENTIFIER.fullmatch(cell))
    is_data = (bool(numeric_columns) and not has_label) or cell.endswith(_SENTENCE_TERMINATORS)
    if is_header == is_data:
        raise TonespellError(
            f"line {rows[row_count - 1].line_number} could be a header or data: "
            f"give --column the name {cell[:40]!r}, or add --no-header"
        )
    return row_count if is_header else 0


def _get_common_width(rows: Sequence[Row]) -> int:
    """Return the most frequent field count of the rows that are not blank; of several, the largest."""
    return mode(sorted((row.count_fields() for row in rows if row.source.strip("\r\n ")), reverse=True) or [1])
