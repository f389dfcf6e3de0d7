"""Rescoring by the whole text, with a model that gives fixed probabilities."""

from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonespell import Checker
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import Prediction
from tonespell.inference.vocabulary import Vocabulary
from tonespell.languages import LANGUAGES

NUMERALS = "一二三四五六七八九十"
CLEAN_TEXT = "".join(f"{a}月{b}日的{c}点，天气很好。" for a in NUMERALS for b in NUMERALS for c in NUMERALS[:5])
TERM_TEXT = "".join(f"第{numeral}步是解构。" for numeral in NUMERALS[:4])


@dataclass
class FixedModel:
    """Predicts `target` for each `source` character with `probability`."""

    probability: float
    source: str = "解"
    target: str = "结"
    vocabulary = Vocabulary(LANGUAGES["zh"], [], [])
    settings = ModelSettings(0.5)

    def predict(self, sequences):
        candidates = [(self.target, self.probability)]
        return {
            sequence: [
                Prediction(index, False, candidates)
                for index, token in enumerate(sequence.tokens[1:-1])
                if token == self.source
            ]
            for sequence in sequences
        }


def get_confidences(text, model, **options):
    return [edit.confidence for edit in Checker("zh", model, **options).check(text).edits]


@pytest.mark.parametrize("text", ["我们先看解构。", "我们先看解构。\n", "我们先看解构。今天天气很好。"])
def test_a_short_text_without_recurrence_keeps_the_confidence(text):
    assert get_confidences(text, FixedModel(0.6)) == [0.6]


def test_a_recurring_term_is_not_reported():
    assert get_confidences(TERM_TEXT, FixedModel(0.55)) == []


def test_a_recurring_error_that_the_model_is_sure_of_is_reported():
    assert get_confidences(TERM_TEXT, FixedModel(0.9)) == [0.9] * 4


def test_copies_of_a_sentence_are_no_evidence():
    assert get_confidences("我们先看解构。\n" * 50, FixedModel(0.55)) == [0.55] * 50


@pytest.mark.parametrize("source", ["ocr", "speech"])
def test_recognizers_repeat_their_errors(source):
    assert get_confidences(TERM_TEXT, FixedModel(0.55), source=source) == [0.55] * 4


def test_a_rare_form_beside_a_common_twin_is_reported():
    sentence = "我们先看解构。"
    assert get_confidences(sentence, FixedModel(0.4)) == []
    assert len(get_confidences(sentence + TERM_TEXT.replace("解", "结"), FixedModel(0.4))) == 1


def test_a_long_clean_text_lowers_the_prior_but_keeps_a_sure_error():
    text = CLEAN_TEXT + "我们先看解构。"
    assert get_confidences(text, FixedModel(0.6)) == []
    [confidence] = get_confidences(text, FixedModel(0.95))
    assert 0.5 < confidence < 0.95


def test_particles_are_not_rescored():
    assert get_confidences(CLEAN_TEXT + "他飞快地跑。", FixedModel(0.6, "地", "得")) == [0.6]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text("解结构我们的。", max_size=40), min_size=1, max_size=3), st.floats(0.05, 1), st.floats(0, 1))
def test_confidence_depends_on_neither_the_batch_nor_the_threshold(texts, probability, threshold):
    model = FixedModel(probability)
    for text, result in zip(texts, Checker("zh", model, threshold).check_batch(texts), strict=True):
        all_edits = Checker("zh", model, 0).check(text).edits
        assert result.edits == tuple(edit for edit in all_edits if edit.confidence >= threshold)
