import json
from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.batch.jobs import EDIT, SOURCE, TARGET, read_json_lines, run_batch
from tonespell import TonespellError
from tonespell.batch.plan import get_rejects_path

NANOSECONDS = 1_700_000_000_123_456_789
MAX_TIMESTAMP, MIN_TIMESTAMP = datetime(9999, 12, 31, 23, 59, 59, 999_999), datetime(1, 1, 1, 0, 0, 0, 1)
INVALID_TEXT = pa.array([b"\xff", SOURCE.encode()]).view(pa.string())
COLUMNS = {
    "nanoseconds": pa.array([NANOSECONDS, None], pa.timestamp("ns")),
    "time_zone": pa.array([NANOSECONDS, 1], pa.timestamp("ns", "Asia/Ho_Chi_Minh")),
    "year_33658": pa.array([10**15, 0], pa.timestamp("ms")),
    "duration": pa.array([1, None], pa.duration("ns")),
    "time": pa.array([time(1, 2, 3, 4), None]),
    "date": pa.array([date.max, date.min]),
    "decimal": pa.array([Decimal("1.10"), None], pa.decimal128(5, 2)),
    "wide_decimal": pa.array([Decimal(10**50), None], pa.decimal256(60, 0)),
    "unsigned": pa.array([2**64 - 1, 0], pa.uint64()),
    "half": pa.array([1.5, None], pa.float16()),
    "dictionary": pa.DictionaryArray.from_arrays(pa.array([2, 0], pa.int8()), ["low", "mid", "high"], ordered=True),
    "nested": pa.array([[{"at": NANOSECONDS}], None], pa.list_(pa.struct({"at": pa.timestamp("ns")}))),
    "map": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
    "fixed_list": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
    "tensor": pa.ExtensionArray.from_storage(
        pa.fixed_shape_tensor(pa.int8(), [2]), pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2))
    ),
    "uuid": pa.array([UUID(int=7).bytes, None], pa.uuid()),
    "json": pa.array(['{"a": 1}', None], pa.json_()),
    "binary": pa.array([b"\xff\0", None], pa.large_binary()),
    "view": pa.array(["a", None], pa.string_view()),
    "invalid_string": INVALID_TEXT,
    "null": pa.nulls(2),
}


def run_parquet_batch(directory, table, **writer_options):
    parquet.write_table(table, directory / "in.parquet", **writer_options)
    run_batch(directory / "in.parquet", directory / "out.parquet")
    return directory / "in.parquet", directory / "out.parquet"


def get_leaf_types(path):
    return [(leaf.path, leaf.physical_type, str(leaf.logical_type)) for leaf in parquet.ParquetFile(path).schema]


def test_corrections_and_edits_are_added(tmp_path):
    _, output = run_parquet_batch(tmp_path, pa.table({"text": [SOURCE, None, ""]}))
    table = parquet.read_table(output)
    assert table["text_corrected"].to_pylist() == [TARGET, None, ""]
    [edit], *other_edits = table["text_edits"].to_pylist()
    assert (edit.items() >= EDIT.items(), other_edits) == (True, [None, []])


@pytest.mark.parametrize(
    "options",
    [{}, {"store_schema": False}, {"store_decimal_as_integer": True, "write_time_adjusted_to_utc": True}],
    ids=str,
)
@pytest.mark.parametrize("row_count", [0, 2, 2_500])
def test_every_other_column_keeps_its_values_and_type(tmp_path, options, row_count):
    table = pa.table(COLUMNS | {"text": ["a", None]})
    table = pa.concat_tables([table] * 1_250).slice(0, row_count).combine_chunks()
    source, output = run_parquet_batch(tmp_path, table, **options)
    expected = parquet.read_table(source)
    assert parquet.read_table(output, columns=table.column_names).equals(expected)
    assert get_leaf_types(output)[: len(get_leaf_types(source))] == get_leaf_types(source)


def test_rejected_row_is_recorded_whatever_its_types(tmp_path):
    source, output = run_parquet_batch(tmp_path, pa.table(COLUMNS | {"text": INVALID_TEXT}))
    assert parquet.read_table(output, columns=[*COLUMNS, "text"]).equals(parquet.read_table(source).slice(1))
    [record] = read_json_lines(get_rejects_path(output))
    assert (record["line"], record["reason"]) == (1, "not valid UTF-8")
    assert (
        json.loads(record["row"]).items() >= {"nanoseconds": "2023-11-14 22:13:20.123456789", "decimal": "1.10"}.items()
    )


def test_int96_timestamps_keep_their_range_precision_and_type(tmp_path):
    wide_columns = {
        "wide": [MAX_TIMESTAMP, MIN_TIMESTAMP],
        "nested": [[{"at": MAX_TIMESTAMP}], None],
        "map": pa.array([[("a", MAX_TIMESTAMP)], None], pa.map_(pa.string(), pa.timestamp("us"))),
    }
    precise_column = pa.array([NANOSECONDS, -NANOSECONDS], pa.timestamp("ns"))
    table = pa.table(wide_columns | {"precise": precise_column, "text": [SOURCE, None]})
    source, output = run_parquet_batch(tmp_path, table, use_deprecated_int96_timestamps=True)
    actual = parquet.read_table(output, columns=[*wide_columns], coerce_int96_timestamp_unit="us")
    assert actual.to_pylist() == pa.table(wide_columns).to_pylist()
    assert parquet.read_table(output)["precise"].chunk(0).equals(precise_column)
    assert get_leaf_types(output)[: len(get_leaf_types(source))] == get_leaf_types(source)


def test_int96_column_that_no_unit_can_represent_is_an_error(tmp_path):
    values = pa.StructArray.from_arrays([pa.array([MAX_TIMESTAMP]), pa.array([1], pa.timestamp("ns"))], ["a", "b"])
    with pytest.raises(TonespellError, match="INT96 column at has both"):
        run_parquet_batch(tmp_path, pa.table({"at": values, "text": ["a"]}), use_deprecated_int96_timestamps=True)
    assert not (tmp_path / "out.parquet").exists()


def test_metadata_is_kept_except_the_spark_schema(tmp_path):
    field = pa.field("text", pa.string(), nullable=False, metadata={"PARQUET:field_id": "7", "note": "kept"})
    schema = pa.schema([field], {"org.apache.spark.sql.parquet.row.metadata": "{}", "schema": "kept"})
    with parquet.ParquetWriter(tmp_path / "in.parquet", schema) as writer:
        writer.write_table(pa.table([[SOURCE]], schema=schema))
        writer.add_key_value_metadata({"footer": "kept"})
    run_batch(tmp_path / "in.parquet", output := tmp_path / "out.parquet")
    assert parquet.read_schema(output).field("text").equals(field, check_metadata=True)
    metadata = parquet.read_metadata(output).metadata
    assert metadata | {b"ARROW:schema": b""} == {b"schema": b"kept", b"footer": b"kept", b"ARROW:schema": b""}
