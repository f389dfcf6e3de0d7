"""Synthetic Vietnamese errors from typists, input methods and OCR."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from random import Random
from string import ascii_lowercase
from typing import ClassVar

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tonespell.languages.noise import Corruption, NoiseGenerator, NoiseProfile, Span, WeightedSampler
from tonespell.languages.vietnamese import keyboard, ocr
from tonespell.languages.vietnamese.style import match_case
from tonespell.languages.vietnamese.syllable import (
    TONES,
    group_by_base_letters,
    load_syllable_counts,
    load_tone_last_spellings,
    normalize_nfc,
    normalize_nfd,
    normalize_token,
    parse_syllable,
    split_tone,
    strip_diacritics,
    swap_i_and_y,
    to_old_style,
)
from tonespell.languages.vietnamese.variants import list_regional_variants, list_teencode_forms, load_abbreviations
from tonespell.text.segmentation import find_token_spans


@cache
def _group_abbreviations_by_expansion() -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for abbreviation, expansions in load_abbreviations().items():
        for expansion in expansions:
            groups.setdefault(expansion, []).append(abbreviation)
    return groups


def _build_confusion_set(target: str, sources: Iterable[str]) -> WeightedSampler:
    """Weight `sources` by frequency, because the errors that survive in real text are those that form common words."""

    def compute_weight(source: str) -> float:
        source_letters, target_letters = normalize_nfd(source), normalize_nfd(target)
        omission_factor = 2 if len(source_letters) < len(target_letters) else 1
        similarity = omission_factor / OSA.distance(source_letters, target_letters) ** 2.5
        return float((load_syllable_counts().get(source, 0) + 30) ** 0.4 * similarity)

    sources = [source for source in sources if source not in (target, swap_i_and_y(target))]
    return WeightedSampler(sources, list(map(compute_weight, sources)))


@cache
def _get_diacritic_confusions(word: str) -> WeightedSampler:
    letters = strip_diacritics(word)
    sources = {*group_by_base_letters().get(letters, ()), letters, split_tone(word)[0]}
    if syllable := parse_syllable(word):
        onset, vowels, _, _ = syllable
        vowel_variants = (strip_diacritics(vowels), vowels.replace("ư", "u"), vowels.replace("ơ", "o"))
        sources |= {syllable._replace(tone=tone).spell_word() for tone in TONES}
        sources |= {syllable._replace(vowels=variant).spell_word() for variant in vowel_variants}
        sources.add(syllable._replace(onset=strip_diacritics(onset)).spell_word())
    return _build_confusion_set(word, sorted(sources))


@cache
def _get_regional_confusions(word: str) -> WeightedSampler:
    return _build_confusion_set(word, list_regional_variants(word))


@cache
def _get_single_edit_confusions(word: str) -> WeightedSampler:
    letters, spellings = strip_diacritics(word), load_tone_last_spellings()

    def compute_weight(source: str) -> float:
        """A deletion or an insertion is more probable than a substitution, unless the two keys are adjacent."""
        source_letters = strip_diacritics(source)
        if len(source_letters) != len(letters):
            return 3 if len(source_letters) < len(letters) else 1.5
        pairs = zip(letters, source_letters, strict=True)
        return 2 if any(typed in keyboard.ADJACENT_KEYS.get(intended, "") for intended, typed in pairs) else 1

    matches = process.extract(spellings[word], spellings, scorer=OSA.distance, score_cutoff=1, limit=None)
    sources = [source for *_, source in matches if strip_diacritics(source) != letters and source != swap_i_and_y(word)]
    counts = load_syllable_counts()
    return WeightedSampler(sources, [counts[source] ** 0.5 * compute_weight(source) for source in sources])


def _to_corruption(text: str) -> Corruption | None:
    return Corruption(text) if text else None


def _strip_vowels(word: str) -> str:
    return re.sub("[aeiouy]", "", strip_diacritics(word))


def _leave_keystrokes(word: str, method: keyboard.InputMethod, rng: Random) -> Corruption:
    """Leave some or all of the diacritic keys of `word` unconverted, in one of the orders that typists use."""
    letters, tone = split_tone(word)
    tone_index = next((index for index, letter in enumerate(word) if split_tone(letter)[1]), None)
    failure_rate = 1.0 if rng.random() < 0.6 else 0.5
    types_marks_last = rng.random() < 0.15
    text = suffix = ""
    for index, letter in enumerate(letters):
        keys = method.type_letter(letter) if rng.random() < failure_rate else letter
        if letters[index : index + 2] == "ươ" and keys != letter and rng.random() < 0.4:
            keys = "u"  # One key marks both vowels.
        text, suffix = (text + keys[0], suffix + keys[1:]) if types_marks_last else (text + keys, suffix)
        if index == tone_index:
            if rng.random() >= failure_rate:
                text += tone if len(keys) == 1 else method.tone_keys[tone]
            elif rng.random() < 0.4:
                text += method.tone_keys[tone]
            else:
                suffix += method.tone_keys[tone]
    return Corruption(normalize_nfc(text + suffix))


class VietnameseNoise(NoiseGenerator):
    profiles: ClassVar = {
        "typing": NoiseProfile(
            0.04,
            {
                "diacritics": 46, "sound": 13, "other_word": 19, "fat_finger": 5, "edit_distance": 5, "telex": 3,
                "vni": 1, "tone_place": 3, "teencode": 1.5, "abbreviation": 1.5, "joined": 3, "split": 1, "doubled": 2,
            },
        ),
        "paper": NoiseProfile(
            0.137, {"abbreviation": 3, "teencode": 3, "edit_distance": 3, "fat_finger": 30, "telex": 30, "region": 31}
        ),
        "chat": NoiseProfile(0.2, {"abbreviation": 45, "teencode": 25, "diacritics": 18, "sound": 8, "telex": 4}),
        "bare": NoiseProfile(1.0, {"unmarked": 1}),
        "ocr": NoiseProfile(0.1, {"diacritics": 55, "misread": 25, "foreign_marks": 12, "joined": 5, "split": 3}),
        "foreign-ocr": NoiseProfile(1.0, {"foreign_marks": 1}),
        "speech": NoiseProfile(0.06, {"sound": 45, "diacritics": 35, "other_word": 17, "doubled": 3}),
    }  # fmt: skip

    def find_corruptible_spans(self, sentence: str) -> list[Span]:
        spans, syllables = find_token_spans(sentence), load_syllable_counts()
        return [(start, end) for start, end, _ in spans if normalize_token(sentence[start:end]) in syllables]

    def get_error_weight(self, surface_form: str, index: int) -> float:
        # Names have fewer real errors, and a model that is trained on few such errors changes fewer names.
        return 0.25 if index and surface_form[0].isupper() and self.profile != "paper" else 1.0

    def get_adjacent_tokens(self, sentence: str, spans: Sequence[Span]) -> list[str]:
        tokens = []
        for index, (start, end) in enumerate(spans):
            if index and sentence[spans[index - 1][1] : start] != " ":
                break
            tokens.append(normalize_token(sentence[start:end]))
        return tokens

    def render_corruption(self, text: str, original: str) -> str:
        if text == normalize_nfc(original.lower()).replace(" ", ""):
            return original.replace(" ", "")
        return original if text == normalize_token(original) else match_case(text, original)

    def change_diacritics(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _to_corruption(_get_diacritic_confusions(tokens[0]).sample_item(rng))

    def remove_diacritics(self, tokens: list[str], rng: Random) -> Corruption | None:
        return Corruption(strip_diacritics(tokens[0]))

    def substitute_by_sound(self, tokens: list[str], rng: Random) -> Corruption | None:
        source = _get_regional_confusions(tokens[0]).sample_item(rng)
        return _to_corruption(source) if source in load_syllable_counts() or rng.random() < 0.2 else None

    def substitute_regional_variant(self, tokens: list[str], rng: Random) -> Corruption | None:
        """Unlike `substitute_by_sound`, ignore whether the result is a syllable, as the paper's generator does."""
        variants: Sequence[str] = list_regional_variants(tokens[0])
        if rng.random() < 0.8:
            variants = [variant for variant in variants if _strip_vowels(variant) != _strip_vowels(tokens[0])]
        return Corruption(rng.choice(variants)) if variants else None

    def substitute_similar_syllable(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _to_corruption(_get_single_edit_confusions(tokens[0]).sample_item(rng))

    def press_adjacent_key(self, tokens: list[str], rng: Random) -> Corruption | None:
        uses_telex = rng.random() < 0.3
        keys = keyboard.to_keystrokes(tokens[0]) if uses_telex else tokens[0]
        index = rng.randrange(len(keys))
        adjacent_key = rng.choice(keyboard.ADJACENT_KEYS[strip_diacritics(keys[index])])
        pressed = rng.choices((adjacent_key, keys[index] + adjacent_key, adjacent_key + keys[index]), (8, 1, 1))[0]
        keys = keys[:index] + pressed + keys[index + 1 :]
        return Corruption((uses_telex and keyboard.from_keystrokes(keys)) or keys)

    def edit_random_letters(self, tokens: list[str], rng: Random) -> Corruption | None:
        word = tokens[0]
        for _ in range(1 if len(word) < 4 or rng.random() < 0.85 else 2):
            index = rng.randrange(len(word))
            head, old, tail, new = word[:index], word[index], word[index + 1 :], rng.choice(ascii_lowercase)
            # Substitution, insertion, repetition, deletion or transposition.
            word = head + rng.choice((new + tail, old + new + tail, old + old + tail, tail, tail[:1] + old + tail[1:]))
        return _to_corruption(word)

    def leave_telex_keys(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _leave_keystrokes(tokens[0], keyboard.TELEX, rng)

    def leave_vni_keys(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _leave_keystrokes(tokens[0], keyboard.VNI, rng)

    def move_tone_mark(self, tokens: list[str], rng: Random) -> Corruption | None:
        syllable = parse_syllable(tokens[0])
        source = syllable.spell_with_tone_at(rng.randrange(len(syllable.vowels))) if syllable else tokens[0]
        if syllable and syllable.onset in ("qu", "gi") and rng.random() < 0.5:
            source = normalize_nfc(syllable.onset + syllable.tone + syllable.vowels + syllable.coda)
        return None if to_old_style(source) == tokens[0] else Corruption(source)

    def substitute_teencode(self, tokens: list[str], rng: Random) -> Corruption | None:
        return Corruption(rng.choice(list_teencode_forms(tokens[0])))

    def abbreviate_phrase(self, tokens: list[str], rng: Random) -> Corruption | None:
        for token_count in range(len(tokens), 0, -1):
            if abbreviations := _group_abbreviations_by_expansion().get(" ".join(tokens[:token_count])):
                return Corruption(rng.choice(abbreviations), token_count)
        return None

    def delete_space(self, tokens: list[str], rng: Random) -> Corruption | None:
        joined = "".join(tokens[:2])
        return Corruption(joined, 2) if len(tokens) > 1 and joined not in load_syllable_counts() else None

    def insert_space(self, tokens: list[str], rng: Random) -> Corruption | None:
        index = rng.randrange(len(tokens[0]))
        return Corruption(f"{tokens[0][:index]} {tokens[0][index:]}") if index else None

    def repeat_tokens(self, tokens: list[str], rng: Random) -> Corruption | None:
        token_count = 2 if len(tokens) > 1 and rng.random() < 0.2 else 1
        return Corruption(" ".join(tokens[:token_count] * 2), token_count)

    def substitute_similar_glyph(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _to_corruption(ocr.substitute_glyph(tokens[0], rng))

    def substitute_foreign_marks(self, tokens: list[str], rng: Random) -> Corruption | None:
        return _to_corruption(ocr.simulate_foreign_ocr(tokens[0], rng))

    methods_by_label: ClassVar = {
        "diacritics": change_diacritics,
        "unmarked": remove_diacritics,
        "sound": substitute_by_sound,
        "region": substitute_regional_variant,
        "other_word": substitute_similar_syllable,
        "fat_finger": press_adjacent_key,
        "edit_distance": edit_random_letters,
        "telex": leave_telex_keys,
        "vni": leave_vni_keys,
        "tone_place": move_tone_mark,
        "teencode": substitute_teencode,
        "abbreviation": abbreviate_phrase,
        "joined": delete_space,
        "split": insert_space,
        "doubled": repeat_tokens,
        "misread": substitute_similar_glyph,
        "foreign_marks": substitute_foreign_marks,
    }
