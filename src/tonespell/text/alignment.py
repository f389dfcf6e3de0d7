"""Align source tokens with target tokens. Training labels and edit metrics both use this alignment."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Hamming, Levenshtein

#: The most target tokens that one source token can expand to.
_MAX_EXPANSION = 4
_MAX_SEARCH_CELLS = 2_500


class Change(NamedTuple):
    """Replace source tokens `start:end` with `target`."""

    start: int
    end: int
    target: tuple[str, ...]


def align_tokens(source: Sequence[str], target: Sequence[str]) -> list[Change]:
    """Return minimal changes. Each substitutes, deletes, inserts or expands one token, or merges two."""
    if source == target:
        return []
    if len(source) == len(target) and Hamming.distance(source, target) <= Levenshtein.distance(source, target):
        return [Change(i, i + 1, (new,)) for i, (old, new) in enumerate(zip(source, target, strict=True)) if old != new]
    changes: list[Change] = []
    source_start = target_start = 0
    for block in Levenshtein.opcodes(source, target).as_matching_blocks():
        changes += _align_mismatch(source[source_start : block.a], target[target_start : block.b], source_start)
        source_start, target_start = block.a + block.size, block.b + block.size
    return changes


def _align_mismatch(source: Sequence[str], target: Sequence[str], offset: int) -> list[Change]:
    """Align the tokens between two matching blocks by dynamic programming. `offset` is the index of `source[0]`."""
    if not source and not target:
        return []
    if len(source) * len(target) > _MAX_SEARCH_CELLS:
        return [Change(offset, offset + len(source), tuple(target))]
    best_paths: dict[tuple[int, int], tuple[float, list[Change]]] = {(0, 0): (0.0, [])}
    for i in range(len(source) + 1):
        for j in range(len(target) + 1):
            path_cost, path = best_paths.pop((i, j))
            for source_count, target_count, cost in _list_steps(source[i : i + 2], target[j : j + _MAX_EXPANSION]):
                cell = (i + source_count, j + target_count)
                if cell not in best_paths or path_cost + cost < best_paths[cell][0]:
                    change = Change(offset + i, offset + i + source_count, tuple(target[j : j + target_count]))
                    best_paths[cell] = (path_cost + cost, [*path, change])
    return [change for change in path if tuple(source[change.start - offset : change.end - offset]) != change.target]


def _list_steps(source: Sequence[str], target: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """Yield the source token count, the target token count and the cost of each possible next change."""
    if source:
        yield 1, 0, 1.0
    if target:
        yield 0, 1, 1.0
    if not source or not target:
        return
    yield 1, 1, 0.3 + 0.6 * Levenshtein.normalized_distance(source[0], target[0])
    if len(source) == 2 and source[0] + source[1] == target[0]:
        yield 2, 1, 0.1
    for count in range(2, min(len(target), len(source[0])) + 1):
        if source[0] == "".join(target[:count]):
            yield 1, count, 0.1
        # An abbreviation contains the initial of every word that it expands to.
        elif source[0][0].replace("đ", "d") == target[0][0].replace("đ", "d") and all(
            word[0] in source[0][1:] for word in target[1:count]
        ):
            yield 1, count, 0.8
