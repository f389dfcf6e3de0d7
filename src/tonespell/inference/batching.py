"""Group sequences into batches in which no sequence's result depends on the others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain

import numpy as np

from tonespell.inference.vocabulary import (
    ATTRIBUTE_COUNT,
    NetworkInputs,
    TokenSequence,
    Vocabulary,
    stack_attribute_ids,
)
from tonespell.languages.ngrams import hash_ngrams, hash_tokens, load_ngram_counts
from tonespell.text.grouping import group_by_size

MAX_BATCH_TOKENS = 512
MAX_PACKED_TOKENS = 2_048
#: The last packed batch, which is often the only one, is halved from this size, so that it occupies two threads.
_MIN_SPLIT_TOKENS = 640
#: A convolutional network also reads the quantized log counts of each token's unigram, left bigram and centred trigram.
NGRAM_ORDERS, _LEVEL_COUNT, _LEVELS_PER_NAT = 3, 32, 2
_LEVEL_OFFSETS = ATTRIBUTE_COUNT + _LEVEL_COUNT * np.arange(NGRAM_ORDERS)[:, None]
PACKED_ATTRIBUTE_COUNT = ATTRIBUTE_COUNT + _LEVEL_COUNT * NGRAM_ORDERS


def count_tokens(sequence: TokenSequence) -> int:
    return len(sequence.tokens)


def batch_by_length(sequences: Iterable[TokenSequence]) -> Iterator[Sequence[TokenSequence]]:
    """Batch sequences of equal length for attention, since padding would change the summation order."""
    groups = defaultdict(list)
    for sequence in sequences:
        groups[len(sequence.tokens)].append(sequence)
    for length, group in sorted(groups.items(), reverse=True):
        yield from batched(group, max(1, MAX_BATCH_TOKENS // length), strict=False)


def batch_packed(sequences: Iterable[TokenSequence]) -> Iterator[Sequence[TokenSequence]]:
    """Batch sequences of any length for a convolutional network, whose receptive field stops at a special token."""
    for batch in group_by_size(sequences, count_tokens, MAX_PACKED_TOKENS):
        if _MIN_SPLIT_TOKENS <= (token_count := sum(map(count_tokens, batch))) < MAX_PACKED_TOKENS:
            yield from group_by_size(batch, count_tokens, token_count // 2 + 1)
        else:
            yield batch


def encode_packed(vocabulary: Vocabulary, sequences: Sequence[TokenSequence]) -> NetworkInputs:
    """Encode one row. `feature_ids` covers only the OOV tokens, and `attribute_ids` is [1 + NGRAM_ORDERS, length]."""
    token_ids, oov_tokens = vocabulary.index_tokens(list(chain.from_iterable(tokens for tokens, _ in sequences)))
    unique_ids, inverse_indices = np.unique(token_ids, return_inverse=True)
    oov_ids, feature_ids = vocabulary.encode_tokens(oov_tokens)
    known_ids = unique_ids[: len(unique_ids) - len(oov_tokens)]
    hashes = np.concatenate([vocabulary.hashes[known_ids], hash_tokens(oov_tokens)])[inverse_indices]
    # Rolling puts END before every START, including the first, so the counts do not depend on the packing.
    rolled = np.concatenate([hashes[-1:], hashes, hashes[:1]])
    left, right = rolled[:-2], rolled[2:]
    ngrams = np.array([hash_ngrams(hashes), hash_ngrams(left, hashes), hash_ngrams(left, hashes, right)])
    levels = (load_ngram_counts(vocabulary.language.code).get_log_counts(ngrams) * _LEVELS_PER_NAT).astype(np.int64)
    attribute_ids = np.vstack([stack_attribute_ids(sequences), np.minimum(levels, _LEVEL_COUNT - 1) + _LEVEL_OFFSETS])
    return NetworkInputs(np.concatenate([known_ids, oov_ids]), feature_ids, inverse_indices[None], attribute_ids)
