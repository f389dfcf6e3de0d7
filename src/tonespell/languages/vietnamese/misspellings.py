"""Vietnamese misspellings that need no model: known wrong compounds, look-alike letters and non-words."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import compress, count, pairwise, product

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tonespell.languages.base import Misspelling, WritingStyle
from tonespell.languages.tables import load_table
from tonespell.languages.vietnamese.keyboard import from_keystrokes
from tonespell.languages.vietnamese.lexicon import COMPOUND_STRENGTH, compute_support, get_log_count, get_pair_strength
from tonespell.languages.vietnamese.non_words import is_impossible, is_non_word, split_joined_word
from tonespell.languages.vietnamese.substitutions import classify_substitution
from tonespell.languages.vietnamese.syllable import (
    is_rare_syllable,
    is_title_case,
    load_syllable_counts,
    load_tone_last_spellings,
    normalize_token,
    split_tone,
)
from tonespell.languages.vietnamese.variants import list_regional_variants
from tonespell.text.segmentation import Tokens

_ETH_TO_D = {"ð": "đ", "Ð": "Đ"}
#: In so short a text, such as a label, a model has too little context to choose between homophones.
_MAX_FRAGMENT_TOKENS = 5
_MAX_CANDIDATES = 5
#: The cost of one wrong letter or mark, in units of a candidate's log count.
_DISTANCE_PENALTY = 5


@cache
def _load_compounds() -> dict[tuple[str, ...], list[list[str]]]:
    """Map a wrong pair of syllables to the right pair, and to the neighbors on each side that form a word with it."""
    return {tuple(source.split()): entry for source, entry in load_table("vietnamese", "misspellings").items()}


def find_misspellings(sentence: str, tokens: Tokens, style: WritingStyle) -> Iterator[Misspelling]:
    if any(map(sentence.__contains__, _ETH_TO_D)):
        yield from _find_lookalikes(sentence, tokens)
    if len(tokens) <= _MAX_FRAGMENT_TOKENS or not _load_compounds().keys().isdisjoint(pairwise(tokens.normalized)):
        yield from _find_wrong_compounds(sentence, tokens, style)
    yield from _find_non_words(sentence, tokens, style)


def is_correct_half(words: Sequence[str], index: int) -> bool:
    """Whether the token at `index` is in a wrong compound whose other syllable is the one to correct."""
    left, right = _get_right_compound(words, index - 1), _get_right_compound(words, index)
    return bool((left and left[1] == words[index]) or (right and right[0] == words[index]))


def _find_lookalikes(sentence: str, tokens: Tokens) -> Iterator[Misspelling]:
    """Find the syllables that start with the Icelandic eth, which looks like đ."""
    for start, end, token in tokens:
        if sentence[start] in _ETH_TO_D and token in load_syllable_counts():
            yield Misspelling(start, end, _ETH_TO_D[sentence[start]] + sentence[start + 1 : end], "variant")


def _get_right_compound(words: Sequence[str], index: int) -> Sequence[str] | None:
    """Return the correction of the pair of tokens that starts at `index`, if it is a wrong compound."""
    if not 0 <= index < len(words) - 1:
        return None
    if not (entry := _load_compounds().get((words[index], words[index + 1]))):
        homophone = _find_homophone(words[index], words[index + 1]) if len(words) <= _MAX_FRAGMENT_TOKENS else None
        return homophone if homophone and not _has_support(words, index) else None
    target, left_neighbors, right_neighbors = entry
    left, right = words[index - 1] if index else "", words[index + 2] if index + 2 < len(words) else ""
    # In "hồ sơ xuất khẩu", "sơ xuất" is the end of one word and the start of another.
    return None if left in left_neighbors or right in right_neighbors else target


@lru_cache(maxsize=1 << 14)
def _find_homophone(first: str, second: str) -> tuple[str, str] | None:
    """Return the compound that sounds like a pair of syllables which the training text lacks."""
    if get_pair_strength(first, second) or not load_syllable_counts().keys() >= {first, second}:
        return None
    pairs = [*product(list_regional_variants(first), [second]), *product([first], list_regional_variants(second))]
    best = max(pairs, key=lambda pair: get_pair_strength(*pair), default=(first, second))
    return best if get_pair_strength(*best) >= COMPOUND_STRENGTH and not get_log_count(first, second) else None


def _has_support(words: Sequence[str], first: int) -> bool:
    """Whether either token of the pair that starts at `first` forms a compound or a collocation as it is."""
    return any(compute_support(words, index, index + 1, words[index]) for index in (first, first + 1))


def _find_wrong_compounds(sentence: str, tokens: Tokens, style: WritingStyle) -> Iterator[Misspelling]:
    for index in range(len(tokens) - 1):
        target = _get_right_compound(tokens.normalized, index)
        if target and not is_title_case(tokens.surface_forms[index + 1]):  # A capital there marks a name.
            wrong_index = int(tokens.normalized[index] == target[0])
            start, end, source = tokens[index + wrong_index]
            kind = classify_substitution(source, target[wrong_index]) or "sound"
            yield Misspelling(start, end, style.render_replacement(target[wrong_index], sentence, start, end), kind)


@lru_cache(maxsize=1 << 16)
def _is_suspect(token: str) -> bool:
    """A rare syllable can be a part of a split one: quy ết."""
    return is_impossible(token) or is_rare_syllable(token)


def _find_non_words(sentence: str, tokens: Tokens, style: WritingStyle) -> Iterator[Misspelling]:
    for index in compress(count(), map(_is_suspect, tokens.normalized)):
        start, end, token = tokens[index]
        if (first := _find_split_syllable(tokens, index)) is not None:
            joined = "".join(tokens.surface_forms[first : first + 2])
            yield Misspelling(tokens[first].start, tokens[first + 1].end, joined, "spacing")
        elif not is_non_word(tokens, index):
            continue
        elif not (halves := split_joined_word(token)) or _find_similar_syllables(token, 1):
            render_word = partial(style.render_replacement, sentence=sentence, start=start, end=end)
            alternatives = map(render_word, _rank_candidates(tokens.normalized, index))
            yield Misspelling(start, end, sentence[start:end], "unknown", alternatives)
        elif get_pair_strength(*halves):
            yield Misspelling(start, end, style.render_replacement(" ".join(halves), sentence, start, end), "spacing")
        else:
            yield Misspelling(start, end, style.render_replacement(halves[0], sentence, start, end), "extra")


def _find_split_syllable(tokens: Tokens, index: int) -> int | None:
    """Return the first of two tokens, one of them at `index`, that fit a neighbor as one syllable but not as two."""
    words = tokens.normalized
    for first in range(max(0, index - 1), min(index + 1, len(words) - 1)):
        joined = normalize_token(words[first] + words[first + 1])
        if (
            tokens.leading_whitespace[first + 1] == " "
            and tokens.surface_forms[first + 1].islower()
            and compute_support(words, first, first + 2, joined) >= COMPOUND_STRENGTH
            and not _has_support(words, first)
        ):
            return first
    return None


@lru_cache(maxsize=1 << 12)
def _find_similar_syllables(token: str, max_distance: int) -> dict[str, int]:
    """Return the syllables within `max_distance` letters and marks of `token`, with their distances."""
    spelling, spellings = "".join(split_tone(token)), load_tone_last_spellings()
    matches = process.extract(spelling, spellings, scorer=OSA.distance, score_cutoff=max_distance, limit=None)
    distances = {word: int(distance) for _, distance, word in matches}
    return distances | ({converted: 0} if (converted := from_keystrokes(token)) else {})


def _rank_candidates(words: Sequence[str], index: int) -> Iterator[str]:
    """Yield the syllables that resemble the token at `index`, by their frequency and their fit to its neighbors."""
    scores = {
        word: math.log(load_syllable_counts()[word])
        + compute_support(words, index, index + 1, word)
        - _DISTANCE_PENALTY * distance
        for word, distance in _find_similar_syllables(words[index], 2).items()
    }
    yield from sorted(scores, key=scores.__getitem__, reverse=True)[:_MAX_CANDIDATES]
