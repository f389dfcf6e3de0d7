"""Vietnamese, in which a token is a syllable."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tonespell.languages.base import Language, Misspelling, WritingStyle
from tonespell.languages.vietnamese.identification import DISTINCTIVE_LETTER, MAX_WORD_LENGTH, is_vietnamese
from tonespell.languages.vietnamese.keyboard import from_keystrokes
from tonespell.languages.vietnamese.misspellings import find_misspellings
from tonespell.languages.vietnamese.noise import VietnameseNoise
from tonespell.languages.vietnamese.priors import MARKED_LETTER, compute_prior_factor
from tonespell.languages.vietnamese.style import WORD_PATTERN, VietnameseStyle, match_case
from tonespell.languages.vietnamese.substitutions import classify_substitution
from tonespell.languages.vietnamese.syllable import (
    group_by_base_letters,
    is_title_case,
    load_syllable_counts,
    normalize_nfc,
    normalize_token,
    parse_syllable,
    split_tone,
    strip_diacritics,
)
from tonespell.languages.vietnamese.terms import find_enclosing_term
from tonespell.languages.vietnamese.variants import load_abbreviations
from tonespell.text.segmentation import LATIN, Token, Tokens, find_latin_words

_WITHIN_WORD = re.compile(f"[{LATIN}0-9]{{2}}")
_AFTER_WORD = re.compile(f"[{LATIN}],? +$")
_NEXT_WORD = re.compile(f" *[{LATIN}]+")
#: The number of characters on each side of a token whose case and diacritics are considered.
_CONTEXT_LENGTH = 40
_SOUTHERN_PRONOUNS = {("ảnh", "anh"), ("chỉ", "chị"), ("cổ", "cô"), ("ổng", "ông"), ("bả", "bà"), ("tui", "tôi")}


def _is_foreign_name(word: str) -> bool:
    return word.istitle() and word.isascii() and not parse_syllable(word.lower()) and not from_keystrokes(word.lower())


class Vietnamese(Language):
    code = "vi"
    separator = " "
    is_space_delimited = True
    min_term_length = 1
    min_distinctive_ngram_length = 2
    primary_metric = "syllable"
    style_names = ("old", "new")
    noise_class = VietnameseNoise

    def contains_script(self, sentence: str) -> bool:
        return WORD_PATTERN.search(sentence) is not None

    def matches_language(self, sentence: str, *, expected: bool = False) -> bool:
        return is_vietnamese(find_latin_words(sentence), expected=expected)

    def tokenize(self, sentence: str) -> Tokens:
        return Tokens.from_sentence(sentence, normalize_token)

    def extract_features(self, token: str) -> list[str]:
        if not WORD_PATTERN.match(token):
            return ["number" if token[0].isdigit() else "sign"]
        token = token[:MAX_WORD_LENGTH]
        toneless, tone = split_tone(token)
        base_letters, is_syllable = strip_diacritics(token), token in load_syllable_counts()
        features = ["syllable" if is_syllable else "word"]
        features += [f"bare:{base_letters}", f"toneless:{toneless}", f"tone:{tone}"]
        if not is_syllable:
            if converted := from_keystrokes(token):
                features += ["keystrokes", f"={converted}", f"bare:{strip_diacritics(converted)}"]
            if self.split_word(token):
                features.append("joined")
        if syllable := parse_syllable(token):
            features += [f"onset:{syllable.onset}", f"rime:{syllable.vowels}{syllable.coda}{tone}"]
        features += [f"pair:{left}{right}" for left, right in pairwise(f"^{base_letters}$")]
        features += [f"letter:{letter}" for letter in toneless]
        return list(dict.fromkeys(features))

    to_phonetic_key = staticmethod(strip_diacritics)

    def is_word(self, token: str) -> bool:
        return all(map(load_syllable_counts().__contains__, token.split()))

    def is_editable(self, sentence: str, token: Token) -> bool:
        start, end, word = token
        if not WORD_PATTERN.match(word) or len(word) > MAX_WORD_LENGTH:
            return False
        tail = normalize_nfc(sentence[start:end])[1:]
        if tail == tail.lower() or strip_diacritics(word) != word.replace("đ", "d"):
            return True
        # Inner capitals in lowercase text mark an acronym, a unit of measurement or a brand: UBND, kN, iPhone.
        return sentence[max(0, start - _CONTEXT_LENGTH) : end + _CONTEXT_LENGTH].isupper()

    def is_high_risk_edit(self, sentence: str, token: Token, target: str) -> bool:
        start, end, word = token
        if (word, target) in _SOUTHERN_PRONOUNS:
            return True
        if not is_title_case(sentence[start:end]):
            return False
        if parse_syllable(word) is None:  # An English name can look like Telex keys: Caps Lock.
            next_word = _NEXT_WORD.match(sentence, end)
            return word.isascii() and next_word is not None and _is_foreign_name(next_word[0].strip())
        before, after = sentence[max(0, start - _CONTEXT_LENGTH) : start], sentence[end : end + _CONTEXT_LENGTH]
        # If its context has no diacritics, a name probably lacks them too.
        return bool(_AFTER_WORD.search(before) and MARKED_LETTER.search(before + after))

    def compute_prior_factor(self, tokens: Tokens, index: int, target: str) -> float:
        return compute_prior_factor(tokens, index, target)

    def is_whole_word(self, text: str, start: int, end: int) -> bool:
        return not any(offset and _WITHIN_WORD.match(text, offset - 1) for offset in (start, end))

    def find_enclosing_term(self, before: str, source: str, target: str, after: str) -> str:
        return find_enclosing_term(before, source, after)

    def classify_edit(self, source: str, target: str, context: str) -> str | None:
        kind = classify_substitution(source, target)
        is_restoration = kind and source == strip_diacritics(target) and not MARKED_LETTER.search(context)
        return "restoration" if is_restoration else kind

    def infer_style(self, text: str, required_style: str | None = None) -> WritingStyle:
        return VietnameseStyle(text, required_style)

    def find_misspellings(self, sentence: str, tokens: Tokens, style: WritingStyle) -> Iterator[Misspelling]:
        return find_misspellings(sentence, tokens, style)

    def clean_line(self, line: str) -> str | None:
        line = normalize_nfc(line).replace("Ð", "Đ")
        words, syllables, unmarked = WORD_PATTERN.findall(line), load_syllable_counts(), group_by_base_letters()
        corrections = {}
        for word in words:
            if (token := normalize_token(word)) in syllables or token.isascii():
                continue
            if (syllable := parse_syllable(token)) and syllable.spell_word() in syllables:
                corrections[word] = match_case(syllable.spell_word(), word)
            elif word.islower() and (DISTINCTIVE_LETTER.search(token) or strip_diacritics(token) in unmarked):
                return None
        has_repetition = any(left == right and left in ("của", "và", "các", "là") for left, right in pairwise(words))
        if has_repetition or not {"ko", "đc", "dc"}.isdisjoint(words):
            return None
        lowercase_words = [word for word in words if word.islower()]
        if line.isascii() and sum(word in unmarked for word in lowercase_words) > len(lowercase_words) * 0.7:
            return None
        return WORD_PATTERN.sub(lambda match: corrections.get(match[0], match[0]), line) if corrections else line

    def split_word(self, word: str) -> tuple[str, str] | None:
        def score_split(halves: tuple[str, str]) -> int:
            first_count = load_syllable_counts().get(normalize_token(halves[0]), 0)
            return first_count and first_count * load_syllable_counts().get(normalize_token(halves[1]), 0)

        splits = ((word[:index], word[index:]) for index in range(1, len(word)))
        return max(filter(score_split, splits), key=score_split, default=None)

    def list_phrases(self) -> Sequence[str]:
        return sorted({phrase for phrases in load_abbreviations().values() for phrase in phrases if " " in phrase})
