"""Learn n-gram counts, substitutions and terms from a user's dataset."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from ahocorasick_rs import AhoCorasick

from tonespell.adaptation.dataset import AdaptationDataset
from tonespell.inference.adapted_model import AdaptedModel, DomainStatistics
from tonespell.inference.model import WINDOW_SIZE, Corrector
from tonespell.inference.reranking.domain_ngrams import EncodedCorpus
from tonespell.inference.reranking.substitutions import find_substitutions
from tonespell.inference.vocabulary import TokenSequence, build_sequence
from tonespell.languages.base import Language
from tonespell.languages.ngrams import hash_ngrams, hash_sliding_ngrams, hash_tokens, load_ngram_counts
from tonespell.text.segmentation import split_sentences

#: These bound the running time. Each term costs the inference of one sentence.
_MAX_TERMS, _MAX_SEARCHED_TOKENS, _MAX_SEARCHED_SENTENCES = 300, 3_000_000, 100_000
_MIN_TERM_COUNT, _MAX_TERM_TOKENS = 4, 8
#: An n-gram with this log count in general text is not specific to the domain.
_MIN_GENERAL_LOG_COUNT = np.log(5)
#: An n-gram that has one neighbour in a higher ratio of its occurrences is only a part of a term.
_MAX_NEIGHBOUR_RATIO = 0.6
_MAX_TERM_ERROR_PROBABILITY = 0.2


def learn_statistics(base: Corrector, dataset: AdaptationDataset) -> DomainStatistics:
    language = base.vocabulary.language

    def tokenize(text: str) -> list[str]:
        return language.tokenize(text).normalized

    targets = (sentence for pair in dataset.pairs for _, sentence in split_sentences(pair.target))
    corpus = EncodedCorpus(map(tokenize, dataset.sentences), map(tokenize, targets))
    observed = Counter(item for pair in dataset.pairs for item in find_substitutions(language, *map(tokenize, pair)))
    statistics = DomainStatistics(corpus.count_ngrams(), observed, [])

    # A habitual error recurs too, so keep only the terms that the adapted model would not correct.
    terms = [term for _, term in sorted(_extract_terms(language, corpus), reverse=True)[:_MAX_TERMS]]
    occurrences = _find_occurrences(language, terms, dataset)
    predictions = AdaptedModel(base, statistics).predict(sequence for sequence, _ in occurrences.values())
    errors = {
        sequence: {item.position for item in items if item.candidates[0][1] > _MAX_TERM_ERROR_PROBABILITY}
        for sequence, items in predictions.items()
    }
    terms = [term for term, (sequence, span) in occurrences.items() if errors[sequence].isdisjoint(span)]
    return replace(statistics, terms=terms)


def _extract_terms(language: Language, corpus: EncodedCorpus) -> Iterator[tuple[int, str]]:
    """Yield the count and text of each n-gram that is frequent in `corpus`, and rare in general text."""
    token_ids = corpus.token_ids[:_MAX_SEARCHED_TOKENS]
    hashes, general_counts = hash_tokens(corpus.tokens)[token_ids], load_ngram_counts(language.code)
    is_word = np.array([token.isalpha() and language.contains_script(token) for token in corpus.tokens])[token_ids]
    for length in range(language.min_term_length, _MAX_TERM_TOKENS + 1):
        ngrams = hash_sliding_ngrams(hashes, length)
        _, offsets, ngram_ids, counts = np.unique(ngrams, return_index=True, return_inverse=True, return_counts=True)
        is_all_words = np.convolve(is_word, np.ones(length), "valid") == length
        starts = np.flatnonzero(is_all_words & (counts[ngram_ids] >= _MIN_TERM_COUNT))
        is_term = np.zeros(len(counts), bool)
        is_term[ngram_ids[starts]] = True
        for neighbours in (starts - 1, starts + length):
            extensions = hash_ngrams(ngram_ids[starts].astype(np.uint64), hashes[neighbours])
            _, rows, joint_counts = np.unique(extensions, return_index=True, return_counts=True)
            ids = ngram_ids[starts[rows]]
            is_term[ids[is_word[neighbours[rows]] & (joint_counts > _MAX_NEIGHBOUR_RATIO * counts[ids])]] = False
        for start, count in zip(offsets[is_term], counts[is_term].tolist(), strict=True):
            span, order = slice(start, start + length), min(length, language.min_distinctive_ngram_length)
            log_counts = general_counts.get_log_counts(hash_sliding_ngrams(hashes[span], order))
            if (log_counts < _MIN_GENERAL_LOG_COUNT).mean() > 0.5:
                yield count, language.separator.join(corpus.tokens[token_id] for token_id in token_ids[span])


def _find_occurrences(
    language: Language, terms: list[str], dataset: AdaptationDataset
) -> dict[str, tuple[TokenSequence, range]]:
    """Map each term to the first sequence that contains it, and its positions there."""
    matcher = AhoCorasick([f" {' '.join(language.tokenize(term).normalized)} " for term in terms])
    occurrences: dict[int, tuple[TokenSequence, range]] = {}
    for line in [*(pair.target for pair in dataset.pairs), *dataset.sentences][:_MAX_SEARCHED_SENTENCES]:
        if len(occurrences) == len(terms):
            break
        tokens = language.tokenize(line)[:WINDOW_SIZE]
        text = f" {' '.join(tokens.normalized)} "
        for index, start, end in matcher.find_matches_as_indexes(text, overlapping=True):
            if index not in occurrences:
                span = range(text.count(" ", 0, start), text.count(" ", 0, end - 1))
                occurrences[index] = build_sequence(tokens, "typing"), span
    return {terms[index]: occurrences[index] for index in sorted(occurrences)}
