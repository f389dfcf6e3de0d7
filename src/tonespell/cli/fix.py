"""tonespell fix"""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from tonespell.cli.diff import generate_diff
from tonespell.cli.interactive import InteractiveSession
from tonespell.cli.job import Job
from tonespell.cli.options import ALL_OPTIONS, Paths, SharedOptions, add_shared_options
from tonespell.cli.output import READ_ONLY_REASON, is_same_file, save_file
from tonespell.cli.terminal import EXIT_CLEAN, EXIT_FAILURE, print_error, sanitize_text
from tonespell.edits import Edit, apply_edits
from tonespell.errors import TonespellError, add_error_context
from tonespell.formats.messages import format_message
from tonespell.formats.plain import NO_READER_REASON
from tonespell.formats.prose import UnsafeEdit
from tonespell.io.files import STANDARD_STREAM, format_path, read_bytes, write_atomically
from tonespell.project.findings import locate_document_findings
from tonespell.project.workspace import CheckedFile


@add_shared_options(*ALL_OPTIONS)
def run_command(
    options: SharedOptions,
    paths: Paths,
    diff: Annotated[bool, Option("--diff", help="Print a unified diff instead of the text.")] = False,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write the corrected file here.")] = None,
    write: Annotated[bool, Option("--write", help="Change the files in place.")] = False,
    interactive: Annotated[
        bool, Option("--interactive", help="Prompt for each edit. Changes the files, unless --output or --diff is set.")
    ] = False,
) -> None:
    """Print the corrected text, or save it. A Word document gets tracked changes, and a copy of a PDF highlights."""
    if diff + write + (output is not None) > 1:
        raise TonespellError("pass only one of --diff, --output and --write")
    if output and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise TonespellError("--output takes one file: to change several, use --write")
    if STANDARD_STREAM in paths and (write or interactive):
        raise TonespellError("--write and --interactive need files, not standard input")
    in_place = write or (interactive and not diff and output is None)
    job = Job(paths, options)
    for target in () if in_place or diff else job.skipped_targets:
        _copy_unchanged(target.path, output or STANDARD_STREAM)
    files: Iterable[CheckedFile] = job.check_files()
    session, finding_count = None, 0
    if interactive:  # A group spans files, so all are checked before the first prompt.
        files = [file for file in files if file.prose_edits or output]
        reviewed_files = [file for file in files if not (in_place and file.document.is_read_only)]
        session = InteractiveSession(job.workspace, reviewed_files)
    for file in files:
        finding_count += len(file.prose_edits)
        if in_place and file.document.is_read_only:
            if file.prose_edits:
                summary = f"left unchanged, with {len(file.prose_edits)} finding(s)"
                print_error(f"{file.target.path}: {summary}: {READ_ONLY_REASON}")
            continue
        _report_unsafe_edits(file)
        if not session:
            _report_unchanged_edits(file, [edit for edit in file.safe_edits if not edit.is_change])
        edits = list(session.select_edits(file)) if session else file.safe_edits
        edits = [edit for edit in edits if edit.is_change or (file.document.supports_comments and not diff)]
        try:
            if in_place:
                if edits:
                    save_file(file.target.path, file, edits)
            elif output and output != STANDARD_STREAM:
                save_file(output, file, edits)
            elif edits or not diff:
                with add_error_context(format_path(file.target.path)):
                    _print_file(file, edits, as_diff=diff)
        except TonespellError as error:
            job.report_failure(error)
        if session and session.has_quit:
            break
    job.print_summary(finding_count)
    raise Exit(EXIT_FAILURE if job.has_failed else EXIT_CLEAN)


def _report_unsafe_edits(file: CheckedFile) -> None:
    name, edits = format_path(file.target.logical_path), file.unsafe_edits
    if edits and all(edit.reason == NO_READER_REASON for edit in edits):
        summary = f"left unchanged, with {len(edits)} finding(s)"
        print_error(f"{name}: {summary}: {NO_READER_REASON}. `tonespell check` lists them")
        return
    _report_unchanged_edits(file, edits)


def _report_unchanged_edits(file: CheckedFile, edits: Sequence[Edit]) -> None:
    for finding in locate_document_findings(file.document, edits, format_path(file.target.logical_path)):
        message = finding.location_prefix + format_message(file.prose_edits[finding.edit])
        reason = f": {finding.edit.reason}" if isinstance(finding.edit, UnsafeEdit) else ""
        print_error(f"{finding.path}:{finding.line}:{finding.column}: left unchanged: {message}{reason}")


def _copy_unchanged(source: Path, output: Path) -> None:
    """An editor that pipes its buffer through `fix` replaces the buffer with the output."""
    if output == STANDARD_STREAM:
        _write_stdout(read_bytes(source))
    elif not is_same_file(source, output):
        with write_atomically(output, sources=[source]) as stream:
            stream.write(read_bytes(source))


def _print_file(file: CheckedFile, edits: Sequence[Edit], *, as_diff: bool) -> None:
    """A pipe gets the file's encoding. A terminal gets UTF-8, without control characters."""
    document = file.document
    if sys.stdout.isatty() or document.is_binary:
        before, after = document.text.encode(), apply_edits(document.text, edits).encode()
    elif as_diff:
        before, after = document.render_for_diff(()), document.render_for_diff(edits)
    else:
        before, after = file.data, file.serialize(edits)
    _write_stdout(b"".join(generate_diff(format_path(file.target.logical_path), before, after)) if as_diff else after)


def _write_stdout(content: bytes) -> None:
    if sys.stdout.isatty():
        text = content.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        content = re.sub(r"[^\n\t]+", lambda match: sanitize_text(match[0]), text).encode()
    sys.stdout.buffer.write(content)
