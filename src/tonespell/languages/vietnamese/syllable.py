"""The structure of Vietnamese syllables. Every `word` is lowercase NFC, as `normalize_token` returns it."""

import re
import unicodedata
from functools import cache, lru_cache, partial
from typing import NamedTuple

from tonespell.languages.base import normalize_number
from tonespell.languages.tables import load_table
from tonespell.text.segmentation import INVISIBLE

GRAVE, ACUTE, HOOK, TILDE, DOT = TONES = ("\u0300", "\u0301", "\u0309", "\u0303", "\u0323")
_TONE = re.compile(f"[{''.join(TONES)}]")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_MARKS = re.compile("[\u0300-\u036f]")
_SYLLABLE = re.compile("(ngh?|nh|ch|gh|gi|kh|ph|qu|th|tr|[bcdđghklmnprstvx]|)([aăâeêioôơuưy]{1,3})(ch|ng|nh|[cmnpt]|)")
#: Without a coda, their tone mark is on the first vowel in the old style (hòa) and on the second in the new (hoà).
_TWO_STYLE_VOWELS = ("oa", "oe", "uy")
_I_OR_Y_ONSETS = ("h", "k", "l", "m", "s", "t", "qu")
_NEW_STYLE_RIME = re.compile("(?:o[àáảãạèéẻẽẹ]|u[ỳýỷỹỵ])$")
_MIN_COMMON_COUNT = 100

normalize_nfc = partial(unicodedata.normalize, "NFC")
normalize_nfd = partial(unicodedata.normalize, "NFD")


class Syllable(NamedTuple):
    onset: str
    vowels: str
    coda: str
    #: A combining mark, or empty for the level tone.
    tone: str

    @property
    def has_two_style_vowels(self) -> bool:
        return self.vowels in _TWO_STYLE_VOWELS

    def spell_word(self, new_style: bool = False) -> str:
        return self.spell_with_tone_at(_find_tone_index(self.vowels, bool(self.coda), new_style))

    def spell_with_tone_at(self, index: int) -> str:
        return normalize_nfc(self.onset + self.vowels[: index + 1] + self.tone + self.vowels[index + 1 :] + self.coda)


@cache
def _find_tone_index(vowels: str, has_coda: bool, new_style: bool) -> int:
    if marked_indices := [index for index, vowel in enumerate(vowels) if vowel in "ăâêôơư"]:
        return marked_indices[-1]
    return len(vowels) - 1 if has_coda or (new_style and vowels in _TWO_STYLE_VOWELS) else max(0, len(vowels) - 2)


@lru_cache(maxsize=1 << 16)
def strip_diacritics(word: str) -> str:
    return _MARKS.sub("", normalize_nfd(word)).replace("đ", "d")


@lru_cache(maxsize=1 << 16)
def split_tone(word: str) -> tuple[str, str]:
    """Return `word` without its tone marks, and the tone marks."""
    letters = normalize_nfd(word)
    return normalize_nfc(_TONE.sub("", letters)), "".join(_TONE.findall(letters))


@lru_cache(maxsize=1 << 16)
def parse_syllable(word: str) -> Syllable | None:
    """Parse a word that has the structure of a syllable, with its tone mark on any letter."""
    letters, tone = split_tone(word)
    match = _SYLLABLE.fullmatch(letters)
    return Syllable(match[1], match[2], match[3], tone) if match and len(tone) <= 1 else None


def to_old_style(word: str) -> str:
    """Convert hoà to hòa. A tone mark that is misplaced in both styles, as in hòan, is not moved."""
    syllable = parse_syllable(word) if _NEW_STYLE_RIME.search(word) else None
    return syllable.spell_word() if syllable and word == syllable.spell_word(new_style=True) else word


@lru_cache(maxsize=1 << 16)
def normalize_token(surface_form: str) -> str:
    """Remove differences of letter case, Unicode normal form and tone mark style."""
    # Legacy fonts use the Icelandic eth for đ, because their capitals look identical.
    word = normalize_nfc(_INVISIBLE.sub("", surface_form).lower()).replace("ð", "đ")
    return normalize_number(word) if word[:1].isdigit() else to_old_style(word)


def is_title_case(surface_form: str) -> bool:
    """In NFD, `str.istitle` would take each combining mark for the end of a word."""
    return normalize_nfc(surface_form).istitle()


def swap_i_and_y(word: str) -> str | None:
    """Return the other accepted spelling of a syllable whose rime is i or y: lí for lý, and lý for lí."""
    syllable = parse_syllable(word)
    if syllable and syllable.vowels + syllable.coda in ("i", "y") and syllable.onset in _I_OR_Y_ONSETS:
        return syllable._replace(vowels="y" if syllable.vowels == "i" else "i").spell_word()
    return None


@cache
def load_syllable_counts() -> dict[str, int]:
    """Return every valid syllable, in the old style, with its count in the training text."""
    counts: dict[str, int] = load_table("vietnamese", "syllables")
    return counts


def is_rare_syllable(word: str) -> bool:
    return 0 < load_syllable_counts().get(word, 0) < _MIN_COMMON_COUNT


@cache
def load_tone_last_spellings() -> dict[str, str]:
    """Return each valid syllable with its tone mark moved to the end, so that a wrong tone is one edit."""
    return dict(zip(load_syllable_counts(), load_table("vietnamese", "tone_last_spellings"), strict=True))


@cache
def group_by_base_letters() -> dict[str, list[str]]:
    """Return the valid syllables, keyed by their spelling without diacritics."""
    groups: dict[str, list[str]] = {}
    for word in load_syllable_counts():
        groups.setdefault(strip_diacritics(word), []).append(word)
    return groups
