"""Decode a model's predictions for one sentence into edits of its text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from tonespell.edits import Edit
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import Prediction
from tonespell.inference.priors import (
    HIGH_RISK_FACTOR,
    MAX_PRIOR_FACTOR,
    OBVIOUS_ERROR_FACTOR,
    get_repetition_factor,
    scale_odds,
    temper_penalty,
)
from tonespell.inference.vocabulary import DELETE, JOIN, SPLIT, SWAP
from tonespell.languages.base import Language, WritingStyle
from tonespell.text.segmentation import Tokens

#: Text without punctuation is one sentence however long, and no edit may cost time in proportion to that.
_CONTEXT_LENGTH = 300
_MAX_ALTERNATIVES = 5
#: The longest phrase, in tokens, whose repetition is deleted as a whole.
_MAX_REPEAT_LENGTH = 6
#: Adjacent Chinese characters whose changes are each this probable are one edit.
_MIN_MERGE_PROBABILITY = 0.3
_LINE_BREAK = re.compile(r"[\r\n\v]")


class _Replacement(NamedTuple):
    start: int
    end: int
    text: str
    kind: str


#: The replacements that are considered at one position and their probabilities, the most probable first.
type _Candidates = list[tuple[_Replacement, float]]


@dataclass(frozen=True)
class Decoder:
    language: Language
    settings: ModelSettings
    error_source: str
    style: WritingStyle
    sentence: str
    tokens: Tokens

    def decode(self, predictions: Sequence[Prediction], min_probability: float, offset: int) -> Iterator[Edit]:
        """Yield the edits of the text in which the sentence starts at `offset`.

        A change to several tokens is one edit with one confidence, so that no threshold applies a part of it.
        """
        if not any(self._can_reach(item, min_probability) for item in predictions):
            return
        bound = min(min_probability, _MIN_MERGE_PROBABILITY)
        replaced = (item for item in predictions if not item.is_insertion)
        deletions = {item.position: dict(item.candidates).get(DELETE, 0) for item in replaced}
        likely = (item for item in predictions if self._can_reach(item, bound))
        error_count = sum(map(_sum_probabilities, predictions))
        ranked = {best[0][0]: best for item in likely if (best := self._rank_candidates(item, deletions, error_count))}
        positions = [ranked[replacement] for replacement in sorted(ranked)]
        if self.language.is_space_delimited:
            positions = _drop_resolved_repeats(positions)
        for candidates in self._merge_adjacent(positions):
            (start, end, text, kind), probability = candidates[0]
            texts = (item.text for item, _ in candidates[1:] if (item.start, item.end) == (start, end))
            alternatives = tuple(item for item in dict.fromkeys(texts) if item != text)[:_MAX_ALTERNATIVES]
            confidence = round(self.settings.calibrate_probability(self.error_source, kind, probability), 3)
            yield Edit(offset + start, offset + end, self.sentence[start:end], text, confidence, kind, alternatives)

    def _can_reach(self, prediction: Prediction, min_probability: float) -> bool:
        """Whether an edit at this position can have `min_probability`. Most cannot, and are never decoded."""
        index, is_insertion, candidates, _ = prediction
        probability = _sum_probabilities(prediction)
        if probability >= min_probability or probability * MAX_PRIOR_FACTOR < min_probability:
            return probability >= min_probability
        if probability * OBVIOUS_ERROR_FACTOR >= min_probability and (is_insertion or DELETE in dict(candidates)):
            return True
        if is_insertion or not self.language.is_space_delimited or not 0 <= index < len(self.tokens):
            return False
        likely = (item for item in candidates if item[1] * MAX_PRIOR_FACTOR >= min_probability)
        return any(value * self._get_prior_factor(index, item) >= min_probability for item, value in likely)

    def _get_prior_factor(self, index: int, candidate: str) -> float:
        # Recognition errors have other causes than typing errors, and the factors lower the scores on them.
        if candidate in (SWAP, JOIN) or self.error_source == "ocr":
            return 1
        if candidate == SPLIT:
            candidate = self.language.separator.join(self.language.split_word(self.tokens.normalized[index]) or ())
        factor = self.language.compute_prior_factor(self.tokens, index, "" if candidate == DELETE else candidate)
        return min(factor, MAX_PRIOR_FACTOR)

    def _merge_adjacent(self, positions: list[_Candidates]) -> Iterator[_Candidates]:
        """Merge the changes to adjacent characters of a language without spaces, where they belong to one word."""
        group: list[_Candidates] = []
        for candidates in positions:
            replacement, probability = candidates[0]
            if (
                self.language.is_space_delimited
                or probability < _MIN_MERGE_PROBABILITY
                or replacement.kind == "particle"
            ):
                yield candidates
                continue
            if group and group[-1][0][0].end != replacement.start:
                yield _merge_candidates(group)
                group = []
            group.append(candidates)
        if group:
            yield _merge_candidates(group)

    def _rank_candidates(self, prediction: Prediction, deletions: dict[int, float], error_count: float) -> _Candidates:
        """Keep the candidates that the language allows. Those that give the same replacement add up.

        `error_count` is the expected number of errors in the window.
        """
        index, is_insertion, candidates, user_substitutions = prediction
        if not is_insertion and not self._is_editable(index):
            return []
        probabilities = defaultdict[_Replacement, float](float)
        added_mass, other_error_count = 0.0, error_count - _sum_probabilities(prediction)
        for candidate, probability in candidates:
            is_trusted = candidate in user_substitutions
            if is_insertion:
                replacement = self._insert(index, candidate)
            elif candidate == DELETE:
                replacement, probability = self._delete(index, deletions)
            else:
                replacement = self._replace(index, candidate, is_trusted)
            if replacement is None or not self._is_valid(replacement):
                continue
            if is_insertion and self.language.completes_word(self.sentence, replacement.start, candidate):
                probability = scale_odds(probability, OBVIOUS_ERROR_FACTOR)
            is_exempt = is_insertion or is_trusted
            if not is_exempt and self.language.is_high_risk_edit(self.sentence, self.tokens[index], candidate):
                probability = scale_odds(probability, HIGH_RISK_FACTOR)
            is_join = replacement.kind == "spacing" and candidate != SPLIT
            factor = 1 if is_exempt or is_join else self._get_prior_factor(index, candidate)
            factor = temper_penalty(factor, other_error_count)
            probabilities[replacement] += factor * probability
            added_mass += (factor - 1) * probability
        # The factors are on odds, so the candidates and the unchanged token are normalized together.
        total = max(1 + added_mass, sum(probabilities.values())) if added_mass else 1
        ranked = ((item, value / total) for item, value in probabilities.items() if value)
        return sorted(ranked, key=lambda item: -item[1])

    def _is_valid(self, replacement: _Replacement) -> bool:
        original = self.sentence[replacement.start : replacement.end]
        return replacement.text != original and _LINE_BREAK.findall(replacement.text) == _LINE_BREAK.findall(original)

    def _insert(self, index: int, target: str) -> _Replacement | None:
        # A line may begin anywhere in a sentence, so nothing is ever missing before its first token.
        if index == 0 or self.language.is_space_delimited or not self.language.is_word(target):
            return None
        if not (self._is_editable(index - 1) or self._is_editable(index)):
            return None
        start = self.tokens[index - 1].end if self._is_editable(index - 1) else self.tokens[index].start
        return _Replacement(start, start, self.style.render_replacement(target, self.sentence, start, start), "missing")

    def _replace(self, index: int, candidate: str, is_trusted: bool) -> _Replacement | None:
        start, end, token = self.tokens[index]
        if candidate == SPLIT:
            return self._split(start, end)
        if candidate in (SWAP, JOIN):
            return self._combine_with_next(index, candidate)
        if (first := self._find_fragments(index, candidate)) is not None:
            start, end = self.tokens[first].start, self.tokens[first + 1].end
            text = self.style.render_replacement(candidate, self.sentence, start, end)
            return _Replacement(start, end, text, "spacing")
        context = self.sentence[max(0, start - _CONTEXT_LENGTH) : end + _CONTEXT_LENGTH]
        kind = self.language.classify_edit(token, candidate, context) if self.language.is_word(candidate) else None
        if is_trusted and not kind:
            kind = "abbreviation" if len(token) < len(candidate) else "typo"
        if not kind:
            return None
        return _Replacement(start, end, self.style.render_replacement(candidate, self.sentence, start, end), kind)

    def _split(self, start: int, end: int) -> _Replacement | None:
        if not (halves := self.language.split_word(self.sentence[start:end])):
            return None
        text = self.language.separator.join(halves)
        first, second = self.language.tokenize(text).normalized
        # An input method can commit a syllable twice: rồirồi is rồi, but từtừ is từ từ.
        if first == second and get_repetition_factor(self.language.code, [first]) >= 1:
            return _Replacement(start, end, halves[0], "extra")
        return _Replacement(start, end, text, "spacing")

    def _find_fragments(self, index: int, target: str) -> int | None:
        """Return the first of two tokens, either of them at `index`, that spell `target` together: ng ười for người."""
        if not self.language.is_space_delimited:
            return None
        to_key = self.language.to_phonetic_key
        for first in (index, index - 1):
            fragments = self.tokens.normalized[max(0, first) : first + 2]
            if (
                "".join(map(to_key, fragments)) == to_key(target)  # Rarely true, so it is tested first.
                and self.language.is_word(target)
                and self._is_editable(first)
                and self._is_editable(first + 1)
                and ("".join(fragments) == target or not all(map(self.language.is_word, fragments)))
            ):
                return first
        return None

    def _delete(self, index: int, deletions: dict[int, float]) -> tuple[_Replacement | None, float]:
        """Return the deletion that includes the token at `index`, and its probability."""
        first, length = self._find_repeat(index)
        if length:
            # The network may delete each token of the phrase from either copy.
            offsets = range(first, first + length)
            probability = fmean(max(deletions.get(offset, 0), deletions.get(offset + length, 0)) for offset in offsets)
            phrase = self.tokens.normalized[first : first + length]
            probability = scale_odds(probability, get_repetition_factor(self.language.code, phrase))
            first, last = first + length, first + 2 * length - 1
        elif self.language.is_space_delimited:  # Between spaces, only a repetition is a typing error.
            return None, 0
        else:
            first, last, probability = index, index, deletions[index]
        start, end = self.tokens[first].start, self.tokens[last].end
        if self.language.is_space_delimited:  # Delete one space too, but never a line break.
            if _LINE_BREAK.search(self.sentence, self.tokens[first - 1].end, start) and last + 1 < len(self.tokens):
                end = self.tokens[last + 1].start
            else:
                start = self.tokens[first - 1].end
        return _Replacement(start, end, "", "extra"), probability

    def _find_repeat(self, index: int) -> tuple[int, int]:
        """Return the first token and the length of a doubled phrase that includes `index`, or a length of 0."""
        tokens = self.tokens.normalized
        for length in range(1, _MAX_REPEAT_LENGTH + 1):
            for first in range(max(0, index - 2 * length + 1), index + 1):
                middle, end = first + length, first + 2 * length
                if tokens[first:middle] == tokens[middle:end] and all(map(self._is_editable, range(first, end))):
                    return first, length
        return index, 0

    def _combine_with_next(self, index: int, action: str) -> _Replacement | None:
        if not self._is_editable(index + 1):
            return None
        left, right = self.tokens[index : index + 2]
        first, second = self.sentence[left.start : left.end], self.sentence[right.start : right.end]
        if action == SWAP:
            swapped = second + self.sentence[left.end : right.start] + first
            return None if self.language.is_space_delimited else _Replacement(left.start, right.end, swapped, "swapped")
        joined = self.language.tokenize(first + second).normalized
        is_word = self.language.is_space_delimited and all(map(self.language.is_word, joined))
        return _Replacement(left.start, right.end, first + second, "spacing") if is_word else None

    def _is_editable(self, index: int) -> bool:
        return 0 <= index < len(self.tokens) and self.language.is_editable(self.sentence, self.tokens[index])


def _sum_probabilities(prediction: Prediction) -> float:
    return float(sum(map(itemgetter(1), prediction.candidates)))


def _drop_resolved_repeats(positions: list[_Candidates]) -> list[_Candidates]:
    """Keep the second copy of a doubled syllable if the first is probably a typo: bất ký ký tự is bất kỳ ký tự."""
    ends = {best.end for (best, probability), *_ in positions if best.text and probability >= 0.5}
    return [candidates for candidates in positions if candidates[0][0].text or candidates[0][0].start not in ends]


def _merge_candidates(group: list[_Candidates]) -> _Candidates:
    """Combine adjacent positions. The best candidate has their mean probability; each other varies one position."""
    if len(group) == 1:
        return group[0]
    best, probabilities = zip(*(candidates[0] for candidates in group), strict=True)
    kind, probability = best[probabilities.index(max(probabilities))].kind, fmean(probabilities)
    texts = [replacement.text for replacement in best]
    variants = [
        ([*texts[:index], variant.text, *texts[index + 1 :]], probability * value / probabilities[index])
        for index, candidates in enumerate(group)
        for variant, value in candidates[1:]
        if (variant.start, variant.end) == (best[index].start, best[index].end)
    ]
    ranked = [(texts, probability), *sorted(variants, key=lambda item: -item[1])]
    return [(_Replacement(best[0].start, best[-1].end, "".join(parts), kind), value) for parts, value in ranked]
