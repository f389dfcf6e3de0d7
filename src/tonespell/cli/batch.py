"""tonespell batch"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from tonespell.cli.options import MODEL_OPTIONS, SharedOptions, add_shared_options
from tonespell.cli.terminal import EXIT_CLEAN, EXIT_FAILURE, EXIT_FINDINGS, print_error, sanitize_text
from tonespell.extras import require_extra
from tonespell.inference.onnx_runtime import count_available_cores
from tonespell.io.progress import ProgressBar
from tonespell.options import CheckerOptions
from tonespell.project.workspace import Workspace

if TYPE_CHECKING:
    from tonespell.batch.outputs import Summary

_PROGRESS_INTERVAL_SECONDS = 30
_MAX_LISTED_ITEMS = 10


@add_shared_options(*MODEL_OPTIONS, "ignore", "encoding", "config")
def run_command(
    options: SharedOptions,
    input_path: Annotated[Path, Argument(metavar="IN", help="Text, JSON Lines, CSV, Parquet, or a directory.")],
    output: Annotated[Path, Argument(metavar="OUT", help="A file of the same format, or a directory.")],
    column: Annotated[str | None, Option(metavar="NAME", help="The field that contains the text.")] = None,
    no_header: Annotated[
        bool, Option("--no-header", help="The first row of CSV or TSV is data; --column is a number.")
    ] = False,
    keep_length: Annotated[
        bool, Option("--keep-length", help="Make only edits that keep the offset of every character.")
    ] = False,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Check on this Ray cluster.")] = None,
) -> None:
    """Correct a corpus. Run it again to resume after an interruption. Exits with 1 if any row was rejected."""
    from tonespell.batch import cluster
    from tonespell.batch.job import run_job
    from tonespell.batch.local import check_locally
    from tonespell.batch.plan import create_plan, get_rejects_path

    threads = CheckerOptions(threads=options.threads).threads or count_available_cores()
    if ray:
        require_extra("ray", "--ray")
    workspace = Workspace(options.settings | {"threads": 1}, options.config)  # Each worker process has one thread.
    plan = create_plan(input_path, output, workspace, column, no_header=no_header)
    for reason, paths in plan.skipped_paths.items():
        names = ", ".join(map(str, paths[:_MAX_LISTED_ITEMS])) + (", …" if len(paths) > _MAX_LISTED_ITEMS else "")
        print_error(f"{len(paths):,} skipped ({reason}): {names}")
    workers = partial(cluster.check_on_ray, ray) if ray else partial(check_locally, threads)
    total_bytes = sum(task.table.path.stat().st_size for task in plan.tasks)
    with ProgressBar("checking", total_bytes, log_interval_seconds=_PROGRESS_INTERVAL_SECONDS) as bar:
        summary = run_job(plan, workers, bar.update, keep_length=keep_length)
    _print_summary(summary, get_rejects_path(output))
    raise Exit(EXIT_CLEAN if not summary.rejected_row_count else EXIT_FINDINGS if summary.row_count else EXIT_FAILURE)


def _print_summary(summary: Summary, rejects_path: Path) -> None:
    print(
        f"{summary.row_count:,} rows written, {summary.corrected_row_count:,} of them corrected, "
        f"with {summary.edit_count:,} edits"
    )
    for (original, replacement), count in summary.corrections.most_common(_MAX_LISTED_ITEMS):
        print(sanitize_text(f'{count:10,}  "{original}" → "{replacement}"'))
    if summary.unknown_word_count:
        print(f"{summary.unknown_word_count:,} unknown words left unchanged")
    if summary.rejected_row_count:
        message = f"{summary.rejected_row_count:,} rows rejected, see {rejects_path}; the first is"
        print_error(f"{message} {summary.first_rejection}")
