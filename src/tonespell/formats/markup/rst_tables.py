"""Split reStructuredText's grid and simple tables into cells, which are delimited by display columns."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

#: The span of the source that each line of a cell occupies.
type Cell = list[tuple[int, int]]

_RULE = re.compile(r"[-=]++(?: ++[-=]++)*+ *+")
_WIDE_OR_COMBINING = re.compile(r"[^\x00-\u02ff\u1e00-\u1eff]")


def measure_width(text: str) -> int:
    """Return the number of display columns, as docutils counts them."""
    return len(text) + sum(
        -1 if unicodedata.combining(character) else unicodedata.east_asian_width(character) in "WF"
        for character in _WIDE_OR_COMBINING.findall(text)
    )


def _find_columns(line: re.Match[str], pattern: str) -> Iterator[tuple[int, int]]:
    """Return the offset in the source and the display column of each match of `pattern` in `line`."""
    offsets = [match.start() for match in re.compile(pattern).finditer(line.string, line.start(), line.end(2))]
    widths = (measure_width(line.string[start:end]) for start, end in pairwise([line.start(), *offsets]))
    return zip(offsets, accumulate(widths), strict=True)


def split_grid_table(lines: Sequence[re.Match[str]]) -> Iterator[Cell]:
    corners = {column for line in lines for _, column in _find_columns(line, r"\+[-=]|(?<=[-=])\+")}
    cells: dict[int, Cell] = {}
    for line in lines:
        edges = [edge for edge in _find_columns(line, r"[|+]") if edge[1] in corners]
        for (start, column), (end, _) in pairwise([*edges, (line.end(2), 0)]):
            if line.string[start] == "+" and _RULE.fullmatch(line.string, start + 1, end):
                yield cells.pop(column, [])
            else:
                cells.setdefault(column, []).append((start + 1, end))
    yield from cells.values()


def split_simple_table(lines: Sequence[re.Match[str]]) -> Iterator[Cell]:
    columns = {column for _, column in _find_columns(lines[0], "=+")}
    cells: dict[int, Cell] = {}
    for line in lines:
        # A row ends at a rule, or where the first column has text.
        is_rule = _RULE.fullmatch(line[2])
        if is_rule or (line[2] and line[1] == lines[0][1]):
            yield from cells.values()
            cells = {}
        if not line[2]:
            for cell in cells.values():
                cell.append(line.span(2))
        elif not is_rule:
            edges = [edge for edge in _find_columns(line, r"(?<![^ \n]).") if edge[1] in columns]
            for (start, column), (end, _) in pairwise([*edges, (line.end(2), 0)]):
                cells.setdefault(column, []).append((start, end))
    yield from cells.values()
