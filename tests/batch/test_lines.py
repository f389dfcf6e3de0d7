import gzip
import json
import lzma

import pytest

from tests.batch.jobs import EDIT, SOURCE, TARGET, read_json_lines, run_batch, write_corpus
from tonespell import TonespellError
from tonespell.batch.plan import get_rejects_path
from tonespell.io.files import read_decompressed


def test_json_lines_keep_their_bytes_and_nulls(tmp_path):
    first_source = f'{{"n": 1.10, "big": {"9" * 5000}, "text": "{SOURCE}"}}'
    (tmp_path / "in.jsonl").write_text(f'\ufeff{first_source}\r\n\r\n{{"text": null}}', encoding="utf-8")
    summary = run_batch(tmp_path / "in.jsonl", tmp_path / "out.jsonl")
    first_row, second_row = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert first_row.startswith(first_source[:-1])
    first_row = json.loads(first_row, parse_int=lambda digits: int(digits[:9]))
    assert first_row["text_corrected"] == TARGET
    assert first_row["text_edits"][0].items() >= EDIT.items()
    assert json.loads(second_row) == {"text": None, "text_corrected": None, "text_edits": None}
    assert (summary.row_count, summary.corrected_row_count, summary.corrections) == (2, 1, {("sẽ", "sẻ"): 1})


@pytest.mark.parametrize(
    ("name", "valid_row", "invalid_row", "reason"),
    [
        ("in.jsonl", f'{{"text": "{SOURCE}"}}', b'{"text": "cut', "not valid JSON"),
        ("in.jsonl", f'{{"text": "{SOURCE}"}}', b"[" * 100_000, "not valid JSON"),
        ("in.jsonl", f'{{"text": "{SOURCE}"}}', b'{"body": "a"}', "has no key 'text', only body"),
        ("in.jsonl", f'{{"text": "{SOURCE}"}}', b'{"text": 7}', "is not a string"),
        ("in.jsonl", f'{{"text": "{SOURCE}"}}', b'{"text": "\xff"}', "not valid utf-8"),
        ("in.csv", f"1,{SOURCE}", b"1,2,3", "has 3 fields, not 2"),
        ("in.csv", f"1,{SOURCE}", b'1,"never closed', "a quote is not closed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_malformed_row_is_rejected_and_the_job_continues(tmp_path, name, valid_row, invalid_row, reason):
    header = [b"id,text"] * name.endswith("csv")
    (tmp_path / name).write_bytes(b"\n".join([*header, valid_row.encode(), invalid_row, valid_row.encode(), b""]))
    output = tmp_path / name.replace("in", "out")
    summary = run_batch(tmp_path / name, output)
    assert (summary.row_count, summary.rejected_row_count) == (2, 1)
    assert output.read_text(encoding="utf-8").count(TARGET) == 2
    [reject] = read_json_lines(get_rejects_path(output))
    assert reason in reject["reason"]
    assert reject["line"] == len(header) + 2
    assert reject["row"].encode(errors="surrogateescape") == invalid_row + b"\n"


@pytest.mark.parametrize("extension", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_lines_of_text_with_any_compression(tmp_path, extension):
    (tmp_path / "in.txt.xz").write_bytes(lzma.compress(f"{SOURCE}\r\n\r\n{SOURCE}".encode()))
    run_batch(tmp_path / "in.txt.xz", tmp_path / f"out.txt{extension}", None)
    assert read_decompressed(tmp_path / f"out.txt{extension}").decode() == f"{TARGET}\r\n\r\n{TARGET}"


def test_truncated_compressed_file_is_an_error(tmp_path):
    write_corpus(tmp_path / "whole.jsonl", 100)
    (tmp_path / "in.jsonl.gz").write_bytes(gzip.compress((tmp_path / "whole.jsonl").read_bytes())[:-20])
    with pytest.raises(TonespellError, match="cannot be read"):
        run_batch(tmp_path / "in.jsonl.gz", tmp_path / "out.jsonl")
    assert [path.name for path in tmp_path.glob("out*")] == []


def test_other_columns_keep_their_text_or_the_encoding_is_requested(tmp_path):
    (source := tmp_path / "in.csv").write_bytes("name,text\nConceição,São\n".encode("cp1252"))
    with pytest.raises(TonespellError, match=r"in\.csv: .*--encoding"):
        run_batch(source, output := tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [source]
    run_batch(source, output, encoding="cp1252")
    assert output.read_text("utf-8-sig").splitlines()[1] == "Conceição,São,São,[]"


@pytest.mark.parametrize(("text", "codec"), [("系统", "gbk"), ("哈哈", "big5")])
def test_short_legacy_text_is_not_guessed(tmp_path, text, codec):
    (tmp_path / "in.csv").write_bytes(f"id,text\n1,{text}\n".encode(codec))
    with pytest.raises(TonespellError, match="--encoding"):
        run_batch(tmp_path / "in.csv", tmp_path / "out.csv")


@pytest.mark.parametrize("codec", ["gb18030", "utf-16", "utf-8"])
@pytest.mark.parametrize("padding", ["", "x"])
def test_encoding_is_detected_from_the_start_of_a_large_file(tmp_path, codec, padding):
    text = f"text{padding}\n" + ("我们明天下午在图书馆见面。" * 100 + "\n") * 500
    (tmp_path / "in.txt").write_bytes(text.encode(codec))
    run_batch(tmp_path / "in.txt", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text("utf-8") == text
