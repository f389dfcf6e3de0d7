"""Synthetic Chinese errors from pinyin input methods, OCR and speech recognition."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import ClassVar

from tonespell.edits import Edit
from tonespell.languages.chinese.characters import get_character, to_fuzzy_pinyin
from tonespell.languages.chinese.script import HAN_RUN, ChineseStyle, to_simplified
from tonespell.languages.chinese.words import get_word_count
from tonespell.languages.noise import Corruption, NoiseGenerator, NoiseProfile, Span, WeightedSampler
from tonespell.languages.tables import load_table

_EMPTY = WeightedSampler((), ())
_TYPICAL_ERROR_RATE = 0.012
#: Function words that are left over when a sentence is rephrased. Repetition sets their weight.
_FUNCTION_WORDS = "的的的的的的了了是是在在有也就都和对为"


class _ConfusionSets:
    """Samplers of source text, keyed by target text."""

    def __init__(self) -> None:
        table = load_table("chinese", "slips")
        self.typing, self.ocr, self.bigrams = (
            {target: WeightedSampler(*sources) for target, sources in table[key].items()}
            for key in ("typed", "scanned", "habits")
        )
        self.common_characters = WeightedSampler(*table["common"])
        self.word_pinyin = {word: tuple(pinyin.split()) for word, pinyin, _ in load_table("chinese", "words")}
        self._words_by_fuzzy_pinyin: dict[tuple[str, ...], list[str]] = defaultdict(list)
        weights: dict[str, dict[str, float]] = defaultdict(dict)
        for word, pinyin in self.word_pinyin.items():
            self._words_by_fuzzy_pinyin[tuple(map(to_fuzzy_pinyin, pinyin))].append(word)
            if len(word) == 2:
                weights[word[0]][word] = weights[word[1]][word] = get_word_count(word) ** 0.7
        self.completions = {key: WeightedSampler(list(words), list(words.values())) for key, words in weights.items()}

    def find_homophones(self, target: str) -> WeightedSampler:
        """Return an input method's other candidates for `target`, favoring those that share a character with it."""
        pinyin = self.word_pinyin.get(target) or tuple("".join(get_character(token).syllables[:1]) for token in target)
        fuzzy_pinyin = tuple(map(to_fuzzy_pinyin, pinyin))
        words = [word for word in self._words_by_fuzzy_pinyin.get(fuzzy_pinyin, ()) if word != target]
        weights = [
            get_word_count(word) ** 0.6
            * (1 if self.word_pinyin[word] == pinyin else 0.15)
            * (3 if {*word} & {*target} else 1)
            for word in words
        ]
        return WeightedSampler(words, weights)


_load_confusion_sets = cache(_ConfusionSets)


def _sample_substitution(sampler: WeightedSampler, rng: Random) -> Corruption | None:
    source = sampler.sample_item(rng)
    return Corruption(source, len(source)) if source else None


def _match_word(tokens: list[str]) -> str | None:
    """Return the shortest dictionary word at the start of `tokens`."""
    return next(filter(get_word_count, ("".join(tokens[:length]) for length in (2, 3, 4))), None)


