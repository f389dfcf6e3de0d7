"""Write a job's outputs and rejected rows from its inputs and their edits."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from tonespell.batch.plan import Plan, get_rejects_path
from tonespell.edits import Edit, Result
from tonespell.errors import TonespellError
from tonespell.inference.stored_model import encode_json
from tonespell.io.files import open_compressed, write_atomically
from tonespell.io.permissions import restrict_to_readers

#: When twice this many distinct corrections have been counted, the least frequent half is dropped.
_MAX_COUNTED_CORRECTIONS = 50_000

#: A file's size and modification time.
type FileVersion = tuple[int, int]


@dataclass
class Summary:
    row_count: int = 0
    corrected_row_count: int = 0
    edit_count: int = 0
    unknown_word_count: int = 0
    rejected_row_count: int = 0
    first_rejection: str = ""
    corrections: Counter[tuple[str, str]] = field(default_factory=Counter)


@dataclass
class _RowHandler:
    path: Path
    edit_lists: Iterator[tuple[Edit, ...]]
    rejects_file: IO[bytes]
    summary: Summary

    def get_result(self, text: str | None) -> Result | None:
        summary = self.summary
        summary.row_count += 1
        if text is None:
            return None
        if (edits := next(self.edit_lists, None)) is None:
            raise _create_modified_error(self.path)
        changes = [edit for edit in edits if edit.is_change]
        summary.corrected_row_count += bool(changes)
        summary.edit_count += len(changes)
        summary.unknown_word_count += len(edits) - len(changes)
        for edit in changes:
            summary.corrections[edit.original, edit.replacement] += 1
        if len(summary.corrections) > 2 * _MAX_COUNTED_CORRECTIONS:
            summary.corrections = Counter(dict(summary.corrections.most_common(_MAX_COUNTED_CORRECTIONS)))
        return Result(text, edits)

    def reject_row(self, line_number: int, reason: str, row: str) -> None:
        self.summary.rejected_row_count += 1
        self.summary.first_rejection = self.summary.first_rejection or f"{self.path}:{line_number}: {reason}"
        record = {"file": str(self.path), "line": line_number, "reason": reason, "row": row}
        self.rejects_file.write(encode_json(record) + b"\n")


def get_file_version(path: Path) -> FileVersion:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def write_outputs(
    plan: Plan, edit_lists: Iterator[tuple[Edit, ...]], versions: dict[Path, FileVersion], work_directory: Path
) -> Summary:
    """`edit_lists` has the edits of each text of `plan.tasks`, in order. `versions` were taken before checking."""
    summary, staged_output, staged_rejects = Summary(), work_directory / "output", work_directory / "rejects"
    rejected_inputs = []
    for staged_file in (staged_output, staged_rejects):
        staged_file.touch(0o600)
    with staged_rejects.open("wb") as rejects_file:
        rejects_file.writelines(_read_other_jobs_rejects(plan))
        for task in plan.tasks:
            path, previous_rejected_row_count = task.table.path, summary.rejected_row_count
            with staged_output.open("wb") as file, open_compressed(file, task.output) as stream:
                task.table.write_rows(stream, _RowHandler(path, edit_lists, rejects_file, summary))
            if get_file_version(path) != versions[path]:
                raise _create_modified_error(path)
            if summary.rejected_row_count > previous_rejected_row_count:
                rejected_inputs.append(path)
            if summary.row_count or not summary.rejected_row_count or len(plan.tasks) > 1:
                _create_directories(plan, path)
                _publish_file(plan, staged_output, task.output, [path])
    if staged_rejects.stat().st_size:
        _publish_file(plan, staged_rejects, get_rejects_path(plan.output), rejected_inputs)
    else:
        get_rejects_path(plan.output).unlink(missing_ok=True)
    return summary


def _read_other_jobs_rejects(plan: Plan) -> Iterator[bytes]:
    """Several jobs may write into one directory, and each keeps the rejected rows of the other jobs' inputs."""
    input_names, path = {str(task.table.path) for task in plan.tasks}, get_rejects_path(plan.output)
    if not (plan.output.is_dir() and path.is_file()):
        return
    with path.open("rb") as file:
        for line_number, line in enumerate(file, 1):
            try:
                if line.strip() and json.loads(line)["file"] not in input_names:
                    yield line.rstrip() + b"\n"
            except (ValueError, KeyError, TypeError) as error:
                raise TonespellError(f"{path}:{line_number}: not a rejected row: repair or remove the file") from error


def _list_source_directories(plan: Plan, input_path: Path) -> list[Path]:
    """Return the directories from the job's source down to `input_path`; none if the source is a file."""
    return [plan.source / parent for parent in reversed(input_path.relative_to(plan.source).parents)]


def _create_directories(plan: Plan, input_path: Path) -> None:
    """Mirror the directories above `input_path`. A new one is no more readable than its counterpart."""
    for source_directory in _list_source_directories(plan, input_path):
        directory = Path(os.path.realpath(plan.output / source_directory.relative_to(plan.source)))
        if not directory.is_dir():
            try:
                directory.mkdir()
            except OSError as error:
                raise TonespellError(f"{directory}: cannot be created: {error.strerror}") from error
            restrict_to_readers(directory, [source_directory])


def _publish_file(plan: Plan, staged_file: Path, path: Path, input_paths: Sequence[Path]) -> None:
    # A private directory also protects the readable files in it.
    directories = {directory for input_path in input_paths for directory in _list_source_directories(plan, input_path)}
    with staged_file.open("rb") as content, write_atomically(path, sources=input_paths) as file:
        restrict_to_readers(Path(file.name), directories)
        shutil.copyfileobj(content, file)
    restrict_to_readers(path, directories)  # An existing file has kept its own mode.


def _create_modified_error(path: Path) -> TonespellError:
    return TonespellError(f"{path}: was modified while it was being corrected: run again")
