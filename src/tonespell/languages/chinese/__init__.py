"""Chinese, in which a token is a character."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product

from rapidfuzz.distance import Levenshtein

from tonespell.languages.base import Language, Misspelling, WritingStyle, normalize_number
from tonespell.languages.chinese.characters import (
    extract_character_features,
    get_character,
    is_homophone,
    to_fuzzy_pinyin,
)
from tonespell.languages.chinese.identification import could_be_japanese, is_chinese, is_mostly_japanese
from tonespell.languages.chinese.misspellings import find_misspellings
from tonespell.languages.chinese.noise import ChineseNoise
from tonespell.languages.chinese.script import HAN_RUN, ChineseStyle, score_script, to_simplified
from tonespell.languages.chinese.terms import find_enclosing_term
from tonespell.languages.chinese.words import CONTEXT_LENGTH, creates_non_word, is_segmented_as_word, segment_words
from tonespell.languages.tables import load_table
from tonespell.text.segmentation import Token, Tokens

_PARTICLES = set("的地得")
_PRONOUNS = set("我你您他她它牠祂")
_NORMALIZED_PUNCTUATION = dict(zip(",?!;:()「」", "，？！；：（）“”", strict=True))
#: The number of characters on each side of a token that determine its script.
_SCRIPT_CONTEXT = 30


@lru_cache(maxsize=1 << 16)
def _normalize_token(surface_form: str) -> str:
    return _NORMALIZED_PUNCTUATION.get(surface_form) or normalize_number(surface_form.lower())


@cache
def _load_regional_terms() -> frozenset[str]:
    return frozenset(load_table("chinese", "regional_terms"))


def _get_word_context(sentence: str, start: int, end: int) -> tuple[str, str]:
    """Return, in Simplified, the text before and after a span that affects its segmentation."""
    before, after = sentence[max(0, start - CONTEXT_LENGTH) : start], sentence[end : end + CONTEXT_LENGTH]
    return to_simplified(before), to_simplified(after)


class Chinese(Language):
    code = "zh"
    separator = ""
    is_space_delimited = False
    min_term_length = 3
    min_distinctive_ngram_length = 3
    primary_metric = "edit"
    style_names = ("simplified", "traditional")
    noise_class = ChineseNoise

    def contains_script(self, sentence: str) -> bool:
        return HAN_RUN.search(sentence) is not None

    def matches_language(self, sentence: str, *, expected: bool = False) -> bool:
        return is_chinese(sentence)

    def find_sentences(self, text: str, *, expected: bool = False) -> Iterator[tuple[int, str]]:
        is_japanese = is_mostly_japanese(text)
        for offset, sentence in super().find_sentences(text, expected=expected):
            if not (is_japanese and could_be_japanese(sentence)):  # Japanese headings often have no kana.
                yield offset, sentence

    def tokenize(self, sentence: str) -> Tokens:
        return Tokens.from_sentence(to_simplified(sentence), _normalize_token)

    def tokenize_term(self, term: str) -> Sequence[str]:
        if not HAN_RUN.fullmatch(term):
            return ()
        # A list can have 100,000 terms, so skip the conversion for those in GB 2312, which are Simplified.
        return term if b"?" not in term.encode("gb2312", "replace") else to_simplified(term)

    def extract_features(self, token: str) -> list[str]:
        if self.is_word(token):
            return extract_character_features(token)
        return ["number" if token[0].isdigit() else "word" if token[0].isalpha() else "sign"]

    def to_phonetic_key(self, token: str) -> str:
        readings = get_character(token).readings if self.is_word(token) else ()
        return to_fuzzy_pinyin(readings[0][:-1]) if readings else token

    def is_word(self, token: str) -> bool:
        return HAN_RUN.fullmatch(token) is not None

    def is_editable(self, sentence: str, token: Token) -> bool:
        return self.is_word(token.normalized)

    def is_high_risk_edit(self, sentence: str, token: Token, target: str) -> bool:
        """Models are trained on mainland text, so they take Taiwan's own words, such as 機率, for errors."""
        context = sentence[max(0, token.start - _SCRIPT_CONTEXT) : token.end + _SCRIPT_CONTEXT]
        if token.normalized in _PARTICLES or score_script(context) <= 0:
            return False
        trigram = to_simplified(sentence[max(0, token.start - 1) : token.end + 1])
        return not _load_regional_terms().isdisjoint((trigram[:2], trigram[-2:]))

    def completes_word(self, sentence: str, offset: int, target: str) -> bool:
        before, after = _get_word_context(sentence, offset, offset)
        return segment_words(before + target + after).isdisjoint((len(before), len(before) + 1))

    def creates_non_word(self, sentence: str, start: int, end: int, replacement: str) -> bool:
        if not end - start == len(replacement) == 1:
            return False
        before, after = _get_word_context(sentence, start, end)
        return creates_non_word(before, to_simplified(sentence[start]), to_simplified(replacement), after)

    def is_whole_word(self, text: str, start: int, end: int) -> bool:
        return not self.contains_script(text[start:end]) or is_segmented_as_word(text, start, end)

    def find_enclosing_term(self, before: str, source: str, target: str, after: str) -> str:
        return find_enclosing_term(before, source, target, after)

    def classify_edit(self, source: str, target: str, context: str) -> str | None:
        if source in _PRONOUNS and target in _PRONOUNS:  # One sentence rarely determines a pronoun's referent.
            return None
        if source in _PARTICLES and target in _PARTICLES:
            return "particle"
        if is_homophone(source, target):
            return "sound"
        old, new = get_character(source), get_character(target)
        if {source, *old.components} & {target, *new.components}:
            return "shape"
        if any(Levenshtein.distance(*pair) <= 1 for pair in product(old.syllables, new.syllables)):
            return "sound"
        equal_corner_count = sum(map(str.__eq__, old.four_corner_code, new.four_corner_code, strict=False))
        return "shape" if equal_corner_count >= 2 else "wrong"

    def infer_style(self, text: str, required_style: str | None = None) -> WritingStyle:
        return ChineseStyle(text, required_style)

    def find_misspellings(self, sentence: str, tokens: Tokens, style: WritingStyle) -> Iterator[Misspelling]:
        simplified = "".join(map(str.__add__, tokens.leading_whitespace, tokens.surface_forms, strict=True))
        return find_misspellings(sentence, simplified + sentence[len(simplified) :], style)

    def clean_line(self, line: str) -> str | None:
        return to_simplified(line) if self.contains_script(line) else None
