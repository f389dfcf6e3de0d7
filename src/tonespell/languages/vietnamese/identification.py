"""Distinguish Vietnamese, with or without diacritics, from other languages in Latin script."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tonespell.languages.vietnamese import syllable
from tonespell.languages.vietnamese.keyboard import from_keystrokes
from tonespell.languages.vietnamese.syllable import normalize_nfd, normalize_token, strip_diacritics
from tonespell.languages.vietnamese.variants import load_abbreviations

#: Letters that almost no other language has.
DISTINCTIVE_LETTER = re.compile("[ăđơư\u1ea0-\u1ef9]")
MAX_WORD_LENGTH = 16
_NOT_IN_PINYIN = re.compile("[đ\u0302\u0303\u0306\u0309\u031b\u0323]")
_PINYIN = re.compile(
    "(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw]?)(?:[iu]?a(?:ng?|[io])?|e(?:ng?|[ir])?|i(?:ng?|[eu]|ong)?|o(?:ng|u)?|u[eino]?)"
)
#: Common English and Romance words that are also Vietnamese syllables, with or without diacritics.
_AMBIGUOUS_WORDS = frozenset(
    "a am an at be bit but buy by can cat cut day de do e en get go got he him hit hot i in it la lay le let long lot "
    "man may me men met my no not o on pay put que ran run sat say se set sit so son sun ten than that the them then "
    "thin to top try un up y dé há já mão mí não né pão pé qué são sí só thé tú vão".split()
)
_MIN_SCORE, _MIN_SCORE_IF_EXPECTED = 1.5, 0.75
_MIN_IDENTIFIABLE_WORDS = 3


@lru_cache(maxsize=1 << 16)
def _score_word(word: str) -> float:
    """Return how strongly `word` indicates a Vietnamese sentence, from -1 to 2."""
    token, syllables = normalize_token(word), syllable.load_syllable_counts()
    if DISTINCTIVE_LETTER.search(token):
        return 2 if token in syllables else 1
    if token in _AMBIGUOUS_WORDS:
        return 0
    if token in syllables and token != strip_diacritics(token):
        return 1
    if strip_diacritics(token) in syllable.group_by_base_letters() or token in load_abbreviations():
        return 0.5
    if len(token) <= MAX_WORD_LENGTH and len(from_keystrokes(token) or "") > 3:
        return 0.5
    # A capitalized foreign word can be a name, which says little about its sentence.
    return -1 if word[0].islower() else -0.25


def is_pinyin(word: str) -> bool:
    token = normalize_token(word)
    return bool(_PINYIN.fullmatch(strip_diacritics(token))) and not _NOT_IN_PINYIN.search(normalize_nfd(token))


def is_vietnamese(words: Sequence[str], *, expected: bool = False) -> bool:
    is_short = len(words) < _MIN_IDENTIFIABLE_WORDS
    if expected and (is_short or any(map(DISTINCTIVE_LETTER.search, map(normalize_token, words)))):
        return bool(words)
    min_score = _MIN_SCORE_IF_EXPECTED if expected else _MIN_SCORE
    return sum(map(_score_word, words)) >= min_score and not all(map(is_pinyin, words))
