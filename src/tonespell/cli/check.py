"""tonespell check"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from tonespell.cli.errata import ERRATA_WRITERS
from tonespell.cli.errata_output import open_errata_output
from tonespell.cli.groups import report_groups
from tonespell.cli.job import Job
from tonespell.cli.occurrences import Occurrence, locate_occurrences
from tonespell.cli.options import ALL_OPTIONS, Paths, SharedOptions, add_shared_options
from tonespell.cli.output import is_same_file, save_file
from tonespell.cli.reports import REPORTERS
from tonespell.cli.terminal import EXIT_CLEAN, EXIT_FAILURE, EXIT_FINDINGS
from tonespell.errors import TonespellError
from tonespell.io.files import STANDARD_STREAM, format_path
from tonespell.project.baseline import Baseline
from tonespell.project.config import FAILING_SEVERITIES, validate_fail_on

_FORMATS = (*REPORTERS, "summary", *ERRATA_WRITERS)
_FORMAT_HELP = f"{', '.join(_FORMATS)}. summary groups the findings by correction; the last three are errata tables."
_TABLE_HINT = f"for a table, pass --format {'|'.join(ERRATA_WRITERS)}"


@add_shared_options(*ALL_OPTIONS)
def run_command(
    options: SharedOptions,
    paths: Paths,
    report_format: Annotated[str, Option("--format", metavar="NAME", help=_FORMAT_HELP)] = "text",
    fail_on: Annotated[
        str | None,
        Option(metavar="|".join(FAILING_SEVERITIES), help="The lowest severity that exits with 1; info by default."),
    ] = None,
    baseline: Annotated[Path | None, Option(metavar="FILE", help="Report only findings not in this file.")] = None,
    update_baseline: Annotated[bool, Option("--update-baseline", help="Record the current findings.")] = False,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write the errata table here, or else a highlighted copy of a PDF.")
    ] = None,
) -> None:
    """Report spelling errors. Exits with 0 if there are none, 1 if there are some, and 2 on failure."""
    if report_format not in _FORMATS:
        raise TonespellError(f"unknown format {report_format!r}: use {', '.join(_FORMATS)}")
    validate_fail_on(fail_on)
    pdf_output = None if report_format in ERRATA_WRITERS else output
    if pdf_output and (len(paths) > 1 or os.path.isdir(paths[0]) or pdf_output == STANDARD_STREAM):
        raise TonespellError(f"--output takes one PDF, and the name of a file for its copy: {_TABLE_HINT}")
    if baseline and output and is_same_file(baseline, output):
        raise TonespellError(f"{output}: is the baseline, and was not overwritten: pass another --output")
    job = Job(paths, options)
    if baseline:  # It may be empty or damaged, and so not recognized by its content.
        job.targets = [target for target in job.targets if os.path.realpath(target.path) != os.path.realpath(baseline)]
    baselines: dict[Path, Baseline] = {}
    finding_count, has_failing_finding = 0, False

    def iter_occurrences() -> Iterator[Occurrence]:
        nonlocal finding_count, has_failing_finding
        for file in job.check_files():
            path, text, edits = file.target.logical_path, file.document.text, list(file.prose_edits)
            config = job.workspace.get_config(file.target.directory)
            if baseline_path := baseline or config.baseline:
                if baseline_path not in baselines:
                    baselines[baseline_path] = Baseline(baseline_path, missing_ok=update_baseline)
                if update_baseline:
                    baselines[baseline_path].record_edits(path, text, edits)
                edits = baselines[baseline_path].filter_new_edits(path, text, edits)
            elif update_baseline:
                raise TonespellError("--update-baseline needs a file: pass --baseline, or set baseline in the config")
            if edits:
                finding_count += len(edits)
                failing_severities = FAILING_SEVERITIES[fail_on or config.get_fail_on(path)]
                has_failing_finding |= any(edit.severity in failing_severities for edit in edits)
            if pdf_output:
                if not file.document.is_read_only:
                    message = f"check --output annotates only a PDF: use fix --output, or {_TABLE_HINT}"
                    raise TonespellError(f"{format_path(path)}: {message}")
                save_file(pdf_output, file, edits)
            yield from locate_occurrences(file, edits)

    if report_format in ERRATA_WRITERS:
        with open_errata_output(output, report_format, job) as stream:
            ERRATA_WRITERS[report_format](iter_occurrences(), stream)
    elif report_format == "summary":
        report_groups(iter_occurrences())
    else:
        REPORTERS[report_format](occurrence.finding for occurrence in iter_occurrences())
    for baseline_path in baselines if update_baseline else ():
        baselines[baseline_path].save()
        print(f"tonespell: updated {baseline_path}", file=sys.stderr)
    job.print_summary(finding_count)
    raise Exit(EXIT_FAILURE if job.has_failed else EXIT_FINDINGS if has_failing_finding else EXIT_CLEAN)
