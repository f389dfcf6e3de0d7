import json

import pytest

from tests.batch.jobs import read_json_lines, run_batch, write_corpus
from tonespell import TonespellError
from tonespell.batch.plan import get_rejects_path


def test_input_is_never_overwritten(tmp_path):
    write_corpus(source := tmp_path / "in.jsonl", 1)
    (tmp_path / "hard.jsonl").hardlink_to(source)
    (tmp_path / "soft.jsonl").symlink_to(source)
    for output in (source, tmp_path / "hard.jsonl", tmp_path / "soft.jsonl", tmp_path):
        with pytest.raises(TonespellError, match="never overwritten"):
            run_batch(source, output)
    with pytest.raises(TonespellError, match="within the input"):
        run_batch(tmp_path, tmp_path / "out")


def test_exit_code_reports_rejected_rows(run, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "a"}\n{"body": "b"}\n')
    partial_failure = run("batch", "in.jsonl", "some.jsonl", "--column", "text")
    total_failure = run("batch", "in.jsonl", "every.jsonl", "--column", "txet")
    assert (partial_failure.returncode, total_failure.returncode) == (1, 2)
    assert "in.jsonl:2: has no key 'text', only body" in partial_failure.err
    assert not (tmp_path / "every.jsonl").exists()


def test_jobs_into_one_directory_keep_each_others_rejected_rows(tmp_path):
    (output := tmp_path / "out").mkdir()
    for name, last_line in (("a", "bad"), ("b", "worse"), ("c", ""), ("b", "")):
        (tmp_path / f"{name}.jsonl").write_text(f'{{"text": "a"}}\n{last_line}')
        run_batch(tmp_path / f"{name}.jsonl", output)
    assert [row["row"] for row in read_json_lines(get_rejects_path(output))] == ["bad"]


def test_previous_rejects_are_matched_by_value_not_by_formatting(tmp_path):
    (output := tmp_path / "out").mkdir()
    (source := tmp_path / "a.jsonl").write_text('{"text": "a"}')
    records = [{"row": "stale", "file": str(source)}, {"row": "kept", "file": "b.jsonl"}]
    get_rejects_path(output).write_text("\n".join(json.dumps(record, separators=(",", ":")) for record in records))
    run_batch(source, output)
    assert read_json_lines(get_rejects_path(output)) == records[1:]


def test_unknown_word_is_listed_and_not_counted_as_corrected(tmp_path):
    def report_unknown_word(_, chunks):
        return (json.dumps([[[0, 2, "xq", "xq", 0.8, "unknown", ["xa"]]] for _ in chunk]).encode() for chunk in chunks)

    (tmp_path / "in.jsonl").write_text('{"text": "xq"}\n')
    summary = run_batch(tmp_path / "in.jsonl", tmp_path / "out.jsonl", executor=report_unknown_word)
    assert (summary.corrected_row_count, summary.edit_count, summary.unknown_word_count) == (0, 0, 1)
    (row,) = read_json_lines(tmp_path / "out.jsonl")
    assert (row["text_corrected"], row["text_edits"][0]["severity"]) == ("xq", "warning")
