"""The result of a check, and operations on lists of edits."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

#: The values of `Edit.kind`. docs/api.md describes each.
EDIT_KINDS = tuple(
    "sound shape particle wrong missing extra swapped tone diacritics restoration keystrokes typo abbreviation "
    "spacing variant term dictionary style unknown".split()
)

type Severity = Literal["info", "warning", "error"]
#: The values of `Edit.severity`, in ascending order.
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")
MIN_WARNING_CONFIDENCE, MIN_ERROR_CONFIDENCE = 0.5, 0.9


@dataclass(frozen=True, slots=True)
class Edit:
    """Replace `text[start:end]`, which is `original`, with `replacement`.

    Offsets count code points. `alternatives` lists other replacements for the span, most probable first.
    An edit of kind "unknown" reports a non-word whose correction is unsure: its `replacement` equals `original`.
    """

    start: int
    end: int
    original: str
    replacement: str
    confidence: float
    kind: str
    alternatives: tuple[str, ...] = ()

    @property
    def severity(self) -> Severity:
        """的/地/得 edits are always "info": they are frequent, and many authors do not make the distinction."""
        if self.kind == "unknown":
            return "warning"
        if self.kind == "particle" or self.confidence < MIN_WARNING_CONFIDENCE:
            return "info"
        return "error" if self.confidence >= MIN_ERROR_CONFIDENCE else "warning"

    @property
    def is_change(self) -> bool:
        """False for an "unknown" edit, unless a reviewer has chosen a replacement."""
        return self.replacement != self.original

    @property
    def suggestions(self) -> tuple[str, ...]:
        """The replacements that a reviewer can choose from, most probable first."""
        return (self.replacement, *self.alternatives) if self.is_change else self.alternatives


@dataclass(frozen=True, slots=True)
class Result:
    """A text and its edits, which are sorted and never overlap."""

    text: str
    edits: tuple[Edit, ...]

    @property
    def corrected(self) -> str:
        return apply_edits(self.text, self.edits)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply `edits`, which must be sorted and must not overlap."""
    segments, offset = [], 0
    for edit in edits:
        segments += [text[offset : edit.start], edit.replacement]
        offset = edit.end
    return "".join(segments) + text[offset:]


def remove_overlaps(edits: Iterable[Edit]) -> list[Edit]:
    """Sort `edits`. Of two that overlap or have the same start, keep the one with the higher confidence."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if not kept or (edit.start >= kept[-1].end and edit.start > kept[-1].start):
            kept.append(edit)
        elif edit.confidence > kept[-1].confidence:
            kept[-1] = edit
    return kept


def exclude_spans(spans: Iterable[tuple[int, int]], edits: Iterable[Edit]) -> list[Edit]:
    """Return the edits that overlap none of `spans`."""
    sorted_spans = sorted(spans)
    starts = [start for start, _ in sorted_spans]
    # max_ends[n] is the largest end among the first n spans.
    max_ends = list(accumulate((end for _, end in sorted_spans), max, initial=0))
    return [edit for edit in edits if max_ends[bisect_left(starts, edit.end)] <= edit.start]


def edit_to_dict(edit: Edit) -> dict[str, object]:
    """Return the fields and `severity`. The deep copy of `dataclasses.asdict` would be slower than the check."""
    return {name: getattr(edit, name) for name in (*Edit.__slots__, "severity")}
