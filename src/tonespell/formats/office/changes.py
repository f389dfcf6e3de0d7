"""Split an edit of a paragraph into changes to its text nodes, unless that would damage a link or a field."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from operator import attrgetter
from typing import NamedTuple

from tonespell.formats.office.paragraphs import Paragraph, Region, RunSegment, count_non_space
from tonespell.formats.prose import slice_replacement, trim_common_affixes

_CONTROL_CHARACTER = re.compile(r"[\0-\x1f\ud800-\udfff\ufffe\uffff]")
_get_start = attrgetter("start")


class Change(NamedTuple):
    """Replace `segment.text[start:end]` with `replacement`."""

    segment: RunSegment
    start: int
    end: int
    replacement: str

    @property
    def removed_count(self) -> int:
        """The net decrease in non-space characters."""
        return count_non_space(self.segment.text[self.start : self.end]) - count_non_space(self.replacement)


def plan_changes(paragraph: Paragraph, start: int, original: str, replacement: str) -> list[Change] | None:
    """Return the changes that replace `original` at offset `start` in `paragraph` and its copies, or None if unsafe."""
    changes = []
    for version in (paragraph, *(paragraph.copies or ())):
        version_changes = _plan_replacement(version.segments, start, original, replacement)
        if version_changes is None:  # The characters that actually differ may lie in one region.
            left, right, difference = trim_common_affixes(start, original, replacement)
            version_changes = _plan_replacement(
                version.segments, left, original[left - start : right - start], difference
            )
        if version_changes is None:
            return None
        changes += version_changes
    return changes


def find_covered_segments(segments: list[RunSegment], start: int, end: int) -> list[RunSegment]:
    return segments[bisect_right(segments, start, key=_get_start) - 1 : bisect_left(segments, end, key=_get_start)]


def _plan_replacement(segments: list[RunSegment], start: int, original: str, replacement: str) -> list[Change] | None:
    if not segments or _CONTROL_CHARACTER.search(original + replacement):
        return None
    if not original:
        return _plan_insertion(segments, start, replacement)
    end = start + len(original)
    covered = find_covered_segments(segments, start, end)
    region = covered[0].region
    if end > covered[-1].end or any(item.node_id is None or item.region is not region for item in covered):
        return None
    changes = []
    for segment in covered:
        left, right = max(start, segment.start), min(end, segment.end)
        new_text = slice_replacement(replacement, len(original), left - start, right - start)
        if new_text != original[left - start : right - start]:
            changes.append(Change(segment, left - segment.start, right - segment.start, new_text))
    return None if empties_region(changes, Counter()) else changes


def empties_region(changes: list[Change], previous_removed_counts: Counter[Region]) -> bool:
    """Return whether `changes` leave a link, field or content control with nothing but whitespace."""
    removed_counts: Counter[Region] = Counter()
    for change in changes:
        removed_counts[change.segment.region] += change.removed_count
    return any(
        region.depth and count > 0 and count + previous_removed_counts[region] >= region.non_space_count
        for region, count in removed_counts.items()
    )


def _plan_insertion(segments: list[RunSegment], offset: int, text: str) -> list[Change] | None:
    """At the edge of a link or field, insert outside it. Otherwise extend the preceding segment."""
    before = segments[max(0, bisect_left(segments, offset, key=_get_start) - 1)]
    after = segments[bisect_right(segments, offset, key=_get_start) - 1]
    editable = [segment for segment in (before, after) if segment.node_id is not None]
    segment = min(editable, key=lambda segment: segment.region.depth, default=None)
    if segment is None:
        return None
    neighbor = after if segment is before else before
    if segment.region is not neighbor.region and segment.region.depth >= max(1, neighbor.region.depth):
        return None
    return [Change(segment, offset - segment.start, offset - segment.start, text)]
