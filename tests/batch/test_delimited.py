import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.batch.jobs import EDIT, SOURCE, TARGET, run_batch
from tonespell import TonespellError
from tonespell.formats import open_document


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16")])
def test_csv_as_spreadsheets_save_it(tmp_path, delimiter, encoding):
    rows = [["id", "text"], ["007", f'{SOURCE}\n"Vâng", tôi nói; thế.'], ["8", ""]]
    with (tmp_path / "in.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    run_batch(tmp_path / "in.csv", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        output_rows = list(csv.reader(file, delimiter=delimiter))
    assert [row[:2] for row in output_rows] == rows
    assert [row[2] for row in output_rows] == ["text_corrected", rows[1][1].replace(SOURCE, TARGET), ""]
    assert json.loads(output_rows[1][3])[0].items() >= EDIT.items()


@given(st.lists(st.lists(st.text('01 ,"\n\r=', max_size=6), min_size=2, max_size=2), max_size=5))
def test_any_csv_field_is_preserved(tmp_path_factory, rows):
    directory = tmp_path_factory.mktemp("csv")
    with (directory / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "text"], *rows])
    run_batch(directory / "in.csv", directory / "out.csv")
    with (directory / "out.csv").open(newline="") as file:
        assert [row[:3] for row in csv.reader(file)][1:] == [[*row, row[1]] for row in rows]


def test_correction_never_creates_a_formula(tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,tổng\n", encoding="utf-8")
    run_batch(tmp_path / "in.csv", tmp_path / "out.csv", replace={"tổng": "=SUM(A:A)"})
    assert (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()[1] == "1,tổng,tổng,[]"


@pytest.mark.parametrize(
    ("name", "content", "column", "row_count"),
    [
        ("ids.csv", f"1,{SOURCE}\n2,{SOURCE}\n3,{SOURCE}\n", "2", 3),
        ("year.csv", f"id,2024\n  \n1,{SOURCE}\n", "2024", 1),
        ("one.csv", f"\ufefftext\r\n{SOURCE}\r\nTôi đi học; {SOURCE}\r\n", "text", 2),
        ("unquoted.tsv", f'id\ttext\n1\t"{SOURCE}\n2\t{SOURCE}\n3\t{SOURCE} 27"\n', "text", 3),
    ],
)
def test_every_row_of_an_irregular_table_is_corrected(tmp_path, name, content, column, row_count):
    (tmp_path / name).write_bytes(content.encode())
    summary = run_batch(tmp_path / name, output := tmp_path / f"out-{name}", column)
    assert (summary.row_count, summary.corrected_row_count, summary.rejected_row_count) == (row_count, row_count, 0)
    assert name.endswith("csv") or '""' not in output.read_text("utf-8")


def test_duplicate_column_name_is_an_error(tmp_path):
    (tmp_path / "in.csv").write_text("Text,text\na,b\n")
    with pytest.raises(TonespellError, match="several columns are named text"):
        run_batch(tmp_path / "in.csv", tmp_path / "out.csv")


@pytest.mark.parametrize("column", ["text", "3"])
def test_check_and_batch_select_the_same_field_after_spaces_and_quotes(tmp_path, column):
    content = f'id, "name, full", text\n1, "Lê, An", "{SOURCE}"\n'
    assert open_document(content.encode(), ".csv", columns=[column]).prose.text.strip().endswith(SOURCE)
    (tmp_path / "in.csv").write_text(content, "utf-8")
    run_batch(tmp_path / "in.csv", tmp_path / "out.csv", column)
    header, row = csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines(), skipinitialspace=True)
    assert header == ["id", "name, full", "text", "text_corrected", "text_edits"]
    assert row[:4] == ["1", "Lê, An", SOURCE, TARGET]


@pytest.mark.parametrize(
    ("header", "expected_header"),
    [
        ("id,text\n", "id,text,text_corrected,text_edits\n"),
        ("编号,内容\n", "编号,内容,内容_corrected,内容_edits\n"),
        (",text\n", ",text,text_corrected,text_edits\n"),
        ("Report\n\nid,text\n", "Report\n\nid,text,text_corrected,text_edits\n"),
        ("Report,\n,\nid,text\n", "Report,\n,\nid,text,text_corrected,text_edits\n"),
        ("", ""),
    ],
)
def test_column_number_with_or_without_a_header(tmp_path, header, expected_header):
    (tmp_path / "in.csv").write_text(f"{header}1,{SOURCE}\n2,{SOURCE}\n", "utf-8")
    summary = run_batch(tmp_path / "in.csv", tmp_path / "out.csv", "2")
    assert (tmp_path / "out.csv").read_text("utf-8").startswith(f"{expected_header}1,{SOURCE},{TARGET},")
    assert (summary.row_count, summary.corrected_row_count) == (2, 2)


def test_ambiguous_header_needs_a_name_or_no_header(tmp_path):
    (source := tmp_path / "in.csv").write_text(f"Họ tên,Nội dung\nAn,{SOURCE}\n", "utf-8")
    with pytest.raises(TonespellError, match=r"line 1 could be a header or data.*--no-header"):
        run_batch(source, output := tmp_path / "out.csv", "2")
    assert run_batch(source, output, "Nội dung").row_count == 1
    assert run_batch(source, output, "2", no_header=True).row_count == 2


@pytest.mark.parametrize("column", ["0", "3"])
def test_column_number_out_of_range_is_an_error(tmp_path, column):
    (tmp_path / "in.csv").write_text("id,text\n1,a\n")
    with pytest.raises(TonespellError, match=f"has no column {column}"):
        run_batch(tmp_path / "in.csv", tmp_path / "out.csv", column)
