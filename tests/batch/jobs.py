"""Run batch jobs in the test process, and create and read their files."""

import json
import time
from random import Random

from tonespell.batch.job import run_job
from tonespell.batch.plan import create_plan
from tonespell.io.files import read_decompressed
from tonespell.project.workspace import Workspace

SOURCE, TARGET = "Cảm ơn bạn đã chia sẽ.", "Cảm ơn bạn đã chia sẻ."


EDIT = {"start": 19, "end": 21, "original": "sẽ", "replacement": "sẻ", "kind": "tone"}


def check_in_process(chunk_checker, chunks):
    return (chunk_checker(chunk) for chunk in chunks)


def run_batch(
    source, output, column="text", *, keep_length=False, no_header=False, executor=check_in_process, **settings
):
    """Run the job of `tonespell batch` in this process."""
    plan = create_plan(source, output, Workspace({"language": "vi"} | settings), column, no_header=no_header)
    return run_job(plan, executor, lambda _: None, keep_length=keep_length)


def read_json_lines(path):
    return [json.loads(line) for line in read_decompressed(path).splitlines()]


def write_corpus(path, row_count):
    """Write distinct rows, so that a change of order is detected."""
    rng = Random(0)
    texts = (
        f"Lần {number}: {rng.choice([SOURCE, TARGET, 'Tôi đang đi hocj ở trường.'])}" for number in range(row_count)
    )
    path.write_text("".join(json.dumps({"id": index, "text": text}) + "\n" for index, text in enumerate(texts)))


def wait_for_journal_records(output, process, record_count):
    journal = output.with_name(f"{output.name}.tonespell-partial") / "journal"
    while not (journal.exists() and journal.read_bytes().count(b"\n") >= record_count):
        assert process.poll() is None, "the job ended before it could be interrupted"
        time.sleep(0.01)
