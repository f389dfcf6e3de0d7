"""A file of rows with one text field. It is read twice: to extract the texts, and to write the rows with results."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

from tonespell.edits import Result, edit_to_dict

MAX_TEXT_LENGTH = 1_000_000


class RowHandler(Protocol):
    """`Table.write_rows` calls one of these methods for each row, in order."""

    def get_result(self, text: str | None) -> Result | None:
        """Return the result for the next of `Table.iter_texts`, or None for a null `text`."""

    def reject_row(self, line_number: int, reason: str, row: str) -> None: ...


@dataclass
class Table(ABC):
    path: Path
    column: str
    encoding: str | None = None
    bytes_read: int = 0

    @abstractmethod
    def iter_texts(self) -> Iterator[str]:
        """Yield the text of each row that is well formed and not null."""

    @abstractmethod
    def write_rows(self, file: IO[bytes], handler: RowHandler) -> None: ...


def get_output_columns(column: str) -> tuple[str, str]:
    """Return the names of the columns for the corrected text and for the edits."""
    return f"{column}_corrected", f"{column}_edits"


def get_length_error(text: str | None) -> str | None:
    return f"the text is longer than {MAX_TEXT_LENGTH:,} characters" if len(text or "") > MAX_TEXT_LENGTH else None


def serialize_edits(result: Result) -> list[dict[str, Any]]:
    return list(map(edit_to_dict, result.edits))
