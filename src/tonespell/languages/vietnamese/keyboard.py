"""The Telex and VNI input methods, and the QWERTY layout."""

import re
from functools import lru_cache

from tonespell.languages.vietnamese.syllable import (
    TONES,
    load_syllable_counts,
    normalize_nfc,
    normalize_nfd,
    parse_syllable,
    split_tone,
)

_BASE_LETTERS = dict(zip("ăâêôơưđ", "aaeooud", strict=True))
#: For each marked letter, the base letters that its key converts.
_CONVERTIBLE = {
    letter: re.compile(f"(?<!q){base}" + "(?![aă])" * (letter == "ơ")) for letter, base in _BASE_LETTERS.items()
}
_DIGIT, _VOWEL, _HORN = re.compile(r"\d"), re.compile("[aeiouy]"), re.compile("[ơư]")
_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
ADJACENT_KEYS = {
    key: "".join(
        _ROWS[row + row_step][column + column_step]
        for row_step, column_step in ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))
        if 0 <= row + row_step < len(_ROWS) and 0 <= column + column_step < len(_ROWS[row + row_step])
    )
    for row, keys in enumerate(_ROWS)
    for column, key in enumerate(keys)
}


class InputMethod:
    def __init__(self, mark_keys: str, tone_keys: str) -> None:
        """`mark_keys` has the key that follows the base letter for each of ăâêôơưđ, `tone_keys` for each of TONES."""
        self.mark_keys = dict(zip(_BASE_LETTERS, mark_keys, strict=True))
        self.tone_keys = dict(zip(TONES, tone_keys, strict=True))
        letter_keys = {letter: self.type_letter(letter) for letter in _BASE_LETTERS}
        self.translation_table = str.maketrans(letter_keys | self.tone_keys)
        self.tones_by_key = dict(zip(tone_keys, TONES, strict=True))
        self.letters_by_key = {
            key: [letter for letter in _BASE_LETTERS if self.mark_keys[letter] == key] for key in mark_keys
        }

    def type_letter(self, letter: str) -> str:
        """Return the keystrokes for a letter without a tone mark."""
        return _BASE_LETTERS[letter] + self.mark_keys[letter] if letter in _BASE_LETTERS else letter


TELEX, VNI = InputMethod("waeowwd", "fsrxj"), InputMethod("8666779", "21345")


def to_keystrokes(word: str, method: InputMethod = TELEX) -> str:
    """Return the keystrokes for `word`, with the tone key last."""
    return "".join(split_tone(word)).translate(method.translation_table)


@lru_cache(maxsize=1 << 14)
def from_keystrokes(keys: str) -> str | None:
    """Return the valid syllable that an input method produces from `keys`, if any."""
    method = VNI if _DIGIT.search(keys) else TELEX
    toneless_keys, tone = split_tone(keys)
    letters = ""
    for key in toneless_keys:
        if key in method.tones_by_key and _VOWEL.search(normalize_nfd(letters)):
            tone = method.tones_by_key[key]
            continue
        marked = letters
        for letter in method.letters_by_key.get(key, ()):
            if _BASE_LETTERS[letter] in marked and not (letter == "ă" and _HORN.search(marked) and "oa" not in letters):
                marked = _CONVERTIBLE[letter].sub(letter, marked, count=1)
        letters = marked if marked != letters else letters + key
    # One key marks both vowels of ươ, except in a few words such as thuở.
    for spelling in (letters.replace("ưo", "ươ"), letters.replace("ươ", "uơ")):
        syllable = parse_syllable(normalize_nfc(spelling + tone))
        if syllable and (word := syllable.spell_word()) in load_syllable_counts():
            return word
    return None
