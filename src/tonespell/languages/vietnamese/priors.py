"""Factors on the odds of a Vietnamese candidate, from evidence that the models do not learn from generated errors.

The values were chosen on the dev sets, starting from the coefficients of a logistic regression.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from tonespell.languages.vietnamese.keyboard import from_keystrokes, to_keystrokes
from tonespell.languages.vietnamese.lexicon import COMPOUND_STRENGTH, compute_support, get_pair_strength, is_english
from tonespell.languages.vietnamese.misspellings import is_correct_half
from tonespell.languages.vietnamese.non_words import is_loanword, is_non_word
from tonespell.languages.vietnamese.substitutions import classify_substitution
from tonespell.languages.vietnamese.syllable import (
    group_by_base_letters,
    is_rare_syllable,
    is_title_case,
    load_syllable_counts,
    normalize_nfd,
    normalize_token,
    split_tone,
    strip_diacritics,
)
from tonespell.text.segmentation import LATIN, Tokens

MARKED_LETTER = re.compile(f"(?![A-Za-z])[{LATIN}]")
#: For each unit of strength by which the target fits its neighbors better than the source does.
_SUPPORT_FACTOR = 1.4
#: For a non-word; for a rare syllable where the target fits better; and at most, for turning one compound into another.
_NON_WORD_FACTOR, _RARE_SYLLABLE_FACTOR, _OTHER_COMPOUND_FACTOR = 8, 2, 1 / 2
#: For two wrong marks in a valid syllable, and for an error in what may be a name or a foreign word.
_UNLIKELY_FACTOR = 1 / 3
#: For a wrong letter and another error in a valid syllable, which is more often a word that the models lack.
_DISTANT_SYLLABLE_FACTOR = 1 / 12
#: For reading an English word as Telex keys, changing a quoted symbol, or shortening one of two adjacent compounds.
_PROTECTED_FACTOR = 1 / 30
#: For respelling a foreign word. The models are nearly certain that an unseen word is an error.
_FOREIGN_FACTOR = 1 / 1000
#: A fragment has too little context to rule out a valid syllable. At this length, the odds fall by a factor of e.
_FRAGMENT_TOKENS = 5
_RESTORATION_CONTEXT_TOKENS = 3
_QUOTES = frozenset("\"'“”‘’«»")


def compute_prior_factor(tokens: Tokens, index: int, target: str) -> float:
    """`target` is empty for the deletion of a repeated syllable, and has a space for a split or an abbreviation."""
    words, source = tokens.normalized, tokens.normalized[index]
    if not target:
        return _PROTECTED_FACTOR if _joins_compounds(words, index) else 1
    if is_non_word(tokens, index):
        if _drops_syllable(source, target):
            return 0
        factor = _NON_WORD_FACTOR if " " in target or _is_single_error(source, target) else 1.0
    elif " " in target:
        is_split = target.replace(" ", "") == source and not get_pair_strength(*target.split(" ", 1))
        return _UNLIKELY_FACTOR if is_split and is_loanword(source) else 1
    elif source == strip_diacritics(target) and _lacks_diacritics(words, index):
        return 1
    elif is_correct_half(words, index) or _drops_label(tokens.surface_forms[index], target):
        return 0
    elif _is_quoted_symbol(words, index):
        return _PROTECTED_FACTOR
    else:
        factor = _compute_spelling_factor(source, target)
        if source in load_syllable_counts():
            factor *= math.exp(-((_FRAGMENT_TOKENS / len(words)) ** 2))
        if index and words[index - 1].isalpha() and _is_name(tokens.surface_forms, index):
            factor *= _UNLIKELY_FACTOR
    return factor * _compute_support_factor(words, index, target)


def _compute_support_factor(words: Sequence[str], index: int, target: str) -> float:
    source_support = compute_support(words, index, index + 1, words[index])
    target_support = compute_support(words, index, index + 1, target)
    factor = math.pow(_SUPPORT_FACTOR, target_support - source_support)
    if source_support >= COMPOUND_STRENGTH:  # An edit never turns a compound into a non-word.
        return min(factor, _OTHER_COMPOUND_FACTOR) if target_support >= COMPOUND_STRENGTH else 0
    return factor * _RARE_SYLLABLE_FACTOR if factor > 1 and is_rare_syllable(words[index]) else factor


def _is_name(surface_forms: Sequence[str], index: int) -> bool:
    """Whether a token after a word is capitalized, or is a placeholder in capitals within lowercase text."""
    form = surface_forms[index]
    return is_title_case(form) or (form.isupper() and surface_forms[index - 1].islower())


def _drops_syllable(source: str, target: str) -> bool:
    """Whether `target` is one of two different syllables that lack a space between them: chia for đãchia."""
    remainders = {source.removeprefix(target), source.removesuffix(target)} - {source, target}
    return any(len(item) > 1 and MARKED_LETTER.search(item) and item in load_syllable_counts() for item in remainders)


def _drops_label(surface_form: str, target: str) -> bool:
    """Whether `target` loses the number or the capital that follows a syllable: tệp1, mụcB."""
    has_final_capital = surface_form[0].islower() and surface_form[-1].isupper()
    stem = surface_form[:-1] if has_final_capital else surface_form.rstrip("0123456789")
    if stem == surface_form or (syllable := normalize_token(stem)) not in load_syllable_counts():
        return False
    # After a syllable that still lacks its tone mark, it can be a VNI or a Telex key.
    return syllable == target or bool(split_tone(syllable)[1])


def _is_quoted_symbol(words: Sequence[str], index: int) -> bool:
    """Whether the token is a command, an option or a unit that the text mentions alone between quotes: “ns”."""
    is_quoted = 0 < index < len(words) - 1 and {words[index - 1], words[index + 1]} <= _QUOTES
    return is_quoted and words[index].isascii() and words[index] not in load_syllable_counts()


def _lacks_diacritics(words: Sequence[str], index: int) -> bool:
    context = words[max(0, index - _RESTORATION_CONTEXT_TOKENS) : index + _RESTORATION_CONTEXT_TOKENS + 1]
    return not any(map(MARKED_LETTER.search, context))


def _joins_compounds(words: Sequence[str], index: int) -> bool:
    """Whether the syllable at `index` ends one compound and its copy starts another: dạy học học kỳ."""
    first = index - 1 if index and words[index - 1] == words[index] else index
    if first == 0 or first + 2 >= len(words) or words[first] != words[first + 1]:
        return False
    strengths = get_pair_strength(words[first - 1], words[first]), get_pair_strength(words[first], words[first + 2])
    return min(strengths) >= COMPOUND_STRENGTH


@lru_cache(maxsize=1 << 14)
def _compute_spelling_factor(source: str, target: str) -> float:
    kind = classify_substitution(source, target)
    if kind == "abbreviation":
        return 1
    if is_english(source):
        return _FOREIGN_FACTOR if kind == "typo" else _PROTECTED_FACTOR
    is_single_error = _is_single_error(source, target)
    if kind == "typo" and source.isascii() and source not in group_by_base_letters():
        if is_single_error and len(source) > 3 and sorted(source) == sorted(target):  # A transposition.
            return _NON_WORD_FACTOR
        return _UNLIKELY_FACTOR if is_single_error else _FOREIGN_FACTOR
    if is_single_error or source not in load_syllable_counts():
        return 1
    return {"diacritics": _UNLIKELY_FACTOR, "typo": _DISTANT_SYLLABLE_FACTOR}.get(kind or "", 1)


@lru_cache(maxsize=1 << 14)
def _is_single_error(source: str, target: str) -> bool:
    """Whether one wrong letter, mark or Telex key explains `source`."""
    is_near = any(OSA.distance(convert(source), convert(target)) <= 1 for convert in (normalize_nfd, to_keystrokes))
    return is_near or from_keystrokes(source) == target
