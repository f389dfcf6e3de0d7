"""Identify the strings that can be no Vietnamese syllable, name, abbreviation or foreign word."""

import re
from functools import cache, lru_cache

from tonespell.languages.tables import load_table
from tonespell.languages.vietnamese.identification import DISTINCTIVE_LETTER, MAX_WORD_LENGTH, is_pinyin
from tonespell.languages.vietnamese.keyboard import from_keystrokes
from tonespell.languages.vietnamese.lexicon import get_log_count, get_pair_strength, is_english
from tonespell.languages.vietnamese.syllable import (
    ACUTE,
    DOT,
    GRAVE,
    HOOK,
    TILDE,
    Syllable,
    group_by_base_letters,
    is_title_case,
    load_syllable_counts,
    normalize_nfc,
    normalize_nfd,
    normalize_token,
    parse_syllable,
    split_tone,
    strip_diacritics,
)
from tonespell.text.segmentation import Tokens

_TONELESS_LETTERS = re.compile("[a-zăâđêôơư]+")
#: Telex keys that are rare in foreign words, and those that follow an onset that foreign words lack.
_TELEX_REMNANT = re.compile("^dd|uw|[iy]ee|uoo|^(?:ng|nh|kh).*(?:[fjrsx]$|w)")
_NATIVE_TELEX_REMNANT = re.compile("(?:ngh?|nh|kh)[aeiouy]*(?:aa|ee|oo|uw)[a-z]{0,4}")
#: What no transliteration has, in NFD: a tone mark other than before a stop (axít), â, ươ, ưa, iê, a doubled end.
_NATIVE_SPELLING = re.compile(
    rf"[{GRAVE}{HOOK}{TILDE}]|[{ACUTE}{DOT}](?![\u0302\u0306]?[ckpt])|a{DOT}?\u0302|u\u031b[oa]|ie{DOT}?\u0302.|(.)\1$"
)
#: Transliterations that have the structure of one syllable: pớt, iốt.
_FOREIGN_SPELLING = re.compile("^p(?!h)|i[ôố]")
#: These join the parts of a transliteration or a name (pi-tông, H'mông), or mark an access key in a label.
_CONNECTORS = frozenset("-'’&~_")
#: Dialogue lengthens a sound on purpose: đẹppp.
_ELONGATION = re.compile(r"(.)\1\1")


def is_non_word(tokens: Tokens, index: int) -> bool:
    """Whether the token at `index` is impossible, and neither its case nor its neighbors make it a name or foreign."""
    token, form = tokens.normalized[index], tokens.surface_forms[index]
    if not is_impossible(token):
        return False
    # Each neighbor, and the whitespace between it and the token.
    neighbors = [(other, max(index, other)) for other in (index - 1, index + 1) if 0 <= other < len(tokens)]
    if any(tokens.normalized[other] in _CONNECTORS and not tokens.leading_whitespace[gap] for other, gap in neighbors):
        return False
    words = [other for other, _ in neighbors if tokens.normalized[other].isalpha()]
    # Other languages have the remaining accents too: thé vert, qué día.
    is_among_syllables = words and all(tokens.normalized[other] in load_syllable_counts() for other in words)
    if not (token.isascii() or DISTINCTIVE_LETTER.search(token) or is_among_syllables):
        return False
    if form.islower():
        return True
    # Minority names break the spelling rules, so capitals must have another cause: a sentence start or a heading.
    neighbor_forms = [tokens.surface_forms[other] for other in words]
    starts_sentence = index == 0 and is_title_case(form) and all(map(str.islower, neighbor_forms))
    is_heading = form.isupper() and all(map(str.isupper, neighbor_forms))
    has_known_letters = len(token) > 2 and strip_diacritics(token) in group_by_base_letters()
    return bool(words) and (starts_sentence or is_heading) and has_known_letters and not _is_well_formed(token)


@lru_cache(maxsize=1 << 16)
def is_impossible(token: str) -> bool:
    """Whether `token`, in lowercase among Vietnamese words, is no syllable, abbreviation, loanword or foreign word."""
    if token in load_syllable_counts() or len(token) > MAX_WORD_LENGTH:
        return False
    toneless, _ = split_tone(token)
    if not _TONELESS_LETTERS.fullmatch(toneless) or _ELONGATION.search(toneless):
        return False
    if token.isascii():
        is_telex = _NATIVE_TELEX_REMNANT.fullmatch(token) or (_TELEX_REMNANT.search(token) and from_keystrokes(token))
        return bool(is_telex) and not is_english(token)
    if parse_syllable(token):
        if from_keystrokes(token):  # Its tone mark is misplaced.
            return True
        # The syllable lists lack many interjections and dialect words.
        is_rare_word = _is_well_formed(token) and get_log_count(token) > 0
        return not (is_rare_word or _FOREIGN_SPELLING.search(token) or is_pinyin(token))
    is_vietnamese = DISTINCTIVE_LETTER.search(token) or ("é" not in token and split_joined_word(token))
    return bool(is_vietnamese) and not is_loanword(token)


def split_joined_word(word: str) -> tuple[str, str] | None:
    """Return the halves of a compound, a collocation or a doubled syllable that lacks its space."""
    word = normalize_nfc(word)
    for index in range(1, len(word)):
        first, second = normalize_token(word[:index]), normalize_token(word[index:])
        if get_pair_strength(first, second) or (first == second and first in load_syllable_counts()):
            return word[:index], word[index:]
    return None


def is_loanword(token: str) -> bool:
    """Whether a token of several syllables is spelled as transliterations are: nitrát, xilanh, điatôn."""
    return _NATIVE_SPELLING.search(normalize_nfd(token)) is None


@cache
def _load_syllable_parts() -> frozenset[tuple[str, ...]]:
    return frozenset(map(tuple, load_table("vietnamese", "syllable_parts")))


def list_syllable_parts(syllable: Syllable) -> set[tuple[str, ...]]:
    """Return the combinations that the spelling rules constrain."""
    onset, vowels, coda, tone = syllable
    return {("onset", onset, vowels[0]), ("rime", vowels, coda), ("tone", coda, tone)}


def _is_well_formed(token: str) -> bool:
    syllable = parse_syllable(token)
    return bool(syllable and syllable.spell_word() == token and _load_syllable_parts() >= list_syllable_parts(syllable))
