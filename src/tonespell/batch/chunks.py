"""A worker's unit of work: a list of texts, whose edits it returns as one line of JSON."""

import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from tonespell.checker import Checker
from tonespell.edits import Edit
from tonespell.inference.stored_model import encode_json
from tonespell.text.grouping import group_by_size

#: In characters. The first chunks are small, so that a small job still uses every worker and shows progress.
_MIN_CHUNK_SIZE, _MAX_CHUNK_SIZE, _GROWTH_FACTOR = 2_000, 60_000, 1.15

#: Applies a ChunkChecker to each chunk, locally or remotely, and yields the responses in order.
type ChunkExecutor = Callable[[ChunkChecker, Iterator[list[str]]], Generator[bytes]]


def split_into_chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    """Split deterministically, so that a resumed job has the same chunks."""
    return group_by_size(
        texts, lambda text: len(text) + 1, _MAX_CHUNK_SIZE, first_size=_MIN_CHUNK_SIZE, growth=_GROWTH_FACTOR
    )


@dataclass(frozen=True)
class ChunkChecker:
    checker: Checker
    keep_length: bool

    def __call__(self, texts: list[str]) -> bytes:
        """Return, as JSON, the edits of each text. An edit is the list of its fields."""
        edit_lists = (
            [edit for edit in result.edits if not self.keep_length or _preserves_offsets(edit)]
            for result in self.checker.check_batch(texts)
        )
        return encode_json([list(map(attrgetter(*Edit.__slots__), edits)) for edits in edit_lists])


def parse_response(response: bytes) -> list[tuple[Edit, ...]]:
    """Return the edits of each text of a chunk."""
    return [tuple(map(_parse_edit, edits)) for edits in json.loads(response)]


def _parse_edit(fields: list[Any]) -> Edit:
    fields[-1] = tuple(fields[-1])  # The alternatives.
    return Edit(*fields)


def _preserves_offsets(edit: Edit) -> bool:
    """Return whether the edit keeps the text's length and the offset of every whitespace character."""
    return re.sub(r"\S", "x", edit.original) == re.sub(r"\S", "x", edit.replacement)
