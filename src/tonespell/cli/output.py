"""Save a checked file with its edits."""

import os
from collections.abc import Sequence
from pathlib import Path

from tonespell.edits import Edit
from tonespell.errors import TonespellError, add_error_context
from tonespell.io.files import STANDARD_STREAM, format_path, read_bytes, write_atomically
from tonespell.project.workspace import CheckedFile

READ_ONLY_REASON = "a PDF is never rewritten: pass --output with another file for a copy with highlights"


def is_same_file(source: Path, output: Path) -> bool:
    """A hard link counts, since writing to it changes `source`."""
    try:
        return source != STANDARD_STREAM and os.path.samefile(source, output)
    except OSError:
        return os.path.realpath(source) == os.path.realpath(output)


def save_file(output: Path, file: CheckedFile, edits: Sequence[Edit]) -> None:
    source = file.target.path
    with add_error_context(format_path(source)):
        if file.document.is_read_only and is_same_file(source, output):
            raise TonespellError(READ_ONLY_REASON)
        content = file.serialize(edits)
    if content == file.data and is_same_file(source, output):
        return
    with write_atomically(output, sources=[source]) as stream:
        stream.write(content)
        if is_same_file(source, output) and read_bytes(source) != file.data:
            raise TonespellError(f"{source}: changed while it was being checked, and was not overwritten: run again")
