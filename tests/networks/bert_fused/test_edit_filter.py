import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.networks.bert_fused.corpus import LINES, VI, WORDS
from tonespell import Checker
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.vocabulary import SPECIAL_TOKENS, Vocabulary
from tonespell.networks.bert_fused.edit_filter import DecodedToken, filter_edits


class StubCorrector:
    """Filters the same decoder output for every input."""

    vocabulary, settings = Vocabulary(VI, list(SPECIAL_TOKENS), []), ModelSettings()

    def __init__(self, output):
        self._output = [DecodedToken(token, {token: 0.9, "và": 0.1}) for token in VI.tokenize(output).normalized]

    def predict(self, sequences):
        return {sequence: list(filter_edits(VI, sequence, self._output)) for sequence in sequences}


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("Tôi  ko đi Hocj.", "tôi không đi học .", "Tôi  không đi Học."),
        ("Tôi đi hocj, còn em ở nhà.", "tôi đi học .", "Tôi đi học, còn em ở nhà."),
        ("Tôi đi hocj ở trường.", "hôm nay tôi đi học ở trường rất xa .", "Tôi đi học ở trường."),
        ("Tôi gặp anh Trinh.", "tôi gặp anh trình .", "Tôi gặp anh Trinh."),
        ("Tôi mua sách.", "tôi mua bánh mì !", "Tôi mua sách."),
        ("Tôi mua sách.", "", "Tôi mua sách."),
    ],
)
def test_the_filter_keeps_only_spelling_corrections(text, output, expected):
    assert Checker("vi", StubCorrector(output)).check(text).corrected == expected


def test_the_checkers_options_apply():
    text, model = "Tôi ko đi hocj.", StubCorrector("tôi không đi học .")
    # The Vietnamese priors raise the stub's probability of 0.9.
    assert [edit.confidence for edit in Checker("vi", model).check(text).edits] == [0.946, 0.926]
    assert Checker("vi", model, allow=["ko"]).check(text).corrected == "Tôi ko đi học."
    assert Checker("vi", model, threshold=0.95).check(text).corrected == text


@given(st.lists(st.sampled_from(WORDS), max_size=14))
def test_no_output_inserts_or_deletes_a_word(output):
    corrected = Checker("vi", StubCorrector(" ".join(output))).check(LINES[1]).corrected
    assert len(corrected.split()) == len(LINES[1].split())
