"""Tables that are text files, optionally compressed: plain lines and JSON Lines."""

import codecs
import io
import json
import re
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import IO, NamedTuple

from tonespell.batch.table import RowHandler, Table, get_length_error, get_output_columns, serialize_edits
from tonespell.edits import Result
from tonespell.errors import TonespellError, add_error_context
from tonespell.inference.stored_model import encode_json
from tonespell.io.encodings import reject_ambiguous_utf8, resolve_codec
from tonespell.io.files import MAX_LINE_LENGTH, open_decompressed

_ENCODING_SAMPLE_BYTES = 1 << 20
_PROGRESS_INTERVAL_LINES = 64
_ESCAPED_BYTE = re.compile("[\udc00-\udcff]")


def _escape_bytes(error: UnicodeError) -> tuple[str, int]:
    """Like surrogateescape, but also for bytes below 128, which UTF-16 and GB 18030 may fail to decode."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("tonespell.escape_bytes", _escape_bytes)


class Record(NamedTuple):
    line_number: int
    #: The verbatim row, with its line terminator.
    source: str
    text: str | None
    error: str | None = None


class LineTable(Table):
    @abstractmethod
    def _parse_records(self) -> Iterator[Record]: ...

    @abstractmethod
    def _format_record(self, record: Record, result: Result | None) -> bytes: ...

    def _format_header(self) -> bytes:
        return b""

    def iter_texts(self) -> Iterator[str]:
        return (record.text for record in self._iter_records() if record.text is not None and not record.error)

    def write_rows(self, file: IO[bytes], handler: RowHandler) -> None:
        file.write(self._format_header())
        for record in self._iter_records():
            if record.error:
                handler.reject_row(record.line_number, record.error, record.source)
            else:
                file.write(self._format_record(record, handler.get_result(record.text)))

    @cached_property
    def _codec(self) -> str:
        with open_decompressed(self.path) as (_, stream):
            sample = stream.read(_ENCODING_SAMPLE_BYTES)
        if len(sample) == _ENCODING_SAMPLE_BYTES:
            # Cut at a line end, so as not to split a character. In UTF-16 LE a NUL byte completes the terminator.
            end = max(sample.rfind(b"\n", 0, -1), sample.rfind(b"\r", 0, -1)) + 1
            sample = sample[: end + (end % 2 and sample[end] == 0)] or sample
        with add_error_context(self.path):
            return resolve_codec(sample, self.encoding) if self.encoding else _detect_codec(sample)

    def _iter_records(self) -> Iterator[Record]:
        for record in self._parse_records():
            is_undecodable = _ESCAPED_BYTE.search(record.source)
            error = self._describe_decoding_error() if is_undecodable else get_length_error(record.text)
            yield record._replace(error=error) if error else record

    def _describe_decoding_error(self) -> str:
        return f"not valid {self._codec}: if the file has another encoding, give --encoding"

    def _iter_lines(self, *, keep_bom: bool = False) -> Iterator[str]:
        with (
            open_decompressed(self.path) as (raw_file, stream),
            io.TextIOWrapper(stream, self._codec, "tonespell.escape_bytes", newline="") as text_stream,
        ):
            for line_number in count(1):
                if not (line := text_stream.readline(MAX_LINE_LENGTH)):
                    return
                if len(line) == MAX_LINE_LENGTH:
                    raise TonespellError(f"{self.path}:{line_number}: longer than {len(line):,} characters: split it")
                if line_number % _PROGRESS_INTERVAL_LINES == 1:
                    self.bytes_read = raw_file.tell()
                yield line.removeprefix("\ufeff") if line_number == 1 and not keep_bom else line


def _detect_codec(sample: bytes) -> str:
    try:
        codec = resolve_codec(sample, None)
    except TonespellError:
        # A few corrupt rows in UTF-8 are rejected one by one, and do not fail the job.
        lines = [line.decode(errors="surrogateescape") for line in sample.splitlines() if not line.isascii()]
        if 2 * sum(1 for line in lines if _ESCAPED_BYTE.search(line)) >= len(lines):
            raise
        codec = "utf-8"
    if codec == "utf-8":
        reject_ambiguous_utf8(sample.decode(errors="ignore"))
    return codec


class PlainLinesTable(LineTable):
    """Written as corrected lines, without the edits."""

    def _parse_records(self) -> Iterator[Record]:
        return (Record(number, line, line.rstrip("\r\n")) for number, line in enumerate(self._iter_lines(), 1))

    def _format_record(self, record: Record, result: Result | None) -> bytes:
        assert result is not None
        return (result.corrected + record.source[len(result.text) :]).encode()


class LinesToJsonTable(PlainLinesTable):
    def _format_record(self, record: Record, result: Result | None) -> bytes:
        assert result is not None
        corrected_key, edits_key = get_output_columns(self.column)
        fields = {self.column: result.text, corrected_key: result.corrected, edits_key: serialize_edits(result)}
        return encode_json(fields) + b"\n"


class JsonLinesTable(LineTable):
    def _parse_records(self) -> Iterator[Record]:
        lines = enumerate(self._iter_lines(), 1)
        return (Record(number, line, *self._extract_text(line)) for number, line in lines if line.strip())

    def _extract_text(self, line: str) -> tuple[str | None, str | None]:
        """Return the text and None, or None and the reason to reject the row."""
        try:
            fields = json.loads(line, strict=False, parse_int=len)  # int() rejects more than 4,300 digits.
        except (ValueError, RecursionError) as error:
            return None, f"not valid JSON: {error}"
        if not isinstance(fields, dict):
            return None, "not a JSON object"
        if self.column not in fields:
            return None, f"has no key {self.column!r}, only {', '.join(list(fields)[:20])}"
        if conflicting_keys := fields.keys() & get_output_columns(self.column):
            return None, f"has the key {min(conflicting_keys)!r} already"
        text = fields[self.column]
        return (text, None) if isinstance(text, str | None) else (None, f"{self.column!r} is not a string")

    def _format_record(self, record: Record, result: Result | None) -> bytes:
        """Append to the row's source, since serializing it again could round a number."""
        values = (result.corrected, serialize_edits(result)) if result else (None, None)
        added_object = encode_json(dict(zip(get_output_columns(self.column), values, strict=True)))
        return record.source.rstrip().removesuffix("}").encode() + b", " + added_object.removeprefix(b"{") + b"\n"
