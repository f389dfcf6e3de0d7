"""Decide whether a text could contain Chinese or Vietnamese, much faster than parsing it and identifying sentences."""

import html
import re
from functools import cache
from string import ascii_letters, digits

from ahocorasick_rs import BytesAhoCorasick, Implementation

from tonespell.languages.vietnamese.identification import DISTINCTIVE_LETTER, is_vietnamese
from tonespell.languages.vietnamese.keyboard import TELEX, VNI, to_keystrokes
from tonespell.languages.vietnamese.syllable import group_by_base_letters, load_syllable_counts, normalize_token
from tonespell.languages.vietnamese.variants import load_abbreviations
from tonespell.text.segmentation import HAN, LATIN

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_MARKED_LETTER = re.compile(f"[{LATIN.removeprefix('A-Za-z')}]")
_WORD = re.compile(f"[{LATIN}]+")
_ASCII_BYTES = bytes(range(0x80))
#: \u4e2d, \u{4e2d}, \U00004e2d, \U4e2d and \xe0, by the digits that follow the letter.
_HEX_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,6})\}|U00([\da-fA-F]{6})|[uU]([\da-fA-F]{4})|x([\da-fA-F]{2}))")
_ENTITY = re.compile(r"&#?\w{1,8};")
_WORD_BYTES = (ascii_letters + digits + "_").encode()
#: Lowers the case of a word, and turns every other byte into a space.
_WORD_TRANSLATION = bytes(byte if byte in _WORD_BYTES else 0x20 for byte in range(256)).lower()
#: A phrase has at most one comma: "sin, cos, tan" is a list of identifiers.
_PHRASE = re.compile(rb"\w++(?:\s\w++)*+(?:,(?:\s\w++)++)?")
#: Sentence identification needs this many words without diacritics.
_PHRASE_WORD_COUNT = 3
_MAX_PHRASE_BYTES = 48
_MULTIBYTE = re.compile(rb"[\x80-\xff]{2}")
_MAX_LEGACY_BYTE_RATIO = 0.005


def could_file_contain_language(data: bytes) -> bool:
    """`could_contain_language` for the source of a text file. It is true if the encoding is in doubt."""
    if b"\0" in data:
        return True
    try:
        text = data.decode()
    except UnicodeDecodeError:
        # English in a legacy encoding has only a few isolated non-ASCII bytes, as in a copyright sign or a name.
        if len(data.translate(None, _ASCII_BYTES)) > _MAX_LEGACY_BYTE_RATIO * len(data) or _MULTIBYTE.search(data):
            return True
        text = data.decode("cp1258", "replace")
    text = _ENTITY.sub(lambda match: html.unescape(match[0]), _HEX_ESCAPE.sub(_decode_escape, text))
    return could_contain_language(text)


def _decode_escape(match: re.Match[str]) -> str:
    code_point = int(match[match.lastindex or 0], 16)
    return "中" if 0xD840 <= code_point <= 0xD8BF else chr(min(code_point, 0x10FFFF))  # A Han character's surrogate.


def could_contain_language(text: str) -> bool:
    """Whether `text` has a Han character, a Vietnamese word with diacritics, or a Vietnamese phrase without them."""
    data = text.encode(errors="replace")
    if not text.isascii():
        non_ascii_text = data.translate(None, _ASCII_BYTES).decode()
        if _HAN_CHARACTER.search(non_ascii_text) or (_MARKED_LETTER.search(non_ascii_text) and _has_marked_word(text)):
            return True
    return _has_unmarked_phrase(data)


def _has_marked_word(text: str) -> bool:
    tokens = (normalize_token(match[0]) for match in _WORD.finditer(text) if not match[0].isascii())
    return any(DISTINCTIVE_LETTER.search(token) or token in load_syllable_counts() for token in tokens)


@cache
def _build_word_matcher() -> BytesAhoCorasick:
    """Matches the ASCII words that are evidence of Vietnamese: unmarked syllables, keystrokes and abbreviations."""
    syllables = [syllable for syllable in load_syllable_counts() if len(syllable) > 3]
    keystrokes = (to_keystrokes(syllable, method) for syllable in syllables for method in (TELEX, VNI))
    # One word with diacritics is just short of the evidence needed, and a word that is also English adds none.
    unambiguous_syllables = (word for word in group_by_base_letters() if is_vietnamese([word, "và"]))
    words = {*unambiguous_syllables, *load_abbreviations(), *keystrokes}
    patterns = [f" {word} ".encode() for word in words if len(word) > 1 and word.isascii()]
    return BytesAhoCorasick(patterns, implementation=Implementation.DFA)


def _has_unmarked_phrase(data: bytes) -> bool:
    words = b" %b " % data.translate(_WORD_TRANSLATION)
    matches = _build_word_matcher().find_matches_as_indexes(words, overlapping=True)
    for index, ((_, start, _), (_, _, end)) in enumerate(zip(matches, matches[_PHRASE_WORD_COUNT - 1 :], strict=False)):
        # A match includes a space on each side, and `words` is one byte ahead of `data`.
        if end - start <= _MAX_PHRASE_BYTES and _PHRASE.fullmatch(data, start, end - 2):
            is_distinct = len({match[0] for match in matches[index : index + _PHRASE_WORD_COUNT]}) == _PHRASE_WORD_COUNT
            if is_distinct and is_vietnamese(words[start:end].decode().split()):
                return True
    return False
