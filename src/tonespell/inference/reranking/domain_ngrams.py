"""The n-gram counts of a user's corpus, and the indices of its trigrams from which candidates are generated."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonespell.inference.vocabulary import END, START, Integers
from tonespell.languages.base import Language
from tonespell.languages.ngrams import (
    Hashes,
    NgramCounts,
    hash_ngrams,
    hash_sliding_ngrams,
    hash_token,
    hash_tokens,
    serialize_counts,
)

MAX_ORDER = 4
#: The number of special tokens at each end of a sentence, so that no n-gram spans two sentences.
PADDING = MAX_ORDER - 1
#: These bound the model's size on disk. The most frequent are kept.
_MAX_NGRAMS, _MAX_TRIGRAMS = 2_000_000, 500_000
_MAX_CANDIDATES_PER_CONTEXT = 32
#: The bigrams and trigrams that include a token, as offsets from it.
_PHONETIC_SPANS = [range(start, start + order) for order in (2, 3) for start in range(1 - order, 1)]


def pad_tokens(tokens: Sequence[str]) -> list[str]:
    return [START] * PADDING + list(tokens) + [END] * PADDING


def hash_sentence(tokens: Sequence[str]) -> int:
    return hash_token(" ".join(tokens)) + (len(tokens) << 32)


@dataclass(frozen=True)
class DomainNgrams:
    tokens: list[str]
    trigrams: NDArray[np.uint32]  # [trigrams, 3]: indices of `tokens`, by descending count
    #: The counts of the n-grams of every order, and of the unverified sentences.
    serialized_counts: bytes
    token_count: int

    @cached_property
    def counts(self) -> NgramCounts:
        return NgramCounts(self.serialized_counts)

    def complete_trigrams(self, hashes: Hashes, indices: Integers) -> Iterator[tuple[Integers, Integers]]:
        """For each of the three trigrams over `hashes[indices]`, yield indices and the ids of tokens that fit there."""
        for blank, (contexts, token_ids) in enumerate(self._context_tables):
            queries = hash_ngrams(*(hashes[indices + offset - blank] for offset in range(3) if offset != blank))
            starts = np.searchsorted(contexts, queries)
            sizes = np.minimum(np.searchsorted(contexts, queries, "right") - starts, _MAX_CANDIDATES_PER_CONTEXT)
            rows = np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
            yield np.repeat(indices, sizes), token_ids[rows]

    @cached_property
    def _context_tables(self) -> list[tuple[Hashes, Integers]]:
        hashes, tables = hash_tokens(self.tokens)[self.trigrams], []
        for blank in range(3):
            contexts = hash_ngrams(*(hashes[:, offset] for offset in range(3) if offset != blank))
            order = np.argsort(contexts, kind="stable")
            tables.append((contexts[order], self.trigrams[order, blank].astype(np.int64)))
        return tables


class EncodedCorpus:
    """Padded sentences, concatenated as indices of `tokens`. Those in `unverified` may contain errors."""

    def __init__(self, unverified: Iterable[Sequence[str]], verified: Iterable[Sequence[str]]) -> None:
        vocabulary, token_ids, sentence_hashes = dict[str, int](), array("I"), array("Q")
        for sentences in (unverified, verified):
            for tokens in sentences:
                token_ids.extend([vocabulary.setdefault(token, len(vocabulary)) for token in pad_tokens(tokens)])
                sentence_hashes.extend([hash_sentence(tokens)] if sentences is unverified else [])
        self.tokens, self.token_ids = list(vocabulary), np.asarray(token_ids, np.uint32)
        self._unverified_hashes = np.asarray(sentence_hashes, np.uint64)

    def count_ngrams(self) -> DomainNgrams:
        hashes, tables = hash_tokens(self.tokens)[self.token_ids], []
        for order in range(1, MAX_ORDER + 1):
            ngrams = hash_sliding_ngrams(hashes, order)
            ngrams, starts, counts = np.unique(ngrams, return_index=True, return_counts=True)
            kept = np.argsort(-counts, kind="stable")[:_MAX_NGRAMS]
            tables.append((ngrams[kept], counts[kept]))
            if order == 3:
                trigrams = self.token_ids[starts[kept[:_MAX_TRIGRAMS], None] + np.arange(3)]
        tables.append(np.unique(hash_ngrams(self._unverified_hashes), return_counts=True))
        ngrams, counts = map(np.concatenate, zip(*tables, strict=True))
        kept = np.argsort(-counts, kind="stable")[:_MAX_NGRAMS]
        used_ids, inverse_indices = np.unique(trigrams, return_inverse=True)
        tokens, trigrams = [self.tokens[index] for index in used_ids], inverse_indices.reshape(-1, 3).astype(np.uint32)
        return DomainNgrams(tokens, trigrams, serialize_counts(ngrams[kept], counts[kept]), len(hashes))


class _SortedTable(NamedTuple):
    keys: Hashes
    values: NDArray[np.int32]

    def get_values(self, queries: Hashes, default: int) -> NDArray[np.int32]:
        rows = np.searchsorted(self.keys, queries).clip(max=len(self.keys) - 1)
        return np.where(self.keys[rows] == queries, self.values[rows], default)


class PhoneticNgramIndex:
    """N-grams by pronunciation. They correct two adjacent errors, where neither has a correct neighbour."""

    def __init__(self, language: Language, ngrams: DomainNgrams) -> None:
        self._language, trigrams = language, ngrams.trigrams
        hashes, phonetic_hashes = hash_tokens(ngrams.tokens)[trigrams], self.hash_phonetic_keys(ngrams.tokens)[trigrams]
        trigram_counts = np.expm1(ngrams.counts.get_log_counts(hash_ngrams(*hashes.T)))
        self._count_tables, self._candidate_tables = [], []
        for span in _PHONETIC_SPANS:
            center, columns = -span[0], phonetic_hashes[:, : len(span)].T
            keys = hash_ngrams(*columns[:center], hashes[:, center], *columns[center + 1 :])
            keys, rows, inverse_indices = np.unique(keys, return_index=True, return_inverse=True)
            counts = np.bincount(inverse_indices, trigram_counts).round().astype(np.int32)
            self._count_tables.append(_SortedTable(keys, counts))
            rows = rows[np.argsort(-counts, kind="stable")]
            keys, most_frequent = np.unique(hash_ngrams(*columns[:, rows]), return_index=True)
            self._candidate_tables.append(_SortedTable(keys, trigrams[rows[most_frequent], center].astype(np.int32)))

    def hash_phonetic_keys(self, tokens: Sequence[str]) -> Hashes:
        return hash_tokens(map(self._language.to_phonetic_key, tokens))

    def find_candidates(self, phonetic_hashes: Hashes, indices: Integers) -> Iterator[tuple[int, int]]:
        """Yield an index, and the id of the most frequent token there among n-grams with the same pronunciation."""
        for span, table in zip(_PHONETIC_SPANS, self._candidate_tables, strict=True):
            token_ids = table.get_values(hash_ngrams(*(phonetic_hashes[indices + offset] for offset in span)), -1)
            yield from zip(indices[token_ids >= 0].tolist(), token_ids[token_ids >= 0].tolist(), strict=True)

    def get_counts(self, phonetic_hashes: Hashes, indices: Integers, candidates: Hashes) -> Iterator[NDArray[np.int32]]:
        """For each span, count each candidate among neighbours that are pronounced like those of its index."""
        for span, table in zip(_PHONETIC_SPANS, self._count_tables, strict=True):
            columns = (phonetic_hashes[indices + offset] if offset else candidates for offset in span)
            yield table.get_values(hash_ngrams(*columns), 0)
