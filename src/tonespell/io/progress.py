"""The progress bar of every long-running command, on standard error."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


class ProgressBar:
    """Draws a bar on a terminal. Elsewhere it prints a line every `log_interval_seconds`."""

    def __init__(
        self, description: str, total: float, *, log_interval_seconds: float = math.inf, is_enabled: bool = True
    ) -> None:
        from rich.console import Console  # Slow to import, and a check in CI shows no progress.
        from rich.progress import Progress, TextColumn

        self._description, self._total = description, total
        self._log_interval = log_interval_seconds if is_enabled else math.inf
        self._last_log_time = time.monotonic()
        self._progress = Progress(
            *Progress.get_default_columns(),
            TextColumn("{task.fields[status]}"),
            console=Console(stderr=True, markup=False, highlight=False, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
            disable=not (is_enabled and sys.stderr.isatty()),
        )
        self._task = self._progress.add_task(description, total=total, status="")

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def update(self, completed: float, status: str = "") -> None:
        self._progress.update(self._task, completed=completed, status=status)
        if self._progress.disable and time.monotonic() - self._last_log_time > self._log_interval:
            self.print_line(f"{completed / self._total:.1%}" + (status and f", {status}"))
            self._last_log_time = time.monotonic()

    def print_line(self, message: str) -> None:
        self._progress.console.print(f"{self._description}: {message}")

    @contextmanager
    def suspend(self) -> Iterator[None]:
        """Hide the bar while the caller prints, if standard output is a terminal too."""
        if sys.stdout.isatty():
            self._progress.stop()
        yield
        self._progress.start()
