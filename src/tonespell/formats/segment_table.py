"""Compact storage for the mapping from prose offsets to source offsets."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

ROWS_PER_BLOCK = 256


class SegmentRow(NamedTuple):
    prose_start: int
    prose_end: int
    source_start: int
    source_end: int
    escape_index: int
    depth_change: int

    @property
    def is_literal(self) -> bool:
        return self.source_end - self.source_start == self.prose_end - self.prose_start

    def map_span(self, start: int, end: int) -> tuple[int, int]:
        """Return the source span of this row's intersection with the prose span `start:end`."""
        if not self.is_literal:
            return self.source_start, self.source_end
        return self.source_start + max(0, start - self.prose_start), self.source_end - max(0, self.prose_end - end)


class SegmentTable:
    """Rows in prose order, delta-encoded and compressed in blocks: a table of digits has one row for each byte."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._prose_starts: list[int] = []

    def append_block(self, rows: Sequence[tuple[int, ...]]) -> None:
        self._prose_starts.append(rows[0][0])
        self._blocks.append(zlib.compress(np.diff(rows, axis=0, prepend=0).astype(np.int32).T.tobytes(), 1))

    def find_rows(self, start: int, end: int) -> list[SegmentRow]:
        """Return the rows that overlap or are adjacent to the prose span `start:end`."""
        first_block_index = max(0, bisect_left(self._prose_starts, start) - 1)
        matching_rows = []
        for rows in map(_decompress_block, self._blocks[first_block_index : bisect_right(self._prose_starts, end)]):
            first_index = bisect_left(rows, start, key=attrgetter("prose_end"))
            matching_rows += rows[first_index : bisect_right(rows, end, key=attrgetter("prose_start"))]
        return matching_rows


@lru_cache(maxsize=4)
def _decompress_block(block: bytes) -> list[SegmentRow]:
    deltas = np.frombuffer(zlib.decompress(block), np.int32).reshape(len(SegmentRow._fields), -1)
    return list(map(SegmentRow._make, deltas.cumsum(axis=1).T.tolist()))
