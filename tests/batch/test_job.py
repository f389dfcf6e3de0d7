"""Chunking, the journal, and resuming an interrupted job."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.batch.jobs import SOURCE, TARGET, read_json_lines, run_batch, wait_for_journal_records, write_corpus
from tonespell.batch.chunks import split_into_chunks
from tonespell.batch.job import Journal


def test_keep_length_skips_edits_that_shift_offsets(tmp_path):
    (tmp_path / "in.txt").write_text(f"Tôi ko biết. {SOURCE}", encoding="utf-8")
    for keep_length, first_sentence in ((False, "Tôi không biết."), (True, "Tôi ko biết.")):
        run_batch(tmp_path / "in.txt", tmp_path / "out.txt", keep_length=keep_length)
        assert (tmp_path / "out.txt").read_text(encoding="utf-8") == f"{first_sentence} {TARGET}"


def test_texts_are_read_lazily():
    texts = iter(["a" * 100] * 1_000)
    first_chunk = next(split_into_chunks(texts))
    assert len(first_chunk) < 100
    assert len(first_chunk) + len(list(texts)) == 1_000
    assert max(map(len, split_into_chunks(["a" * 100] * 100_000))) < 1_000


@given(st.integers(0, 200))
def test_truncated_journal_resumes_after_its_last_complete_record(tmp_path_factory, byte_count):
    path, digests = tmp_path_factory.mktemp("journal") / "journal", [b"%d" % number for number in range(6)]
    journal = Journal(path)
    for digest in digests:
        journal.append_response(digest, b'["a response"]')
    path.write_bytes(truncated := path.read_bytes()[:byte_count])
    assert list(journal.skip_completed(iter(digests), bytes)) == digests[truncated.count(b"\n") :]
    assert list(journal.iter_responses()) == [b'["a response"]'] * truncated.count(b"\n")
    assert list(journal.skip_completed(iter(digests), lambda digest: b"other" + digest)) == digests


def test_killed_job_resumes_and_writes_the_same_bytes(run, command, tmp_path):
    write_corpus(tmp_path / "in.jsonl", 3_000)
    run_batch(tmp_path / "in.jsonl", tmp_path / "uninterrupted.jsonl.gz")
    arguments = ["batch", "in.jsonl", "out.jsonl.gz", "--column", "text", "--language", "vi", "--threads", "2"]
    with subprocess.Popen([*command, *arguments], cwd=tmp_path) as process:
        wait_for_journal_records(tmp_path / "out.jsonl.gz", process, 2)
        process.kill()
    assert not (tmp_path / "out.jsonl.gz").exists()
    resumed = run(*arguments)
    assert resumed.returncode == 0
    assert resumed.out.startswith("3,000 rows written")
    assert '"sẽ" → "sẻ"' in resumed.out
    assert (tmp_path / "out.jsonl.gz").read_bytes() == (tmp_path / "uninterrupted.jsonl.gz").read_bytes()


def test_completed_chunks_are_not_checked_again(tmp_path):
    write_corpus(tmp_path / "in.jsonl", 300)
    checked_texts = []

    def interrupt_once(chunk_checker, chunks):
        for chunk in chunks:
            yield chunk_checker(chunk)
            checked_texts.extend(chunk)
            if checked_texts == chunk:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_batch(tmp_path / "in.jsonl", tmp_path / "out.jsonl", executor=interrupt_once)
    run_batch(tmp_path / "in.jsonl", tmp_path / "out.jsonl", executor=interrupt_once)
    assert checked_texts == [row["text"] for row in read_json_lines(tmp_path / "out.jsonl")]
