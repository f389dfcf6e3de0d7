"""Classify the substitution of one Vietnamese syllable for another."""

from functools import lru_cache

from rapidfuzz.distance import OSA

from tonespell.languages.vietnamese.keyboard import from_keystrokes, to_keystrokes
from tonespell.languages.vietnamese.syllable import split_tone, strip_diacritics, swap_i_and_y
from tonespell.languages.vietnamese.variants import list_regional_variants, list_teencode_forms, load_abbreviations


@lru_cache(maxsize=1 << 16)
def classify_substitution(source: str, target: str) -> str | None:
    if swap_i_and_y(source) == target:
        return None
    if split_tone(source)[0] == split_tone(target)[0]:
        return "tone"
    if strip_diacritics(source) == strip_diacritics(target):
        return "diacritics"
    if from_keystrokes(source) == target:
        return "keystrokes"
    if target in list_regional_variants(source):
        return "sound"
    if target in load_abbreviations().get(source, ()):
        return "abbreviation"
    for convert in (strip_diacritics, to_keystrokes):
        if OSA.distance(convert(source), convert(target)) <= 1 + (len(source) > 4):
            return "typo"
    # An accent that merges two onsets can merge two tones as well: trĩ for chỉ.
    if any(target in list_regional_variants(variant) for variant in list_regional_variants(source)):
        return "sound"
    return "abbreviation" if source in list_teencode_forms(target) else None
