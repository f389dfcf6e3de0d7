"""The domain reranker's candidates, and their features. Stored weights depend on the order in `extract_features`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from tonespell.inference.reranking import domain_ngrams
from tonespell.inference.reranking.domain_ngrams import MAX_ORDER, PADDING, DomainNgrams, PhoneticNgramIndex
from tonespell.inference.reranking.substitutions import SubstitutionIndex
from tonespell.inference.vocabulary import ACTIONS, END, KEEP, Booleans, Floats, Integers, TokenSequence, is_capitalized
from tonespell.languages.base import Language
from tonespell.languages.ngrams import Hashes, hash_ngrams, hash_sliding_ngrams, hash_tokens, load_ngram_counts

#: The probability of a candidate that the base model did not predict.
_DEFAULT_PROBABILITY = 5e-4
#: The n-grams that include a token, and the contexts that exclude it, as offsets from it.
_DOMAIN_SPANS = [range(start, start + order) for order in range(1, MAX_ORDER + 1) for start in range(1 - order, 1)]
_GENERAL_SPANS = [span for span in _DOMAIN_SPANS if len(span) <= 3]
_CONTEXTS = [(-1,), (1,), (-2, -1), (1, 2), (-3, -2, -1), (1, 2, 3)]
_UNRELATED, _SIMILAR, _CONFUSABLE = range(3)
#: Every other edit kind is _CONFUSABLE.
_SIMILARITIES = {None: _UNRELATED, "wrong": _UNRELATED, "shape": _SIMILAR, "typo": _SIMILAR, "abbreviation": _SIMILAR}


class DomainInput(NamedTuple):
    sequence: TokenSequence
    #: By position: the base model's candidates, and the current best correction if the token is probably wrong.
    candidates: Mapping[int, list[tuple[str, float]]]
    corrections: Mapping[int, str]


class DomainFeatures(NamedTuple):
    """The candidates of a position are consecutive, and KEEP is the first."""

    input_indices: Integers  # [positions]
    positions: Integers  # [positions]
    candidate_counts: Integers  # [positions]
    candidates: list[str]
    candidate_features: Floats  # [candidates, features]
    position_features: Floats  # [positions, features]


class _Context:
    """The inputs' tokens, padded and concatenated, hashed as in the source and with the current corrections."""

    def __init__(self, inputs: Sequence[DomainInput], ngrams: DomainNgrams, phonetic: PhoneticNgramIndex) -> None:
        sentences = [item.sequence.tokens[1:-1] for item in inputs]
        self.tokens = list(chain.from_iterable(map(domain_ngrams.pad_tokens, sentences)))
        self.lengths = np.array(list(map(len, sentences)))
        self.starts = (self.lengths + 2 * PADDING).cumsum() - self.lengths - PADDING
        corrected = self.tokens.copy()
        for start, item in zip(self.starts.tolist(), inputs, strict=True):
            for position, correction in item.corrections.items():
                corrected[start + position] = correction
        self.source_hashes, self.corrected_hashes = self.variants = hash_tokens(self.tokens), hash_tokens(corrected)
        self.phonetic_hashes = phonetic.hash_phonetic_keys(self.tokens)
        # A text is often checked with a model adapted to it, and its errors must then not count in their own favour.
        sentence_hashes = np.array(list(map(domain_ngrams.hash_sentence, sentences)), np.uint64)
        self.is_in_corpus = ngrams.counts.get_log_counts(hash_ngrams(sentence_hashes)) > 0


