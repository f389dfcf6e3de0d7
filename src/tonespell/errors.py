"""Errors that the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class TonespellError(Exception):
    """An invalid file, model, recipe or option. The message is one line that names the cause and the remedy."""


class NotTextError(TonespellError):
    """A binary file. A directory walk skips it."""


class EncodingError(TonespellError):
    """A text file whose encoding is uncertain, or differs from the given one."""


@contextmanager
def add_error_context(file: object) -> Iterator[None]:
    """Prefix the name of `file` to the message of any TonespellError that the block raises."""
    try:
        yield
    except TonespellError as error:
        raise type(error)(f"{file}: {error}") from error