class ChineseNoise(NoiseGenerator):
    profiles: ClassVar = {
        "typing": NoiseProfile(
            0.02,
            {"sound": 46, "word": 17, "habit": 14, "shape": 7, "stray": 1, "missing": 10, "extra": 11, "swapped": 4},
        ),
        "substitutions": NoiseProfile(0.035, {"sound": 58, "word": 12, "habit": 8, "shape": 22}),
        "gaps": NoiseProfile(0.1, {"missing": 1}),
        "ocr": NoiseProfile(0.06, {"shape": 94, "stray": 3, "missing": 2, "extra": 1}),
        "speech": NoiseProfile(0.05, {"sound": 50, "word": 42, "stray": 3, "missing": 3, "extra": 2}),
    }

    def __init__(self, profile: str) -> None:
        super().__init__(profile)
        self._confusions = _load_confusion_sets()
        samplers = self._confusions.typing if profile in ("typing", "substitutions") else {}
        self._error_weights: dict[str, float] = {
            target: (sampler.total_weight / _TYPICAL_ERROR_RATE) ** 0.7 for target, sampler in samplers.items()
        }

    def generate_errors(self, sentence: str, rng: Random, rate: float) -> list[Edit]:
        simplified = to_simplified(sentence)
        edits = super().generate_errors(simplified, rng, rate)
        if simplified == sentence:
            return edits
        style, converted_edits = ChineseStyle(sentence), []
        for edit in edits:
            replacement = style.render_replacement(edit.replacement, sentence, edit.start, edit.end)
            converted_edits.append(replace(edit, original=sentence[edit.start : edit.end], replacement=replacement))
        return [edit for edit in converted_edits if edit.replacement != edit.original]

    def find_corruptible_spans(self, sentence: str) -> list[Span]:
        return [(offset, offset + 1) for match in HAN_RUN.finditer(sentence) for offset in range(*match.span())]

    def get_error_weight(self, surface_form: str, index: int) -> float:
        return self._error_weights.get(surface_form, 1.0)

    def get_adjacent_tokens(self, sentence: str, spans: Sequence[Span]) -> list[str]:
        return [sentence[start] for index, (start, _) in enumerate(spans) if start == spans[0][0] + index]

    def substitute_by_sound(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _sample_substitution(self._confusions.typing.get(tokens[0], _EMPTY), rng)

    def substitute_by_shape(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _sample_substitution(self._confusions.ocr.get(tokens[0], _EMPTY), rng)

    def substitute_random_character(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _sample_substitution(self._confusions.common_characters, rng)

    def substitute_observed_bigram(self, tokens: list[str], rng: Random) -> Corruption | None:
        sampler = self._confusions.bigrams.get("".join(tokens[:2]), _EMPTY)
        return _sample_substitution(sampler, rng) if rng.random() < 3 * sampler.total_weight else None

    def substitute_homophone_word(self, tokens: list[str], rng: Random) -> Corruption | None:
        word = _match_word(tokens)
        if len(tokens) < 2 or (word is None and rng.random() < 0.8):
            return None
        homophones = self._confusions.find_homophones(word or "".join(tokens[:2]))
        # A word whose homophones are all rare is seldom mistyped.
        corruption = _sample_substitution(homophones, rng) if rng.random() * 40 < homophones.total_weight + 4 else None
        # Typists notice a word with every character wrong: only one real error in ten is adjacent to another.
        if corruption and self.profile == "typing" and not any(map(str.__eq__, corruption.text, tokens, strict=False)):
            return corruption if rng.random() < 0.25 else None
        return corruption

    def delete_character(self, tokens: list[str], rng: Random) -> Corruption | None:
        if word := _match_word(tokens):
            index = rng.randrange(len(word))
            return Corruption(word[:index] + word[index + 1 :], len(word))
        return Corruption("") if rng.random() < 0.2 else None

    def insert_characters(self, tokens: list[str], rng: Random) -> Corruption | None:
        quantile = rng.random()
        if quantile < 0.25:
            return Corruption(tokens[0] * 2)
        if quantile < 0.45:
            return Corruption(word * 2, len(word)) if (word := _match_word(tokens)) else None
        if quantile < 0.6:
            return Corruption(tokens[0] + rng.choice(_FUNCTION_WORDS))
        if quantile < 0.8:  # The input method's suggestion was accepted together with the character.
            word = self._confusions.completions.get(tokens[0], _EMPTY).sample_item(rng)
            return Corruption(word) if word else None
        if quantile < 0.87:
            return Corruption(tokens[0] + self._confusions.typing.get(tokens[0], _EMPTY).sample_item(rng))
        return Corruption(tokens[0] + self._confusions.common_characters.sample_item(rng))

    def swap_characters(self, tokens: list[str], rng: Random) -> Corruption | None:
        if len(tokens) < 2 or get_word_count(tokens[1] + tokens[0]) > 20:  # 互相 and 相互 are both correct.
            return None
        return Corruption(tokens[1] + tokens[0], 2)

    methods_by_label: ClassVar = {
        "sound": substitute_by_sound,
        "shape": substitute_by_shape,
        "stray": substitute_random_character,
        "habit": substitute_observed_bigram,
        "word": substitute_homophone_word,
        "missing": delete_character,
        "extra": insert_characters,
        "swapped": swap_characters,
    }
