"""Render a replacement in the style of its text: hòa or hoà, lí or lý, NFC or NFD, and letter case."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from tonespell.languages.vietnamese.syllable import normalize_nfc, normalize_nfd, parse_syllable, swap_i_and_y
from tonespell.text.segmentation import LATIN, find_token_spans

WORD_PATTERN = re.compile(f"[{LATIN}]+")


def match_case(word: str, original: str) -> str:
    """Give the lowercase `word` the capitalization of `original`."""
    if original.isupper() and len(normalize_nfc(original)) > 1:
        return word.upper()
    return word[:1].upper() + word[1:] if original[:1].isupper() else word


class VietnameseStyle:
    """The majority conventions of a text. Each is computed when a replacement first needs it."""

    def __init__(self, text: str, required_style: str | None = None) -> None:
        self._text, self._required_style = text, required_style

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(WORD_PATTERN.findall(normalize_nfc(self._text).lower()))

    @cached_property
    def _uses_new_style(self) -> bool:
        if self._required_style:
            return self._required_style == "new"
        votes = 0
        for word, count in self._word_counts.items():
            syllable = parse_syllable(word)
            if syllable and syllable.has_two_style_vowels and syllable.tone and not syllable.coda:
                votes += count if word == syllable.spell_word(new_style=True) else -count
        return votes > 0

    @cached_property
    def _prefers_i(self) -> bool:
        # Most publications spell these with y, so i in them indicates an author who always uses i.
        counts = self._word_counts
        return sum(counts[word] for word in ("lí", "kĩ", "kì")) > sum(counts[word] for word in ("lý", "kỹ", "kỳ"))

    @cached_property
    def _uses_nfd(self) -> bool:
        return 2 * len(self._text) > len(normalize_nfd(self._text)) + len(normalize_nfc(self._text))

    def render_replacement(self, target: str, sentence: str, start: int, end: int) -> str:
        original = sentence[start:end]
        replacement = match_case(" ".join(self._spell_word(word, original) for word in target.split()), original)
        if len(original) == 1 and original.isupper() and sentence[max(0, start - 20) : end + 20].isupper():
            replacement = replacement.upper()
        nfc_original = normalize_nfc(original)
        is_nfd = self._uses_nfd if nfc_original == normalize_nfd(original) else original != nfc_original
        return normalize_nfd(replacement) if is_nfd else replacement

    def find_style_violations(self, sentence: str) -> Iterator[tuple[int, int, str]]:
        for start, end, _ in find_token_spans(sentence) if self._required_style else ():
            word = normalize_nfc(sentence[start:end].lower())
            syllable, new_style = parse_syllable(word), self._uses_new_style
            if syllable and word == syllable.spell_word(not new_style) != syllable.spell_word(new_style):
                yield start, end, self.render_replacement(word, sentence, start, end)

    def _spell_word(self, word: str, original: str) -> str:
        if variant := swap_i_and_y(word):
            with_i, with_y = (word, variant) if "i" in normalize_nfd(word) else (variant, word)
            letters = normalize_nfd(original.lower())
            if ("i" in letters) != ("y" in letters):
                return with_i if "i" in letters else with_y
            if self._word_counts[with_i] != self._word_counts[with_y]:
                return max(with_i, with_y, key=self._word_counts.__getitem__)
            return with_i if self._prefers_i else word
        syllable = parse_syllable(word)
        # Few words depend on the style, so the text is seldom scanned for it.
        return syllable.spell_word(self._uses_new_style) if syllable and syllable.has_two_style_vowels else word
