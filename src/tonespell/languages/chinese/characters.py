"""The pronunciation and glyph structure of Chinese characters."""

import re
from functools import cache
from typing import NamedTuple

from tonespell.languages.tables import load_table

_INITIAL = re.compile(r"[zcs]h|[bpmfdtnlgkhjqxrzcsyw]")
_FUZZY_INITIALS = {"zh": "z", "ch": "c", "sh": "s", "n": "l", "r": "l", "f": "h"}


class Character(NamedTuple):
    #: Pinyin with tone numbers, most frequent first.
    readings: tuple[str, ...]
    components: str
    four_corner_code: str

    @property
    def syllables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(reading[:-1] for reading in self.readings))


@cache
def get_character(token: str) -> Character:
    readings, components, four_corner_code = load_table("chinese", "characters").get(token, ("", "", ""))
    return Character(tuple(readings.split()), components, four_corner_code)


def _split_pinyin(syllable: str) -> tuple[str, str]:
    initial = match[0] if (match := _INITIAL.match(syllable)) else ""
    return initial, syllable.removeprefix(initial)


@cache
def to_fuzzy_pinyin(syllable: str) -> str:
    """Merge the syllables that accents and fuzzy pinyin input methods confuse: zh and z, -ng and -n."""
    initial, final = _split_pinyin(syllable)
    return _FUZZY_INITIALS.get(initial, initial) + final.removesuffix("g").replace("v", "u")


def is_homophone(source: str, target: str) -> bool:
    """Whether the characters are homophones, apart from tone and the sounds that fuzzy pinyin merges."""
    old, new = get_character(source), get_character(target)
    return not {*map(to_fuzzy_pinyin, old.syllables)}.isdisjoint(map(to_fuzzy_pinyin, new.syllables))


def extract_character_features(token: str) -> list[str]:
    character = get_character(token)
    features = [f"reading:{reading}" for reading in character.readings[:2]]
    features += [f"syllable:{syllable}" for syllable in character.syllables[:3]]
    if character.syllables:
        initial, final = _split_pinyin(to_fuzzy_pinyin(character.syllables[0]))
        features += [f"blurred:{initial}{final}", f"initial:{initial}", f"final:{final}"]
    # A character is a component of itself, which links 青 with 清.
    features += [f"component:{component}" for component in dict.fromkeys(token + character.components[:3])]
    if code := character.four_corner_code:
        features += [f"top:{code[:2]}", f"bottom:{code[2:4]}", f"left:{code[0:3:2]}", f"right:{code[1:4:2]}"]
    return features
