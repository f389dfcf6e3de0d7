"""`check --format summary`: the findings, grouped by correction."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from tonespell.cli.occurrences import Occurrence
from tonespell.cli.summary import format_count
from tonespell.cli.terminal import SEVERITY_STYLES, print_segments, sanitize_text
from tonespell.edits import SEVERITIES, Edit
from tonespell.formats.messages import format_message

_MAX_LISTED_TERMS = 5


@dataclass
class _Group:
    #: The most severe and then most confident edit, and where it occurs.
    edit: Edit
    example: str
    term_counts: Counter[str] = field(default_factory=Counter)
    paths: set[str] = field(default_factory=set)


def _rank_edit(edit: Edit) -> tuple[int, float]:
    return SEVERITIES.index(edit.severity), edit.confidence


def report_groups(occurrences: Iterable[Occurrence]) -> None:
    """Print the groups by descending severity, and then size."""
    groups: dict[tuple[str, str], _Group] = {}
    for occurrence in occurrences:
        if (group := groups.get(occurrence.correction)) is None:
            group = groups[occurrence.correction] = _Group(occurrence.edit, occurrence.format_example())
        elif _rank_edit(occurrence.edit) > _rank_edit(group.edit):
            group.edit, group.example = occurrence.edit, occurrence.format_example()
        group.term_counts[occurrence.term] += 1
        group.paths.add(occurrence.finding.path)
    for group in sorted(groups.values(), key=lambda item: (-_rank_edit(item.edit)[0], -item.term_counts.total())):
        edit, terms = group.edit, [f"{term} ×{count:,}" for term, count in group.term_counts.most_common()]
        listed_terms = ", ".join(terms[:_MAX_LISTED_TERMS] + ["…"] * (len(terms) > _MAX_LISTED_TERMS))
        segments = [
            (f"{group.term_counts.total():,} × {sanitize_text(format_message(edit))}", "bold"),
            (f" ({edit.kind})", "dim"),
            (f" [{edit.severity}]", SEVERITY_STYLES[edit.severity]),
            (f" in {format_count(len(group.paths), 'file')}: {sanitize_text(listed_terms)}\n    {group.example}", ""),
        ]
        print_segments(segments, sys.stdout)
