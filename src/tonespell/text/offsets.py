"""Convert code point offsets to lines, and to UTF-8 or UTF-16 code units."""

import re
from array import array
from bisect import bisect_right
from functools import cached_property
from itertools import chain

import numpy as np

#: For each encoding, the code points from which a character takes one more code unit.
_WIDTH_BOUNDARIES = {"utf-8": (0x80, 0x800, 0x10000), "utf-16": (0x10000,), "utf-32": ()}


class LineIndex:
    """Finds the line of an offset. A line ends at LF, CRLF or CR."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = array("q", chain([0], (match.end() for match in re.finditer(r"\r\n?|\n", text))))

    def find_line(self, offset: int) -> tuple[int, int, int]:
        """Return the index of the line that contains `offset`, its start, and its end without the terminator."""
        index = bisect_right(self._starts, offset) - 1
        if index + 1 == len(self._starts):
            return index, self._starts[index], len(self._text)
        start, next_start = self._starts[index : index + 2]
        return index, start, next_start - 1 - self._text.endswith("\r\n", start, next_start)


class OffsetMap:
    def __init__(self, text: str, encoding: str) -> None:
        self._text = text
        code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        widths = 1 + np.searchsorted(_WIDTH_BOUNDARIES[encoding], code_points, "right")
        self._code_unit_offsets = np.concatenate([[0], widths.cumsum()])

    @cached_property
    def _lines(self) -> LineIndex:
        return LineIndex(self._text)

    def to_code_units(self, offset: int) -> int:
        return int(self._code_unit_offsets[offset])

    def to_position(self, offset: int) -> tuple[int, int]:
        """Return the zero-based line of `offset`, and its column in code units."""
        line, start, _ = self._lines.find_line(offset)
        return line, self.to_code_units(offset) - self.to_code_units(start)
