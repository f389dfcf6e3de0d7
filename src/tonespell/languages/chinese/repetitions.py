"""Doubled Chinese words that can be no reduplication: nouns (线程线程) and function words (的的, 关于关于, 否则则)."""

import re
from collections.abc import Iterator
from functools import cache

from tonespell.languages.base import Misspelling
from tonespell.languages.chinese.words import are_word_boundaries
from tonespell.languages.ngrams import hash_tokens, hash_trigrams, load_ngram_counts
from tonespell.languages.tables import load_table
from tonespell.text.segmentation import HAN

_FUNCTION_CHARACTERS = "的是在对和与且则如其能都也就把被给将或而从向以但"
_REPETITION = re.compile(rf"([{HAN}]{{2,4}}|[{_FUNCTION_CHARACTERS}])\1(?!\1)")
#: Many nouns are also verbs, which reduplicate (活动活动). The training text has those doubled more often than this.
_MAX_NOUN_LOG_COUNT = 1.2


@cache
def _load_words(name: str) -> frozenset[str]:
    return frozenset(load_table("chinese", "misspellings")[name])


def find_repetitions(sentence: str, text: str) -> Iterator[Misspelling]:
    """`text` is `sentence` in Simplified. An edit spans both copies, so that it excludes a model's edit of either."""
    for match in _REPETITION.finditer(text):
        word, start, middle, end = match[1], match.start(), match.end(1), match.end()
        if text.endswith(word, 0, start):  # Three or more copies are deliberate.
            continue
        function_words = _load_words("function_words")
        if len(word) > 1 and word not in function_words and not _is_never_doubled_noun(word):
            continue
        # The first copy may end a longer word. 是 and 以 can follow any of them: 但是是, 可以以.
        if len(word) == 1 and word not in "是以" and text[max(0, start - 1) : middle] in function_words:
            start -= 1
        if are_word_boundaries(text, start, middle, end):
            yield Misspelling(*match.span(), sentence[match.start() : middle], "extra")


def _is_never_doubled_noun(word: str) -> bool:
    if word not in _load_words("nouns"):
        return False
    junction = hash_trigrams(hash_tokens(word[-2:] + word[0]))
    return load_ngram_counts("zh").get_log_counts(junction).item() <= _MAX_NOUN_LOG_COUNT
