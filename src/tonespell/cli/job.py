"""One run of `check` or `fix` over its files."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from tonespell.checker import Checker
from tonespell.cli.options import SharedOptions
from tonespell.cli.summary import format_summary
from tonespell.cli.terminal import print_error
from tonespell.errors import TonespellError
from tonespell.io.files import STANDARD_STREAM, format_path
from tonespell.io.progress import ProgressBar
from tonespell.project.workspace import CheckedFile, Target, Workspace


def _is_stream(path: Path) -> bool:
    return path == STANDARD_STREAM or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def _is_standard_output(path: Path) -> bool:
    """A report that is redirected into a checked directory would otherwise be checked while it is written."""
    try:
        return os.path.samestat(os.fstat(sys.stdout.fileno()), path.stat())
    except OSError:
        return False


def _select_checker_factory(paths: Sequence[Path], options: SharedOptions) -> Callable[..., Checker]:
    """Text from a stream may be on no disk, so it leaves no trace on one. Python can be built without SQLite."""
    if options.no_cache or any(map(_is_stream, paths)) or not find_spec("_sqlite3"):
        return Checker
    from tonespell.project.cache.checker import CachingChecker
    from tonespell.project.cache.store import CacheStore

    return partial(CachingChecker, CacheStore())


class Job:
    """A file that cannot be read or written is reported, and the job continues with the others."""

    def __init__(self, paths: Sequence[Path], options: SharedOptions) -> None:
        self.has_failed, self._is_quiet = False, options.quiet
        self._checked_count = self._failed_count = 0
        checker_factory = _select_checker_factory(paths, options)
        self.workspace = Workspace(options.settings, options.config, self.report_failure, None, checker_factory)
        if options.config:  # An invalid config is an error even if there is no file to check.
            self.workspace.get_config(Path.cwd())
        self.targets: list[Target] = []
        self.skipped_targets: list[Target] = []
        for target in self.workspace.find_targets(paths, options.stdin_filename, force_exclude=options.force_exclude):
            if not target.is_discovered and self.workspace.is_internal_file(target.logical_path):
                print_error(f"{target.logical_path}: skipped: it is one of tonespell's own files")
                self.skipped_targets.append(target)
            elif not (target.is_discovered and _is_standard_output(target.path)):
                self.targets.append(target)

    def report_failure(self, error: TonespellError) -> None:
        print_error(error)
        self.has_failed = True
        self._failed_count += 1

    def check_files(self, *, show_progress: bool = True) -> Iterator[CheckedFile]:
        files = self.workspace.check_files(self.targets)
        reads_terminal = STANDARD_STREAM in (target.path for target in self.targets) and sys.stdin.isatty()
        if show_progress and sys.stderr.isatty() and not reads_terminal:
            files = self._track_progress(files)
        for file in files:
            self._checked_count += 1
            if file.document.warning:
                print_error(f"{format_path(file.target.path)}: {file.document.warning}")
            yield file
            sys.stdout.flush()

    def print_summary(self, finding_count: int) -> None:
        """If the only file failed, its error message is the whole report."""
        skipped_counts = self.workspace.skipped_counts + Counter(
            ("tonespell's own", target.extension) for target in self.skipped_targets
        )
        if not self._is_quiet and (len(self.targets) > 1 or skipped_counts or not self.has_failed):
            sys.stdout.flush()
            print_error(format_summary(self._checked_count, finding_count, self._failed_count, skipped_counts))

    def _track_progress(self, files: Iterator[CheckedFile]) -> Iterator[CheckedFile]:
        with ProgressBar("checking", len(self.targets)) as bar:
            for count, file in enumerate(files, 1):
                bar.update(count, f"{count:,} of {len(self.targets):,} files")
                with bar.suspend():
                    yield file
