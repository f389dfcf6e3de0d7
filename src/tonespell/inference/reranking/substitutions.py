"""The misspellings and abbreviations that are observed in a user's pairs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tonespell.inference.vocabulary import END, START
from tonespell.languages.base import Language
from tonespell.text.alignment import align_tokens

_MAX_PHRASE_TOKENS = 4


class Substitution(NamedTuple):
    left: str
    source: str
    right: str
    target: str


class SubstitutionIndex:
    def __init__(self, substitutions: Counter[Substitution]) -> None:
        self._counts: Counter[tuple[str | None, ...]] = Counter()
        self._targets: dict[str, dict[str, None]] = defaultdict(dict)
        for substitution, count in substitutions.most_common():
            self._targets[substitution.source][substitution.target] = None
            for key in _list_keys(*substitution):
                self._counts[key] += count

    def get_targets(self, source: str) -> Collection[str]:
        return self._targets.get(source, ())

    def get_counts(self, left: str, source: str, right: str, target: str) -> list[int]:
        """Count `source` with any target, then with `target`: in any context, after `left`, and before `right`."""
        return [self._counts.get(key, 0) for key in _list_keys(left, source, right, target)]


def _list_keys(left: str, source: str, right: str, target: str) -> list[tuple[str | None, ...]]:
    return [(source,), (source, target), (left, source, None, target), (None, source, right, target)]


def find_replacements(language: Language, source: Sequence[str], target: Sequence[str]) -> dict[int, str]:
    """Map an index of `source` to the word or, in a space-delimited language, the phrase that replaces its token."""
    changes = align_tokens(source, target)
    replacements = {start: list(tokens) for start, end, tokens in changes if end == start + 1 and tokens}
    # An abbreviation may be aligned with one of its words, and the others reported as insertions.
    for start, end, tokens in changes if language.is_space_delimited else ():
        if start == end and start - 1 in replacements:
            replacements[start - 1] += tokens
        elif start == end and start in replacements:
            replacements[start][-1:-1] = tokens
    max_length = _MAX_PHRASE_TOKENS if language.is_space_delimited else 1
    return {
        index: " ".join(words)
        for index, words in replacements.items()
        if len(words) <= max_length and all(language.contains_script(word) and word.isalpha() for word in words)
    }


def find_substitutions(language: Language, source: Sequence[str], target: Sequence[str]) -> Iterator[Substitution]:
    tokens = [START, *source, END]
    for index, replacement in find_replacements(language, source, target).items():
        yield Substitution(tokens[index], tokens[index + 1], tokens[index + 2], replacement)
