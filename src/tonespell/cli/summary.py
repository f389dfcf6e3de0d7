"""The line with which `check` and `fix` end."""

from collections import Counter, defaultdict

_MAX_EXTENSIONS_PER_REASON = 20


def format_summary(
    checked_count: int, finding_count: int, error_count: int, skipped_counts: Counter[tuple[str, str]]
) -> str:
    """`skipped_counts` is keyed by reason and extension."""
    parts = [f"{format_count(checked_count, 'file')} checked", format_count(finding_count, "finding")]
    if error_count:
        parts.append(format_count(error_count, "error"))
    if skipped_counts:
        counts_by_reason = defaultdict(list)
        for (reason, extension), count in sorted(skipped_counts.items(), key=lambda item: (-item[1], item[0])):
            counts_by_reason[reason].append((extension or "without extension", count))
        groups = (f"{reason}: {_format_extensions(counts)}" for reason, counts in counts_by_reason.items())
        parts.append(f"{format_count(skipped_counts.total(), 'file')} skipped ({'; '.join(groups)})")
    return ", ".join(parts)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _format_extensions(counts: list[tuple[str, int]]) -> str:
    items = [f"{count:,} {extension}" for extension, count in counts[:_MAX_EXTENSIONS_PER_REASON]]
    if other_count := sum(count for _, count in counts[_MAX_EXTENSIONS_PER_REASON:]):
        items.append(format_count(other_count, "other"))
    return ", ".join(items)
