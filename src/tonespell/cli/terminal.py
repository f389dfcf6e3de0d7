"""Exit codes, error messages, and text that is safe to print."""

import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import Console

EXIT_CLEAN, EXIT_FINDINGS, EXIT_FAILURE = 0, 1, 2
#: These could move the cursor or reorder the line. Tabs are included, because their width is unknown.
CONTROL_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
SEVERITY_STYLES = {"error": "red", "warning": "yellow", "info": "blue"}
#: With one of these, rich treats a pipe as a terminal.
_TERMINAL_VARIABLES = ("FORCE_COLOR", "TTY_COMPATIBLE")


def sanitize_text(text: str) -> str:
    return CONTROL_PATTERN.sub(" ", text)


def print_error(message: str | Exception) -> None:
    print(f"tonespell: {sanitize_text(str(message))}", file=sys.stderr)


@cache
def _get_terminal_console(stream: TextIO) -> Console | None:
    if not stream.isatty() and not any(map(os.environ.get, _TERMINAL_VARIABLES)):
        return None
    from rich.console import Console  # Slow to import.

    return console if (console := Console(file=stream)).is_terminal else None


def print_segments(segments: Iterable[tuple[str, str]], stream: TextIO) -> None:
    """Each segment is a text, and its style on a terminal."""
    if console := _get_terminal_console(stream):
        from rich.text import Text

        console.print(Text.assemble(*segments), soft_wrap=True)
    else:
        print("".join(text for text, _ in segments), file=stream)
