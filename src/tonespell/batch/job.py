"""Run a job in two passes: check every text into a journal, then write the outputs from the inputs and the journal.

The outputs therefore depend only on the inputs, not on where the checking ran or how often it was interrupted.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from hashlib import blake2b
from importlib.metadata import version
from itertools import groupby, tee
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from tonespell.batch.chunks import ChunkChecker, ChunkExecutor, parse_response, split_into_chunks
from tonespell.batch.outputs import Summary, get_file_version, write_outputs
from tonespell.batch.plan import Plan, Task
from tonespell.checker import Checker
from tonespell.inference.stored_model import encode_json
from tonespell.io.work_directory import open_work_directory


class Journal:
    """The responses of completed chunks, on disk: one line for each, with the chunk's digest and a checksum."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch(0o600)

    def skip_completed[T](self, chunks: Iterator[T], get_digest: Callable[[T], bytes]) -> Iterator[T]:
        """Yield the chunks from the first one whose record is missing, truncated, or has another digest."""
        with self._path.open("r+b") as file:
            for chunk in chunks:
                offset, record = file.tell(), file.readline()
                if record != _format_record(get_digest(chunk), _extract_response(record)):
                    file.truncate(offset)
                    break
            else:
                file.truncate(file.tell())
                return
        yield chunk
        yield from chunks

    def append_response(self, digest: bytes, response: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(_format_record(digest, response))

    def iter_responses(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            yield from map(_extract_response, file)


def _format_record(digest: bytes, response: bytes) -> bytes:
    return b"%s %08x %s\n" % (digest, crc32(response), response)


def _extract_response(record: bytes) -> bytes:
    return record.split(b" ", 2)[-1].removesuffix(b"\n")


class _Chunk(NamedTuple):
    checker: Checker
    texts: list[str]
    #: Of the texts and of every setting that affects their edits.
    digest: bytes
    #: The total over all inputs, at the end of this chunk.
    bytes_read: int


def run_job(plan: Plan, executor: ChunkExecutor, on_progress: Callable[[int], None], *, keep_length: bool) -> Summary:
    """`on_progress` receives the number of input bytes that have been checked."""
    versions = {task.table.path: get_file_version(task.table.path) for task in plan.tasks}
    # Workers start once for each run of files with the same checker, so such files are made consecutive.
    tasks_by_checker: dict[Checker, list[Task]] = defaultdict(list)
    for task in plan.tasks:
        next(task.table.iter_texts(), None)  # Fail on a wrong column or encoding before any file is checked.
        tasks_by_checker[task.checker].append(task)
    plan = replace(plan, tasks=[task for tasks in tasks_by_checker.values() for task in tasks])
    with open_work_directory(plan.output) as work_directory:
        journal = Journal(work_directory / "journal")
        chunks = journal.skip_completed(_iter_chunks(tasks_by_checker, keep_length), attrgetter("digest"))
        for checker, group in groupby(chunks, attrgetter("checker")):
            submitted, completed = tee(group)
            with closing(executor(ChunkChecker(checker, keep_length), (item.texts for item in submitted))) as responses:
                for response, chunk in zip(responses, completed, strict=True):
                    journal.append_response(chunk.digest, response)
                    on_progress(chunk.bytes_read)
        edit_lists = (edits for response in journal.iter_responses() for edits in parse_response(response))
        return write_outputs(plan, edit_lists, versions, work_directory)


def _iter_chunks(tasks_by_checker: dict[Checker, list[Task]], keep_length: bool) -> Iterator[_Chunk]:
    bytes_read = completed_bytes = 0

    def iter_texts(tasks: Iterable[Task]) -> Iterator[str]:
        nonlocal bytes_read, completed_bytes
        for task in tasks:
            for text in task.table.iter_texts():
                bytes_read = completed_bytes + task.table.bytes_read
                yield text
            completed_bytes += task.table.path.stat().st_size

    for checker, tasks in tasks_by_checker.items():
        settings = encode_json([version("tonespell"), checker.compute_signature(), keep_length])
        for texts in split_into_chunks(iter_texts(tasks)):
            digest = blake2b(settings + encode_json(texts), digest_size=16).hexdigest().encode()
            yield _Chunk(checker, texts, digest, bytes_read)
