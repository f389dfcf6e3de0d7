"""Size limits, concurrency limits and timeouts. docs/server.md lists them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tonespell.serving.http.responses import HttpError

MAX_UPLOAD_BYTES = 32 << 20
MAX_CONCURRENT_UPLOADS = 4
MAX_TEXTS = 10_000
MAX_TERMS, MAX_TERM_CHARACTERS = 10_000, 200_000
#: Locating an edit in a file takes time that is quadratic in these.
MAX_EDIT_CHARACTERS, MAX_EDIT_ALTERNATIVES = 1_000, 20
#: A text up to this length does not count towards the backlog, so long texts cannot starve it.
MAX_SHORT_TEXT_CHARACTERS = 10_000


@dataclass(frozen=True)
class Limits:
    max_requests: int
    max_characters: int
    client_timeout_seconds: float
    shutdown_timeout_seconds: float

    @property
    def max_body_bytes(self) -> int:
        """A character takes at most 12 bytes in a form or in JSON."""
        return 12 * self.max_characters + (1 << 20)

    @property
    def max_text_file_bytes(self) -> int:
        """Allows for markup. Only a binary file, which may contain images, may be larger."""
        return 8 * self.max_characters

    @property
    def max_backlog_characters(self) -> int:
        return 4 * self.max_characters

    @property
    def body_timeout_seconds(self) -> float:
        return 4 * self.client_timeout_seconds


class CapacityLimiter:
    """A weighted semaphore that rejects instead of blocking. Not thread-safe: use it on the event loop."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self.in_flight = capacity, 0

    @contextmanager
    def acquire(self, amount: int = 1) -> Iterator[None]:
        if self.in_flight + amount > self._capacity:
            raise HttpError(503, "the server is at capacity: retry later")
        self.in_flight += amount
        try:
            yield
        finally:
            self.in_flight -= amount
