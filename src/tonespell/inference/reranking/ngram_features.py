"""The features of the n-gram reranker. Stored weights depend on their order, which `extract_features` lists."""

from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from tonespell.inference import vocabulary as vocab
from tonespell.inference.candidates import KEEP_ID, CandidateBatch
from tonespell.inference.vocabulary import ACTIONS, END, START, Booleans, Floats, Integers, Vocabulary, is_capitalized
from tonespell.languages import ngrams
from tonespell.languages.ngrams import Hashes, hash_ngrams, hash_sliding_ngrams, hash_token, hash_tokens

_DELETE_ID, _SWAP_ID = ACTIONS.index(vocab.DELETE), ACTIONS.index(vocab.SWAP)
#: A position's context is the two tokens before it and the three after it. The first four are its neighbours.
#: The rows are for a token, and for an insertion before it.
_WINDOW_OFFSETS = np.array([[-2, -1, 1, 2, 3], [-2, -1, 0, 1, 2]])
_PREVIOUS, _NEXT, _NEIGHBOURS = 1, 2, slice(4)
#: Counts seldom promote a candidate with a lower probability.
_MIN_RERANKED_PROBABILITY = 2e-5
#: A neighbour above this error probability is replaced by the best of its top candidates.
_MIN_ERROR_PROBABILITY, _NEIGHBOUR_TOP_K = 0.05, 6
#: The weight of the unigram log count that is subtracted from a bigram log count.
_UNIGRAM_PENALTY = 0.6


class NgramFeatures(NamedTuple):
    candidate_mask: Booleans  # [positions, TOP_K]: which candidates have a row of features
    candidate_features: Floats  # [candidate_mask.sum(), features]
    position_features: Floats  # [positions, features]


class _Context:
    """A batch's sequences, concatenated with enough special tokens that every position has a full context."""

    def __init__(self, batch: CandidateBatch) -> None:
        self.batch, is_insertion = batch, batch.is_insertion
        self.lengths = np.array([len(tokens) for tokens, _ in batch.sequences])
        sizes = self.lengths + 3
        # [tokens]
        self.tokens = list(chain.from_iterable((START, *tokens, END, END) for tokens, _ in batch.sequences))
        self.hashes, self._sequence_ids = hash_tokens(self.tokens), np.arange(len(sizes), dtype=np.uint64).repeat(sizes)
        self.attribute_ids = np.zeros(len(self.tokens), np.int64)
        self.attribute_ids[1:-2] = vocab.stack_attribute_ids(batch.sequences, bytes(3))
        # [positions], and [positions, 5] for `window`: indices of `tokens`.
        self.indices = (sizes.cumsum() - sizes)[batch.sequence_indices] + batch.positions + 1
        self.window = self.indices[:, None] + _WINDOW_OFFSETS.take(is_insertion, 0)
        np.minimum(self.window, len(self.tokens) - 1, out=self.window)
        # Error probabilities, by position and by token.
        self.position_errors = 1 - (batch.probabilities * (batch.candidate_ids == KEEP_ID)).sum(1)
        self.token_errors = np.zeros(len(self.tokens), np.float32)
        self.token_errors[self.indices[~is_insertion]] = self.position_errors[~is_insertion]

    def count_in_sequence(self, bigrams: Hashes, rows: Integers) -> Integers:
        """Count each of `bigrams` in the sequence of the corresponding position in `rows`."""
        present = np.sort(hash_ngrams(self.hashes[:-1], self.hashes[1:]) + self._sequence_ids[1:])
        queries = bigrams + self._sequence_ids[self.indices[rows]]
        # Most queries are absent, and a filter on the low 16 bits rejects them faster than a binary search.
        low_bits, counts = np.zeros(1 << 16, bool), np.zeros(queries.shape, np.int64)
        low_bits[present.astype(np.uint16)] = True
        hits = low_bits.take(queries.astype(np.uint16))
        counts[hits] = np.searchsorted(present, queries[hits], "right") - np.searchsorted(present, queries[hits])
        return counts


