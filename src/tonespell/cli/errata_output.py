"""Open the output of an errata table, without overwriting an input or another kind of file."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tonespell.cli.job import Job
from tonespell.cli.output import is_same_file
from tonespell.errors import TonespellError
from tonespell.io.files import STANDARD_STREAM, write_atomically
from tonespell.project.errata_files import is_errata_file

_REFUSAL = "and was not overwritten: pass another --output"
_BINARY_OUTPUT_ERROR = "--format xlsx is binary: pass --output with the name of a file"


@contextmanager
def open_errata_output(output: Path | None, report_format: str, job: Job) -> Iterator[IO[bytes]]:
    """An earlier table at `output` is removed from the targets that `job` found in a directory."""
    if output is None or output == STANDARD_STREAM:
        if report_format == "xlsx":
            raise TonespellError(_BINARY_OUTPUT_ERROR)
        yield sys.stdout.buffer
        return
    is_errata = is_errata_file(output)
    if is_errata:
        job.targets = [item for item in job.targets if not (item.is_discovered and is_same_file(item.path, output))]
    sources = [target.path for target in job.targets]
    if any(_is_input(source, output) for source in sources) or (
        not is_errata and job.workspace.is_internal_file(output)
    ):
        raise TonespellError(f"{output}: is an input, {_REFUSAL}")
    # A shell pattern after --output makes its first match the output.
    if output.is_file() and output.stat().st_size and not is_errata and output.suffix.lower() != f".{report_format}":
        raise TonespellError(f"{output}: is not a .{report_format} file, {_REFUSAL}")
    with write_atomically(output, sources=sources) as file:
        if report_format == "xlsx" and file.isatty():
            raise TonespellError(_BINARY_OUTPUT_ERROR)
        yield file


def _is_input(source: Path, output: Path) -> bool:
    if source != STANDARD_STREAM:
        return is_same_file(source, output)
    return output.is_file() and os.path.samestat(os.fstat(sys.stdin.fileno()), output.stat())
