"""Run a language server on standard input and output, and exit with the status that the protocol specifies.

pygls closes standard output on `exit`, discards the exit status, and logs a traceback when a pipe closes. The process
ends with os._exit, because the interpreter would otherwise join worker threads whose results are no longer needed.
"""

import os
import sys
from typing import BinaryIO, NoReturn, cast

from pygls.lsp.server import LanguageServer


class _StdioStream:
    """The stream methods that pygls calls. A closed pipe ends the session without an error."""

    def readline(self) -> bytes:
        return sys.stdin.buffer.readline()

    def read(self, size: int) -> bytes:
        """A truncated message counts as end of input."""
        data = sys.stdin.buffer.read(size)
        return data if len(data) == size else b""

    def write(self, data: bytes) -> None:
        try:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        except OSError:  # BrokenPipeError, or EINVAL on Windows.
            os._exit(0)

    def flush(self) -> None:
        """`write` has already flushed."""


def run_on_stdio(server: LanguageServer) -> NoReturn:
    """Serve until the handler of `exit` ends the process, or until end of input."""
    stream = cast(BinaryIO, _StdioStream())
    server.start_io(stream, stream)
    os._exit(0)