class NgramFeatureExtractor:
    """In its methods, `rows` and `ids` are parallel: each candidate's row in the batch, and its candidate id."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        language = vocabulary.language
        self._get_log_counts = ngrams.load_ngram_counts(language.code).get_log_counts
        self._glyph_similarity = ngrams.load_glyph_similarity(language.code)
        self._candidates, self._hashes = vocabulary.candidates, np.append(hash_tokens(ACTIONS), vocabulary.hashes)
        self._hash_phonetic_key = lru_cache(maxsize=1 << 16)(lambda token: hash_token(language.to_phonetic_key(token)))
        self._phonetic_hashes = np.zeros(len(self._candidates), np.uint64)  # Filled on demand.
        self._is_rerankable = np.array([" " not in candidate for candidate in self._candidates])
        self._is_rerankable[: len(ACTIONS)] = np.isin(range(len(ACTIONS)), (KEEP_ID, _DELETE_ID, _SWAP_ID))

    def extract_features(self, batch: CandidateBatch) -> NgramFeatures:
        context, (_, sequence_indices, _, is_insertion, all_ids, probabilities) = _Context(batch), batch
        mask = self._is_rerankable[all_ids] & ((probabilities >= _MIN_RERANKED_PROBABILITY) | (all_ids == KEEP_ID))
        rows, ids = mask.nonzero()[0], all_ids[mask]
        candidate_counts, keep_counts = self._count_ngrams(context, rows, ids)
        per_candidate = [
            np.log(probabilities[mask] + np.float32(1e-9)),
            *(ids == action for action in (KEEP_ID, _DELETE_ID, _SWAP_ID)),
            self._match_phonetic_keys(context, rows, ids),
            *candidate_counts,
            *self._count_with_best_neighbours(context, rows, ids, candidate_counts[1:6]),
        ]
        if self._glyph_similarity:
            pairs = hash_ngrams(context.hashes[context.indices[rows]], self._hashes[ids])
            per_candidate.append(self._glyph_similarity.get_log_counts(pairs) * ~is_insertion[rows])

        neighbours, attribute_ids = context.window[:, _NEIGHBOURS].T, context.attribute_ids[context.indices]
        hashes = context.hashes[neighbours]
        neighbour_ngrams = np.concatenate([hash_ngrams(hashes[1:3]), hash_ngrams(hashes[::2], hashes[1::2])])
        errors = context.position_errors
        other_errors = (np.bincount(sequence_indices, errors)[sequence_indices] - errors).clip(0)
        per_position = [
            *keep_counts,
            *self._get_log_counts(neighbour_ngrams),
            *context.token_errors[neighbours],
            *is_capitalized(context.attribute_ids[neighbours]),  # The n-grams of a name seldom have counts.
            errors,
            is_capitalized(attribute_ids),
            np.log1p(other_errors),  # An error is more probable in a sequence that has others.
            other_errors / context.lengths[sequence_indices],
            is_insertion,
            *(attribute_ids // vocab.ATTRIBUTES_PER_SOURCE == source for source in range(1, len(vocab.ERROR_SOURCES))),
        ]
        return NgramFeatures(mask, np.array(per_candidate, np.float32).T, np.array(per_position, np.float32).T)

    def _match_phonetic_keys(self, context: _Context, rows: Integers, ids: Integers) -> Booleans:
        new_ids = list({*ids[self._phonetic_hashes[ids] == 0].tolist()})
        self._phonetic_hashes[new_ids] = [self._hash_phonetic_key(self._candidates[index]) for index in new_ids]
        sources = [self._hash_phonetic_key(context.tokens[index]) for index in context.indices.tolist()]
        return np.equal(self._phonetic_hashes[ids], np.array(sources, np.uint64)[rows])

    def _count_ngrams(self, context: _Context, rows: Integers, ids: Integers) -> tuple[Floats, Floats]:
        """Return [8, candidates] and, for KEEP, [8, positions]: six log counts, and whether each bigram is repeated."""
        candidate_count, position_count = len(rows), len(context.indices)
        rows, ids = np.append(rows, np.arange(position_count)), np.append(ids, np.full(position_count, KEEP_ID))
        hashes = self._hash_edited_ngrams(context, rows, ids, context.hashes[context.window].T[:, rows])
        # A name or a term that occurs twice in a sequence is probably correct.
        is_repeated = context.count_in_sequence(hashes[1:3], rows) > (ids == KEEP_ID)
        counts = np.concatenate([self._get_log_counts(hashes), is_repeated])
        return counts[:, :candidate_count], counts[:, candidate_count:]

    def _hash_edited_ngrams(self, context: _Context, rows: Integers, ids: Integers, window: Hashes) -> Hashes:
        """Return [6, candidates]: the unigram, bigrams and trigrams at each position after applying the candidate."""
        (a, b, c, d, e), source = window, context.hashes[context.indices[rows]]
        is_empty = (ids == _DELETE_ID) | (context.batch.is_insertion[rows] & (ids == KEEP_ID))
        is_swap = ids == _SWAP_ID
        middle = np.where(is_empty | is_swap, c, np.where(ids == KEEP_ID, source, self._hashes[ids]))
        c, d = np.where(is_empty, d, np.where(is_swap, source, c)), np.where(is_empty, e, d)
        edited = np.array([a, b, middle, c, d])
        return np.concatenate([hash_sliding_ngrams(edited[3 - order : 2 + order], order) for order in (1, 2, 3)])

    def _count_with_best_neighbours(self, context: _Context, rows: Integers, ids: Integers, counts: Floats) -> Floats:
        """Recount with each suspect neighbour replaced by its best-fitting candidate, to find two adjacent errors.

        Returns [9, candidates]: `counts` updated, then each side's log-probability and relative unigram log count.
        """
        features = np.concatenate([counts, np.zeros((4, len(rows)), np.float32)])
        is_suspect = context.token_errors > _MIN_ERROR_PROBABILITY
        columns = np.flatnonzero(is_suspect[context.window[:, _NEIGHBOURS]].any(1)[rows])
        if not len(columns):
            return features
        top_hashes, top_log_probabilities = self._tabulate_top_candidates(context, is_suspect)
        rows, ids = rows[columns], ids[columns]
        indices = context.window[rows].T
        window = top_hashes[indices, 0]
        middle = np.where(ids < len(ACTIONS), context.hashes[context.indices[rows]], self._hashes[ids])
        for side, feature_index in ((_PREVIOUS, 5), (_NEXT, 7)):
            active = np.flatnonzero(is_suspect[indices[side]])
            hashes, log_probabilities = top_hashes[indices[side, active]], top_log_probabilities[indices[side, active]]
            pair = (hashes, middle[active, None]) if side == _PREVIOUS else (middle[active, None], hashes)
            bigram, unigram = self._get_log_counts(np.array([hash_ngrams(*pair), hash_ngrams(hashes)]))
            best = np.arange(len(active)), (log_probabilities + bigram - _UNIGRAM_PENALTY * unigram).argmax(1)
            window[side, active] = hashes[best]
            features[feature_index, columns[active]] = log_probabilities[best]
            features[feature_index + 1, columns[active]] = unigram[best] - unigram[:, 0]
        features[:5, columns] = self._get_log_counts(self._hash_edited_ngrams(context, rows, ids, window)[1:])
        return features

    def _tabulate_top_candidates(self, context: _Context, is_suspect: Booleans) -> tuple[Hashes, Floats]:
        """Return hashes and log-probabilities, [tokens, _NEIGHBOUR_TOP_K]. An action stands for the token itself."""
        batch, hashes = context.batch, context.hashes[:, None].repeat(_NEIGHBOUR_TOP_K, 1)
        log_probabilities, rows = np.zeros(hashes.shape, np.float32), ~batch.is_insertion & is_suspect[context.indices]
        indices, ids = context.indices[rows], batch.candidate_ids[rows, :_NEIGHBOUR_TOP_K]
        hashes[indices] = np.where(ids < len(ACTIONS), hashes[indices], self._hashes[ids])
        log_probabilities[indices] = np.log(batch.probabilities[rows, :_NEIGHBOUR_TOP_K] + np.float32(1e-9))
        return hashes, log_probabilities
