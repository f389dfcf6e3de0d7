"""Chinese word segmentation with a unigram model."""

import math
from functools import cache

from tonespell.languages.chinese.script import to_simplified
from tonespell.languages.ngrams import hash_sliding_ngrams, hash_tokens, load_ngram_counts
from tonespell.languages.tables import load_table

_MAX_WORD_LENGTH = 4
_MIN_ATTESTED_LOG_COUNT = 2.5
#: The number of characters on each side of a word that affect its segmentation.
CONTEXT_LENGTH = 8
#: Pseudocounts for a single-character word, and for a word from the user's dictionary.
_SINGLE_CHARACTER_COUNT, _MIN_USER_WORD_COUNT = 3_000, 1_000


@cache
def _load_word_counts() -> tuple[dict[str, int], float]:
    counts = {word: count for word, _, count in load_table("chinese", "words")}
    return counts, math.log(sum(counts.values()))


def get_word_count(word: str) -> int:
    return _load_word_counts()[0].get(word, 0)


def _run_viterbi(text: str) -> list[tuple[float, int]]:
    """Return, for each prefix of `text`, its best segmentation's log probability and the start of its last word."""
    counts, log_total = _load_word_counts()
    states = [(0.0, 0)]
    for end in range(1, len(text) + 1):
        candidates = [(states[-1][0] + math.log(_SINGLE_CHARACTER_COUNT) - log_total, end - 1)]
        for start in range(max(0, end - _MAX_WORD_LENGTH), end - 1):
            if count := counts.get(text[start:end]):
                candidates.append((states[start][0] + math.log(count) - log_total, start))
        states.append(max(candidates))
    return states


def _score_segmentation(text: str) -> float:
    return _run_viterbi(text)[-1][0]


def segment_words(text: str) -> set[int]:
    """Return the offsets of the word boundaries in the Simplified `text`, including both ends."""
    states, offsets = _run_viterbi(text), [len(text)]
    while offsets[-1]:
        offsets.append(states[offsets[-1]][1])
    return set(offsets)


def are_word_boundaries(text: str, *offsets: int) -> bool:
    """Whether the best segmentation of the Simplified `text` has a boundary at each of the ascending `offsets`."""
    start = max(0, offsets[0] - CONTEXT_LENGTH)
    return segment_words(text[start : offsets[-1] + CONTEXT_LENGTH]) >= {offset - start for offset in offsets}


def creates_non_word(before: str, source: str, target: str, after: str) -> bool:
    """Whether `target` turns the word that contains `source` into a string that the training text lacks: 简壮 for 健壮.

    All arguments are Simplified, and `source` and `target` are single characters.
    """
    offset = len(before)
    boundaries = segment_words(before + source + after)
    start, end = max(item for item in boundaries if item <= offset), min(item for item in boundaries if item > offset)
    if end - start == 1:
        return False
    edited = before + target + after
    if {offset, offset + 1} - segment_words(edited):  # The target forms a word, perhaps with another neighbour.
        return False
    bigrams = hash_sliding_ngrams(hash_tokens(edited[max(start, offset - 1) : min(end, offset + 2)]), 2)
    return bool(load_ngram_counts("zh").get_log_counts(bigrams).min() < _MIN_ATTESTED_LOG_COUNT)


def is_segmented_as_word(text: str, start: int, end: int) -> bool:
    """Whether a best segmentation of `text` has boundaries at `start` and `end`. False for 北大 in 东北大学."""
    offset = max(0, start - CONTEXT_LENGTH)
    text, start, end = to_simplified(text[offset : end + CONTEXT_LENGTH]), start - offset, end - offset
    _, log_total = _load_word_counts()
    word_score = max(math.log(_MIN_USER_WORD_COUNT) - log_total, _score_segmentation(text[start:end]))
    score = _score_segmentation(text[:start]) + word_score + _score_segmentation(text[end:])
    return score >= _score_segmentation(text) - 1e-9
