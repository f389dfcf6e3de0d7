"""Rescore a model's edits by the whole text, of which the model reads one sentence at a time.

- A bigram that recurs more often than chance is one of the text's terms. That is evidence against an edit that
  changes it, and for an edit that produces it.
- Confidence is calibrated on text with about one error in 100 tokens. A text with fewer has a lower prior.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from tonespell.edits import Edit
from tonespell.inference.priors import scale_odds
from tonespell.languages.base import Language
from tonespell.languages.ngrams import hash_ngrams, hash_tokens, load_ngram_counts
from tonespell.text.segmentation import Tokens

type Bigram = tuple[str, str]
type _Counts = dict[Bigram, float]

#: The bounds of the factor on an edit's odds, so that no text hides a certain error or promotes an improbable one.
_MIN_FACTOR, _MAX_FACTOR = 1 / 12, 3
#: The kinds that depend on the writer's habit or input method, and so recur as errors.
_HABITUAL_KINDS = frozenset({"particle", "restoration", "keystrokes", "abbreviation", "spacing", "term"})
#: The approximate token count of the text behind the n-gram counts.
_CORPUS_TOKEN_COUNT = 1e8
#: Of the recurrence of the source's bigrams and of the target's. A logistic regression on generated errors gives 1.9
#: and 0.9, which is too high, since a real error often recurs and a generated one does not.
_SOURCE_WEIGHT, _TARGET_WEIGHT = 1.3, 0.8
#: A text's error rate is smoothed with this many tokens at the calibration's rate.
_SMOOTHING_TOKEN_COUNT = 1_000
_CALIBRATION_ERROR_RATES = {"zh": 0.008, "vi": 0.004}
_MIN_PRIOR_FACTOR = 1 / 4
#: Only edits from this confidence affect others, so that no confidence depends on the threshold.
_MIN_COUNTED_CONFIDENCE = 0.3
#: An occurrence whose edit has this confidence counts neither for its bigrams nor against them.
_NEUTRAL_CONFIDENCE = 0.8


class _Candidate(NamedTuple):
    edit: Edit
    source_bigrams: set[Bigram]
    target_bigrams: set[Bigram]
    #: Whether an identical sentence precedes the edit's own. Such a copy is no further evidence.
    is_copy: bool


def compute_min_confidence(threshold: float) -> float:
    """Return the confidence below which an edit can neither reach `threshold` by rescoring nor affect another."""
    return min(scale_odds(max(0, threshold - 0.001), 1 / _MAX_FACTOR), _MIN_COUNTED_CONFIDENCE)


class DocumentRescorer:
    """Collects the sentences of one text in one language, with their edits."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._sentences: set[tuple[str, ...]] = set()
        self._candidates: list[_Candidate] = []

    def add_sentence(self, tokens: Tokens, edits: Sequence[Edit], offset: int) -> None:
        """`offset` is that of the sentence in the text."""
        sentence = tuple(tokens.normalized)
        is_copy = sentence in self._sentences
        self._sentences.add(sentence)
        for edit in edits:
            first = bisect_right(tokens, edit.start - offset, key=attrgetter("end"))
            last = bisect_left(tokens, edit.end - offset, key=attrgetter("start"))
            left, right = sentence[max(0, first - 1) : first], sentence[last : last + 1]
            source = _list_bigrams(*left, *sentence[first:last], *right)
            target = _list_bigrams(*left, *self._language.tokenize(edit.replacement).normalized, *right)
            self._candidates.append(_Candidate(edit, source - target, target - source, is_copy))

    def rescore_edits(self, threshold: float) -> Iterator[Edit]:
        """Yield the edits whose new confidence is at least `threshold`."""
        habitual_edits = (edit for edit, *_ in self._candidates if edit.kind in _HABITUAL_KINDS)
        yield from (edit for edit in habitual_edits if edit.confidence >= threshold)
        if not (candidates := [item for item in self._candidates if item.edit.kind not in _HABITUAL_KINDS]):
            return
        token_count = sum(map(len, self._sentences))
        counts, expected_counts = self._count_bigrams(candidates, token_count)
        prior_factor = self._estimate_prior_factor(token_count)

        def compute_recurrence(bigrams: set[Bigram], own_count: float) -> float:
            """The highest log ratio of a bigram's other occurrences to those expected by chance, at least 0."""
            ratios = ((counts[item] - own_count + 1) / (expected_counts[item] + 1) for item in bigrams)
            return math.log(max([1, *ratios]))

        for edit, source_bigrams, target_bigrams, _ in candidates:
            source = compute_recurrence(source_bigrams, 1 - _compute_discount(edit))
            target = compute_recurrence(target_bigrams, 0)
            factor = prior_factor * math.exp(_TARGET_WEIGHT * target - _SOURCE_WEIGHT * source)
            confidence = round(scale_odds(edit.confidence, min(max(factor, _MIN_FACTOR), _MAX_FACTOR)), 3)
            if confidence >= threshold:
                yield replace(edit, confidence=confidence)

    def _count_bigrams(self, candidates: list[_Candidate], token_count: int) -> tuple[_Counts, _Counts]:
        """Return the discounted counts of the candidates' bigrams, and their expected counts in so many tokens."""
        counts = {bigram: 0.0 for _, source, target, _ in candidates for bigram in source | target}
        for bigram in filter(counts.__contains__, chain.from_iterable(map(pairwise, self._sentences))):
            counts[bigram] += 1
        for edit, source_bigrams, _, is_copy in candidates:
            for bigram in () if is_copy else source_bigrams:
                counts[bigram] -= _compute_discount(edit)
        hashes = hash_ngrams(*hash_tokens(chain.from_iterable(counts)).reshape(-1, 2).T)
        frequencies = np.expm1(load_ngram_counts(self._language.code).get_log_counts(hashes)) / _CORPUS_TOKEN_COUNT
        return counts, dict(zip(counts, (token_count * frequencies).tolist(), strict=True))

    def _estimate_prior_factor(self, token_count: int) -> float:
        """Return the text's error rate relative to the calibration's."""
        edits = (edit for edit, *_, is_copy in self._candidates if not is_copy and edit.kind != "particle")
        error_count = sum(edit.confidence for edit in edits if edit.confidence >= _MIN_COUNTED_CONFIDENCE)
        relative_count = error_count / _CALIBRATION_ERROR_RATES[self._language.code]
        factor = (relative_count + _SMOOTHING_TOKEN_COUNT) / (token_count + _SMOOTHING_TOKEN_COUNT)
        return min(max(factor, _MIN_PRIOR_FACTOR), 1)


def _compute_discount(edit: Edit) -> float:
    """How much less than 1 the occurrence that `edit` changes counts. A repeated error thus vouches for nothing."""
    return edit.confidence / _NEUTRAL_CONFIDENCE if edit.confidence >= _MIN_COUNTED_CONFIDENCE else 0


def _list_bigrams(*tokens: str) -> set[Bigram]:
    return {bigram for bigram in pairwise(tokens) if all(map(str.isalpha, bigram))}
