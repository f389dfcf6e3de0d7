"""Nonstandard Vietnamese spellings: chat abbreviations, teencode and regional pronunciations."""

import re
from functools import cache, lru_cache

from tonespell.languages.tables import load_table
from tonespell.languages.vietnamese.syllable import HOOK, TILDE, Syllable, parse_syllable

# Each group, between vertical bars, has spellings that are homophones in some region.
_ONSETS = "ch tr|s x|d gi r|l n|d v|g gi|g gh|ng ngh|c k|c qu|h qu|d đ"
_CODAS = "n ng|n nh|c t|ch t|c ch|ng nh"
_VOWELS = "ai ay|ay ây|ao au|au âu|iu iêu|iu ưu|ưu ươu|ươu iêu|ui uôi|ưi ươi|i iê|ă â|a ă|o ô|ê i|oi ôi|â ơ|ư ươ|u uô"
_TEENCODE_RULES = (
    ("ng$", "g"), ("nh$", "h"), ("^ph", "f"), ("^qu", "w"), ("^qu", "q"), ("^gi", "j"), ("^(gi|d|v|r)", "z"),
    ("i", "j"), ("^c(?!h)", "k"), ("ch?$", "k"), ("(?<=[cnt])h", "k"), ("^kh", "k"), ("^b", "p"), ("(.)$", r"\1\1"),
    ("(.)$", r"\1\1\1"),
)  # fmt: skip


def load_abbreviations() -> dict[str, list[str]]:
    """Return the expansions of each chat abbreviation."""
    abbreviations: dict[str, list[str]] = load_table("vietnamese", "short_forms")
    return abbreviations


@cache
def _list_homophones(spelling: str, groups: str) -> list[str]:
    matching_groups = (group for group in map(str.split, groups.split("|")) if spelling in group)
    return [homophone for group in matching_groups for homophone in group if homophone != spelling]


@lru_cache(maxsize=1 << 14)
def list_regional_variants(word: str) -> tuple[str, ...]:
    """Return the spellings that sound like `word` in some accent, including those that are not valid syllables."""
    if not (syllable := parse_syllable(word)):
        return ()
    onset, vowels, coda, tone = syllable
    variants = [Syllable(new, vowels, coda, tone) for new in _list_homophones(onset, _ONSETS)]
    variants += [Syllable(onset, vowels, new, tone) for new in _list_homophones(coda, _CODAS)]
    variants += [Syllable(onset, new, coda, tone) for new in _list_homophones(vowels, _VOWELS)]
    variants += [Syllable(onset, vowels, coda, new) for new in _list_homophones(tone, f"{HOOK} {TILDE}")]
    return tuple(variant.spell_word() for variant in variants)


def list_teencode_forms(word: str) -> list[str]:
    return [re.sub(pattern, replacement, word, count=1) for pattern, replacement in _TEENCODE_RULES]
