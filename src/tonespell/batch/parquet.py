"""Parquet. Every column keeps its values and type, and the edits are a list of structs."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
from pyarrow import parquet

from tonespell.batch.table import RowHandler, Table, get_length_error, get_output_columns, serialize_edits
from tonespell.errors import TonespellError, add_error_context

_ROW_GROUP_BYTES = 32 << 20
#: Spark prefers the schema under this key to the file's, and would not see the added columns.
_SPARK_SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"
_ARROW_SCHEMA_KEY = b"ARROW:schema"
_EDITS_TYPE = pa.list_(
    pa.struct(
        {
            "start": pa.int32(),
            "end": pa.int32(),
            "original": pa.string(),
            "replacement": pa.string(),
            "confidence": pa.float64(),
            "kind": pa.string(),
            "alternatives": pa.list_(pa.string()),
            "severity": pa.string(),
        }
    )
)
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.null())
_READ_BATCH_SIZE = 1_024


class _Layout(NamedTuple):
    output_schema: pa.Schema
    file_metadata: dict[bytes, bytes]
    writer_options: dict[str, Any]
    microsecond_columns: list[str]


class ParquetTable(Table):
    def iter_texts(self) -> Iterator[str]:
        _ = self._layout  # Fail on an unsupported column before any row is checked.
        with self._open_source() as source:
            row_count, file_size = 0, self.path.stat().st_size
            for batch in source.iter_batches(_READ_BATCH_SIZE, columns=[self.column], use_threads=False):
                row_count += len(batch)
                self.bytes_read = file_size * row_count // source.metadata.num_rows
                yield from (text for text, error in self._decode_texts(batch) if text is not None and not error)

    def write_rows(self, file: IO[bytes], handler: RowHandler) -> None:
        with parquet.ParquetWriter(file, self._layout.output_schema, **self._layout.writer_options) as writer:
            row_group, row_group_bytes, row_count = [], 0, 0
            for batch in self._iter_batches():
                row_group.append(self._correct_batch(batch, row_count, handler))
                row_count += len(batch)
                if (row_group_bytes := row_group_bytes + row_group[-1].nbytes) >= _ROW_GROUP_BYTES:
                    writer.write_table(pa.concat_tables(row_group))
                    row_group, row_group_bytes = [], 0
            if row_group:
                writer.write_table(pa.concat_tables(row_group))
            writer.add_key_value_metadata(self._layout.file_metadata)

    @cached_property
    def _layout(self) -> _Layout:
        corrected_column, edits_column = output_columns = get_output_columns(self.column)
        with self._open_source() as source, self._open_source("us") as microsecond_source, add_error_context(self.path):
            schema = source.schema_arrow
            if schema.names.count(self.column) != 1:
                raise TonespellError(f"needs one column {self.column}, and has {', '.join(schema.names)}")
            if conflicting_names := {*schema.names}.intersection(output_columns):
                raise TonespellError(f"has the column {min(conflicting_names)} already")
            text_type = schema.field(self.column).type
            if (text_type.value_type if pa.types.is_dictionary(text_type) else text_type) not in _TEXT_TYPES:
                raise TonespellError(f"the column {self.column} has the type {text_type}, not text")
            microsecond_columns = _find_microsecond_columns(self.path)
            for name in microsecond_columns:
                schema = schema.set(schema.get_field_index(name), microsecond_source.schema_arrow.field(name))
            schema = schema.append(pa.field(corrected_column, pa.string())).append(pa.field(edits_column, _EDITS_TYPE))
            return _Layout(
                schema.with_metadata(_remove_stale_schemas(schema.metadata)),
                _remove_stale_schemas(source.metadata.metadata),
                _get_writer_options(source),
                microsecond_columns,
            )

    def _iter_batches(self) -> Iterator[pa.RecordBatch]:
        names = self._layout.microsecond_columns
        with self._open_source() as source, self._open_source("us") as microsecond_source:
            microsecond_batches = microsecond_source.iter_batches(_READ_BATCH_SIZE, columns=names, use_threads=False)
            for batch in source.iter_batches(_READ_BATCH_SIZE, use_threads=False):
                microsecond_batch = next(microsecond_batches) if names else {}
                for name in names:
                    batch = batch.set_column(batch.schema.get_field_index(name), name, microsecond_batch[name])
                yield batch

    def _correct_batch(self, batch: pa.RecordBatch, row_offset: int, handler: RowHandler) -> pa.Table:
        results, slices, slice_start = [], [], 0
        for index, (text, error) in enumerate(self._decode_texts(batch)):
            if error:
                handler.reject_row(row_offset + index + 1, error, self._format_row(batch.slice(index, 1), text))
                slices.append(batch.slice(slice_start, index - slice_start))
                slice_start = index + 1
            else:
                results.append(handler.get_result(text))
        accepted_rows = pa.Table.from_batches([*slices, batch.slice(slice_start)])
        corrected = pa.array([result and result.corrected for result in results], pa.string())
        edits = pa.array([result and serialize_edits(result) for result in results], _EDITS_TYPE)
        return pa.Table.from_arrays([*accepted_rows.columns, corrected, edits], schema=self._layout.output_schema)

    def _format_row(self, row: pa.RecordBatch, text: str | None) -> str:
        """Format the values with Arrow, since Python has no type for some, such as a timestamp in the year 10000."""
        limits = dict.fromkeys(["window", "container_window", "element_size_limit"], 1 << 28)
        values = {
            name: (column.dictionary_decode() if pa.types.is_dictionary(column.type) else column)
            .to_string(skip_new_lines=True, **limits)
            .removeprefix("[")
            .removesuffix("]")
            for name, column in zip(row.schema.names, row.columns, strict=True)
            if name != self.column
        }
        return json.dumps(values | {self.column: text}, ensure_ascii=False)

    def _decode_texts(self, batch: pa.RecordBatch) -> Iterator[tuple[str | None, str | None]]:
        """Yield each text and the reason to reject it, if any. Parquet does not guarantee that a string is UTF-8."""
        for data in batch.column(self.column).cast(pa.large_binary()).to_pylist():
            try:
                text = None if data is None else data.decode()
            except UnicodeDecodeError:
                yield data.decode(errors="surrogateescape"), "not valid UTF-8"
            else:
                yield text, get_length_error(text)

    @contextmanager
    def _open_source(self, int96_unit: str = "ns") -> Iterator[parquet.ParquetFile]:
        try:
            with _open_parquet(self.path, int96_unit) as source:
                yield source
        except (pa.ArrowException, OSError) as error:
            raise TonespellError(f"{self.path}: cannot be read as Parquet: {str(error).splitlines()[0]}") from error


def _remove_stale_schemas(metadata: dict[bytes, bytes] | None) -> dict[bytes, bytes]:
    return {key: value for key, value in (metadata or {}).items() if key not in (_SPARK_SCHEMA_KEY, _ARROW_SCHEMA_KEY)}


def _open_parquet(path: Path, int96_unit: str = "ns") -> parquet.ParquetFile:
    return parquet.ParquetFile(
        path,
        buffer_size=1 << 20,
        pre_buffer=False,
        coerce_int96_timestamp_unit=int96_unit,
        arrow_extensions_enabled=True,
    )


def _get_writer_options(source: parquet.ParquetFile) -> dict[str, Any]:
    """Return options for ParquetWriter that reproduce the types in `source`, or raise if none do."""
    leaves = list(source.schema)
    options = {
        "compression": "zstd",
        "use_deprecated_int96_timestamps": any(leaf.physical_type == "INT96" for leaf in leaves),
        "store_decimal_as_integer": any(
            leaf.logical_type.type == "DECIMAL" and leaf.physical_type in ("INT32", "INT64") for leaf in leaves
        ),
        "write_time_adjusted_to_utc": any(
            leaf.logical_type.type == "TIME" and "isAdjustedToUTC=true" in str(leaf.logical_type) for leaf in leaves
        ),
    }
    empty_file = io.BytesIO()
    parquet.ParquetWriter(empty_file, source.schema_arrow, **options).close()
    for leaf, output_leaf in zip(leaves, parquet.ParquetFile(empty_file).schema, strict=True):
        # pyarrow omits the INT annotation where the physical type implies it.
        if leaf.logical_type.type not in ("NONE", "INT", output_leaf.logical_type.type):
            raise TonespellError(
                f"the column {leaf.path} would lose its type, {leaf.logical_type.type}, in pyarrow: cast or drop it"
            )
    return options


def _find_microsecond_columns(path: Path) -> list[str]:
    """Return the columns whose INT96 timestamps overflow nanoseconds, which cover only the years 1677 to 2262."""
    with _open_parquet(path) as nanosecond_source, _open_parquet(path, "us") as microsecond_source:
        field_pairs = zip(nanosecond_source.schema_arrow, microsecond_source.schema_arrow, strict=True)
        names = [field.name for field, other_field in field_pairs if field.type != other_field.type]
        overflowing_names, truncated_names = set(), set()
        readers = (
            source.iter_batches(_READ_BATCH_SIZE, columns=names, use_threads=False)
            for source in (nanosecond_source, microsecond_source)
        )
        for nanoseconds, microseconds in zip(*readers, strict=True) if names else ():
            for name in names:
                try:
                    microseconds[name].cast(nanoseconds[name].type)
                except pa.ArrowInvalid:
                    overflowing_names.add(name)
                # An unchecked cast wraps around as the reader does, so only sub-microsecond digits can differ.
                if not microseconds[name].cast(nanoseconds[name].type, safe=False).equals(nanoseconds[name]):
                    truncated_names.add(name)
    if lossy_names := overflowing_names & truncated_names:
        raise TonespellError(
            f"the INT96 column {min(lossy_names)} has both nanoseconds and years outside 1677 to 2262, "
            "which pyarrow cannot copy: round it to microseconds"
        )
    return sorted(overflowing_names)
