"""Print the precision of findings by severity on technical docs: python -m benchmarks.severity DATA [MODEL]

It uses the dev sets docs_typos and clean_docs*, and prints the table of docs/command-line.md.
"""

import sys
from collections import Counter
from pathlib import Path

from tonespell import Checker
from tonespell.edits import SEVERITIES, apply_edits
from tonespell.io.pairs import read_pairs
from tools.calibrate import count_differences

LANGUAGE_NAMES = {"zh": "Chinese", "vi": "Vietnamese"}
HEADER = """\
| language | severity | findings | precision | typos found | findings per 1,000 clean sentences |
|---|---|---:|---:|---:|---:|"""


def is_correct(language, source, target, edit):
    """A change must reduce the distance to `target`. An unknown word must be absent from `target`."""
    if not edit.is_change:
        return source.count(edit.original) > target.count(edit.original)
    corrected = apply_edits(source, [edit])
    return count_differences(language, corrected, target) < count_differences(language, source, target)


def iter_rows(language, data_directory, model):
    directory, checker = data_directory / language / "dev", Checker(model=model)
    paths = [directory / "docs_typos.tsv", *sorted(directory.glob("clean_docs*.tsv"))]
    pairs = [pair for path in paths for pair in read_pairs(path).values()]
    finding_counts, correct_counts, clean_counts, found_counts = (Counter() for _ in range(4))
    for (source, target), result in zip(pairs, checker.check_many(pair.source for pair in pairs), strict=True):
        severities = [edit.severity for edit in result.edits]
        correct_severities = [edit.severity for edit in result.edits if is_correct(language, source, target, edit)]
        finding_counts.update(severities)
        correct_counts.update(correct_severities)
        clean_counts.update(severities if source == target else ())
        # A sentence with a typo counts once, for its most severe correct finding.
        found_counts.update(sorted(correct_severities, key=SEVERITIES.index)[-1:])
    clean_count = sum(source == target for source, target in pairs)
    typo_count = len(pairs) - clean_count
    print(f"{language}: {typo_count:,} sentences with a typo, {clean_count:,} clean", file=sys.stderr)
    for name, severities in [*((f"`{item}`", [item]) for item in reversed(SEVERITIES)), ("all", SEVERITIES)]:
        findings, correct, found, clean = (
            sum(counts[item] for item in severities)
            for counts in (finding_counts, correct_counts, found_counts, clean_counts)
        )
        precision = f"{correct / findings:.0%}" if findings else "–"
        cells = (findings, precision, f"{found / typo_count:.0%}", f"{1000 * clean / clean_count:.1f}")
        yield f"| {LANGUAGE_NAMES[language]} | {name} | {' | '.join(map(str, cells))} |"


def main(data_directory, model="default"):
    rows = [row for language in LANGUAGE_NAMES for row in iter_rows(language, Path(data_directory), model)]
    print(f"With `--model {model}`:\n", HEADER, *rows, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
