"""A unified diff that `patch -p0` and `git apply -p0` accept."""

import io
import os
from collections.abc import Iterator

from tonespell.cli.terminal import sanitize_text

_CONTEXT_LINES = 3


def generate_diff(name: str, before: bytes, after: bytes) -> Iterator[bytes]:
    """No edit adds or removes a line, so lines are compared by index: linear time, where difflib can be cubic."""
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    new += [b""] * (len(old) - len(new))  # A last line without a line break, which is now empty.
    hunks: list[range] = []
    for index in (index for index, line in enumerate(old) if line != new[index]):
        start = max(0, index - _CONTEXT_LINES)
        if hunks and hunks[-1].stop >= start:
            start = hunks.pop().start
        hunks.append(range(start, min(len(old), index + _CONTEXT_LINES + 1)))
    if hunks:  # The tab terminates a name that contains spaces.
        yield os.fsencode(f"--- {sanitize_text(name)}\t\n+++ {sanitize_text(name)}\t\n")
    for hunk in hunks:
        yield f"@@ -{hunk.start + 1},{len(hunk)} +{hunk.start + 1},{len(hunk) - (not new[hunk[-1]])} @@\n".encode()
        for old_line, new_line in ((old[index], new[index]) for index in hunk):
            for sign, line in [(b" ", old_line)] if old_line == new_line else [(b"-", old_line), (b"+", new_line)]:
                if line:
                    yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