class DomainFeatureExtractor:
    """In its methods, an index refers to `_Context.tokens`."""

    def __init__(self, language: Language, ngrams: DomainNgrams, substitutions: SubstitutionIndex) -> None:
        self._language, self._ngrams, self._substitutions = language, ngrams, substitutions
        self._general_counts, self._phonetic = load_ngram_counts(language.code), PhoneticNgramIndex(language, ngrams)

    def extract_features(self, inputs: Sequence[DomainInput]) -> DomainFeatures | None:
        """Return None if no token has a candidate."""
        context = _Context(inputs, self._ngrams, self._phonetic)
        if not (by_index := sorted(self._collect_candidates(inputs, context).items())):
            return None
        indices, counts = np.array([(index, len(candidates)) for index, candidates in by_index]).T
        input_indices = np.searchsorted(context.starts, indices, "right") - 1
        positions = indices - context.starts[input_indices]
        rows = [(index, *item) for index, candidates in by_index for item in candidates.items()]
        candidates = [candidate for _, candidate, _ in rows]
        is_in_corpus = context.is_in_corpus[input_indices].repeat(counts)
        lexical_features = np.array([self._list_lexical_features(context.tokens, *row) for row in rows], np.float32)
        count_features = self._count_ngrams(context, indices.repeat(counts), candidates, is_in_corpus)
        candidate_features = np.column_stack([lexical_features, *count_features]).astype(np.float32)

        is_corrected = context.source_hashes != context.corrected_hashes
        correction_counts = np.add.reduceat(is_corrected.astype(int), context.starts)
        locations = zip(input_indices.tolist(), positions.tolist(), strict=True)
        position_features = [
            *(is_corrected[indices + offset] for offset in (-1, 1)),
            np.log1p(correction_counts[input_indices] - is_corrected[indices]),
            *(
                self._ngrams.counts.get_log_counts(_hash_span(context.corrected_hashes, indices, span))
                for span in _CONTEXTS
            ),
            *(self._compute_coverage(context, order)[input_indices] for order in range(2, MAX_ORDER + 1)),
            np.log(context.lengths)[input_indices],
            np.full(len(indices), np.log(self._ngrams.token_count)),
            [is_capitalized(inputs[index].sequence.attribute_ids[position + 1]) for index, position in locations],
            candidate_features[counts.cumsum() - counts],  # Those of KEEP.
        ]
        stacked = np.column_stack(position_features).astype(np.float32)
        return DomainFeatures(input_indices, positions, counts, candidates, candidate_features, stacked)

    def _collect_candidates(self, inputs: Sequence[DomainInput], context: _Context) -> dict[int, dict[str, float]]:
        """Merge the base model's candidates with those from the user's substitutions, trigrams and phonetic n-grams."""
        tokens, by_index = context.tokens, defaultdict[int, dict[str, float]](lambda: {KEEP: 1.0})
        for start, item in zip(context.starts.tolist(), inputs, strict=True):
            for position, candidates in item.candidates.items():
                if position >= 0 and tokens[start + position] != END:
                    keep_probability = max(_DEFAULT_PROBABILITY, 1 - sum(value for _, value in candidates))
                    by_index[start + position] = {KEEP: keep_probability, **dict(candidates)}
        indices = np.flatnonzero([token[0].isalpha() and self._language.contains_script(token) for token in tokens])
        substitutions = ((i, target) for i in indices.tolist() for target in self._substitutions.get_targets(tokens[i]))
        phonetic_ids = self._phonetic.find_candidates(context.phonetic_hashes, indices)
        homophones = ((index, self._ngrams.tokens[token_id]) for index, token_id in phonetic_ids)
        for index, candidate in chain(substitutions, self._find_trigram_candidates(context, indices), homophones):
            if candidate != tokens[index]:
                by_index[index].setdefault(candidate, _DEFAULT_PROBABILITY)
        return by_index

    def _find_trigram_candidates(self, context: _Context, indices: Integers) -> Iterator[tuple[int, str]]:
        vocabulary, variants = self._ngrams.tokens, context.variants
        matches = chain.from_iterable(self._ngrams.complete_trigrams(hashes, indices) for hashes in variants)
        keys = np.concatenate([matched * len(vocabulary) + token_ids for matched, token_ids in matches])
        for key, count in zip(*(column.tolist() for column in np.unique(keys, return_counts=True)), strict=True):
            index, candidate = key // len(vocabulary), vocabulary[key % len(vocabulary)]
            is_related = _compare_tokens(self._language, context.tokens[index], candidate)[0] != _UNRELATED
            # An unrelated token must complete more than one of the three trigrams.
            if is_related or (count > len(variants) and self._language.is_word(candidate)):
                yield index, candidate

    def _list_lexical_features(self, tokens: list[str], index: int, candidate: str, probability: float) -> list[float]:
        similarity, jaccard_index = _compare_tokens(self._language, tokens[index], candidate)
        return [
            np.log(probability),
            *(probability == _DEFAULT_PROBABILITY, candidate in ACTIONS, " " in candidate),
            *(similarity == _SIMILAR, similarity == _CONFUSABLE, jaccard_index),
            self._language.is_word(tokens[index]),
            *np.log1p(self._substitutions.get_counts(tokens[index - 1], tokens[index], tokens[index + 1], candidate)),
        ]

    def _count_ngrams(
        self, context: _Context, indices: Integers, candidates: list[str], is_in_corpus: Booleans
    ) -> Iterator[Floats]:
        """Yield domain, general and phonetic log counts. The first two are maxima over source and corrected context."""
        pairs = zip(indices.tolist(), candidates, strict=True)
        phrases = [(context.tokens[index] if candidate == KEEP else candidate).split(" ") for index, candidate in pairs]
        # A phrase meets its left context with its first word, and its right context with its last.
        first_words, last_words = (hash_tokens(phrase[end] for phrase in phrases) for end in (0, -1))
        is_counted = is_in_corpus & np.array([candidate == KEEP for candidate in candidates])

        def hash_variants(span: range) -> list[Hashes]:
            center = last_words if span.start == 0 else first_words
            return [_hash_span(hashes, indices, span, center) for hashes in context.variants]

        for source, corrected in map(hash_variants, _DOMAIN_SPANS):
            source_counts = self._count_leave_one_out(source, is_counted)
            yield np.maximum(source_counts, self._count_leave_one_out(corrected, is_counted & (source == corrected)))
        for variants in map(hash_variants, _GENERAL_SPANS):
            yield np.maximum(*map(self._general_counts.get_log_counts, variants))
        for counts in self._phonetic.get_counts(context.phonetic_hashes, indices, first_words):
            yield np.log1p((counts - is_counted).clip(0), dtype=np.float32)

    def _compute_coverage(self, context: _Context, order: int) -> Floats:
        """Return, for each input, the ratio of its n-grams that occur in the domain."""
        ngrams, starts, lengths = hash_sliding_ngrams(context.corrected_hashes, order), context.starts, context.lengths
        is_counted = np.repeat(context.is_in_corpus, lengths + 2 * PADDING)[: len(ngrams)]
        totals = np.concatenate([[0], (self._count_leave_one_out(ngrams, is_counted) > 0).cumsum()])
        return np.asarray((totals[starts + lengths] - totals[starts]) / lengths.clip(1), np.float32)

    def _count_leave_one_out(self, ngrams: Hashes, is_counted: Booleans) -> Floats:
        log_counts = self._ngrams.counts.get_log_counts(ngrams)
        return np.where(is_counted, np.log(np.rint(np.expm1(log_counts)).clip(1)), log_counts)


def _hash_span(hashes: Hashes, indices: Integers, span: Sequence[int], center: Hashes | None = None) -> Hashes:
    return hash_ngrams(*(hashes[indices + offset] if offset or center is None else center for offset in span))


@lru_cache(maxsize=1 << 18)
def _compare_tokens(language: Language, source: str, target: str) -> tuple[int, float]:
    """Return the level of similarity, and the Jaccard index of the two tokens' features."""
    if target in ACTIONS or not language.is_word(target):
        return _UNRELATED, 0.0
    left, right = set(language.extract_features(source)), set(language.extract_features(target))
    similarity = _SIMILARITIES.get(language.classify_edit(source, target, ""), _CONFUSABLE)
    return similarity, len(left & right) / len(left | right)
