"""Correct occurrences of the user's terms that have one wrong token."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tonespell.edits import Edit, exclude_spans
from tonespell.inference.decoding import Decoder
from tonespell.languages.base import Language
from tonespell.languages.ngrams import hash_ngrams, hash_tokens, hash_trigrams, load_ngram_counts
from tonespell.text.segmentation import Tokens, Window

_MAX_TERM_TOKENS = 10
#: N-grams that are this frequent in the training text are assumed to be correct.
_MIN_BIGRAM_LOG_COUNT, _MIN_TRIGRAM_LOG_COUNT = np.log(30), np.log(4)
_CONFIDENCE = 0.95

#: The token count of a term, whether the half is its second one, and the text of that half.
type _IndexKey = tuple[int, bool, str]


def _get_index_key(tokens: Sequence[str], error_index: int) -> _IndexKey:
    """Return the key for the half of `tokens` that does not contain `error_index`."""
    middle = len(tokens) // 2
    return len(tokens), error_index < middle, " ".join(tokens[middle:] if error_index < middle else tokens[:middle])


class FuzzyTermMatcher:
    def __init__(self, language: Language, terms: Sequence[str]) -> None:
        self._language, self._terms = language, terms

    @cached_property
    def _terms_by_half(self) -> dict[_IndexKey, list[Sequence[str]]]:
        """Each term is indexed by both halves, because one wrong token leaves one of them intact."""
        index = defaultdict(list)
        for tokens in map(self._language.tokenize_term, self._terms):
            if self._language.min_distinctive_ngram_length <= len(tokens) <= _MAX_TERM_TOKENS:
                index[_get_index_key(tokens, 0)].append(tokens)
                index[_get_index_key(tokens, len(tokens) - 1)].append(tokens)
        return index

    @cached_property
    def _term_lengths(self) -> list[int]:
        return sorted({length for length, _, _ in self._terms_by_half}, reverse=True)

    def apply_to_edits(self, edits: list[Edit], decoder: Decoder, window: Window, offset: int) -> list[Edit]:
        """Add an edit for each fuzzy match in `window`, and drop the model's `edits` inside the matched term."""
        sentence, tokens = decoder.sentence, decoder.tokens[window.start : window.end]
        term_edits, term_spans = [], []
        for index, target, term_start, term_end in self._find_matches(sentence, tokens):
            start, end, _ = tokens[index]
            term_spans.append((offset + tokens[term_start].start, offset + tokens[term_end - 1].end))
            if window.core_start <= window.start + index < window.core_end:
                target = decoder.style.render_replacement(target, sentence, start, end)
                term_edits.append(Edit(offset + start, offset + end, sentence[start:end], target, _CONFIDENCE, "term"))
        return term_edits + exclude_spans(term_spans, edits)

    def _find_matches(self, sentence: str, tokens: Tokens) -> Iterator[tuple[int, str, int, int]]:
        """Yield the index of each wrong token, its target, and the token range of the term."""
        if len(tokens) < self._language.min_distinctive_ngram_length or not self._terms_by_half:
            return
        normalized, counts = tokens.normalized, load_ngram_counts(self._language.code)
        hashes = hash_tokens(normalized)
        common_bigrams = (counts.get_log_counts(hash_ngrams(hashes[:-1], hashes[1:])) >= _MIN_BIGRAM_LOG_COUNT).tolist()
        common_trigrams = (counts.get_log_counts(hash_trigrams(hashes)) >= _MIN_TRIGRAM_LOG_COUNT).tolist()
        indices = {start + step for start, is_common in enumerate(common_bigrams) if not is_common for step in (0, 1)}
        for index in sorted(index for index in indices if self._language.is_editable(sentence, tokens[index])):
            for start, end in self._list_enclosing_ranges(index, len(normalized)):
                if (
                    (target := self._find_target(normalized[start:end], index - start))
                    and not all(common_bigrams[max(start, index - 1) : min(index + 1, end - 1)])
                    and not any(common_trigrams[max(start, index - 2) : min(index + 1, end - 2)])
                ):
                    yield index, target, start, end
                    break

    def _list_enclosing_ranges(self, index: int, token_count: int) -> Iterator[tuple[int, int]]:
        """Yield each token range that contains `index` and has the length of a term, longest first."""
        for length in self._term_lengths:
            for start in range(max(0, index - length + 1), min(index, token_count - length) + 1):
                yield start, start + length

    def _find_target(self, tokens: list[str], index: int) -> str | None:
        """Return a token that is confusable with `tokens[index]` and completes a term, unless `tokens` is a term."""
        terms = self._terms_by_half.get(_get_index_key(tokens, index), ())
        targets = [term[index] for term in terms if all(term[i] == tokens[i] for i in range(len(term)) if i != index)]
        for target in () if tokens[index] in targets else targets:
            if self._language.classify_edit(tokens[index], target, "") not in (None, "wrong"):
                return target
        return None
