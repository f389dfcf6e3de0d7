"""Look up Vietnamese compounds and collocations, and the English words that occur in Vietnamese text."""

from collections.abc import Sequence
from functools import cache

from tonespell.languages.ngrams import hash_ngrams, hash_tokens, load_ngram_counts
from tonespell.languages.tables import load_table
from tonespell.languages.vietnamese.syllable import group_by_base_letters

_NO_SUCCESSORS: dict[str, int] = {}
#: The strength of a pair that is a dictionary word. A collocation in technical text has up to as much again.
COMPOUND_STRENGTH = 4


def get_pair_strength(first: str, second: str) -> int:
    """Return how strongly two adjacent tokens belong together, or 0 if they are no compound and no collocation."""
    strengths: dict[str, dict[str, int]] = load_table("vietnamese", "collocations")
    return strengths.get(first, _NO_SUCCESSORS).get(second, 0)


def compute_support(tokens: Sequence[str], start: int, end: int, word: str) -> float:
    """Return the strength of the best pair that `word`, in place of `tokens[start:end]`, forms with a neighbor.

    A pair counts half if the neighbor forms a stronger one on its other side: in "hồ sơ xuất", sơ belongs to hồ.
    """
    support = 0.0
    if start and (strength := get_pair_strength(tokens[start - 1], word)):
        is_taken = start > 1 and get_pair_strength(tokens[start - 2], tokens[start - 1]) >= strength
        support = strength / (1 + is_taken)
    if end < len(tokens) and (strength := get_pair_strength(word, tokens[end])):
        is_taken = end + 1 < len(tokens) and get_pair_strength(tokens[end], tokens[end + 1]) >= strength
        support = max(support, strength / (1 + is_taken))
    return support


def get_log_count(*ngram: str) -> float:
    """Return log(1 + count) of an n-gram in the training text."""
    return float(load_ngram_counts("vi").get_log_counts(hash_ngrams(*hash_tokens(ngram)[:, None])).item())


@cache
def _load_english_words() -> frozenset[str]:
    return frozenset(load_table("vietnamese", "english_words"))


def is_english(token: str) -> bool:
    """Whether `token` is a short English word that is not also a syllable without its diacritics, as "can" is."""
    return token.isascii() and token not in group_by_base_letters() and token in _load_english_words()
