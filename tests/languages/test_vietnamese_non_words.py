"""Strings that can be no Vietnamese word. The sentences are model-written."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.languages.test_misspellings import find_misspellings
from tonespell import Checker
from tonespell.evaluation.metrics import METRICS
from tonespell.evaluation.samples import correct_pairs
from tonespell.io.pairs import Pair
from tonespell.languages.vietnamese.syllable import load_syllable_counts

#: No model is sure of a correction.
UNSURE_SENTENCE = "Anh ấy đã nói đưqỡ với tôi."


@pytest.mark.parametrize(
    ("sentence", "original", "best_candidate"),
    [
        ("Họ đang học tâp ở trường.", "tâp", "tập"),
        ("Kinh tế đang phát trỉên nhanh.", "trỉên", "triển"),
        ("Tôi làm trong nghành giáo dục.", "nghành", "ngành"),
        ("Đây là một trưòng hợp khó.", "trưòng", "trường"),
        ("Bạn cần cập nhậtt phần mềm.", "nhậtt", "nhật"),
        ("Họ đang nghieen cứu.", "nghieen", "nghiên"),
        ("Trưòng hợp này khó.", "Trưòng", "Trường"),
        ("CÁC TRƯÒNG HỢP KHÓ", "TRƯÒNG", "TRƯỜNG"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_non_word_is_reported_with_candidates(sentence, original, best_candidate, form):
    sentence, original, best_candidate = (unicodedata.normalize(form, x) for x in (sentence, original, best_candidate))
    ((start, end, replacement, kind, alternatives),) = find_misspellings("vi", sentence)
    assert (sentence[start:end], replacement, kind, next(alternatives)) == (
        original,
        original,
        "unknown",
        best_candidate,
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "Ông Rơchăm Phiơ sống ở Krông Pắk, Đắk Lắk, gần buôn của người H'mông.",
        "Kăn lịch đã đến Bắc Kạn.",
        "Giá là 50 ngđ hoặc 2 trđ, tức 2.000.000 vnđ, theo đ/c của HĐND và ĐHQG.",
        "Điện trở 5 kΩ nặng 2 μg, dài 3 kilômét.",
        "Các chất ôxy, nitơ, iốt, crôm, axít và hiđrô có trong vắcxin, điốt và rơle.",
        "Cái pi-tông và cái mô-đul của xe mô-tô.",
        "Cảm giác déjà vu ở quán café, khi ăn crème brûlée với thé vert và pâté.",
        "Mỗi employee dùng nginx, uwsgi và ddrescue để chống ddns.",
        "Chữ này đọc là xué trong tiếng Trung.",
        "Trời hôm nay đẹppp quá điii.",
        "Cô bé nhõng nhẽo, nhỏng nhảnh.",
    ],
)
def test_names_units_abbreviations_and_foreign_words_are_not_reported(sentence):
    assert find_misspellings("vi", sentence) == []


@given(st.lists(st.sampled_from(sorted(load_syllable_counts())), max_size=12))
def test_valid_syllables_are_never_unknown(words):
    assert all(misspelling.kind != "unknown" for misspelling in find_misspellings("vi", " ".join(words)))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Đây là một bài thuy ết trình dài.", ("thuy ết", "thuyết", "spacing")),
        ("Thị tr ường đang tăng rất nhanh.", ("tr ường", "trường", "spacing")),
        ("Hãy sao lưu dữliệu của bạn.", ("dữliệu", "dữ liệu", "spacing")),
        ("Đó là ý kiến củacủa tôi.", ("củacủa", "của", "extra")),
    ],
)
def test_wrong_spacing_is_corrected_without_a_model(sentence, expected):
    ((start, end, replacement, kind, _),) = set(find_misspellings("vi", sentence))
    assert (sentence[start:end], replacement, kind) == expected


@pytest.mark.parametrize(
    ("options", "expected"), [({}, ["đưqỡ"]), ({"allow": ["đưqỡ"]}, []), ({"ignore": ["unknown"]}, [])]
)
def test_unknown_edit_changes_nothing_and_obeys_the_options(options, expected):
    result = Checker(model="fast", **options).check(UNSURE_SENTENCE)
    assert [(edit.original, edit.kind) for edit in result.edits] == [(word, "unknown") for word in expected]
    assert result.corrected == UNSURE_SENTENCE


def test_correction_supersedes_an_unknown_edit():
    assert [edit.replacement for edit in Checker(model="fast").check("Họ đang học tâp ở trường.").edits] == ["tập"]


def test_unknown_edit_is_no_false_positive():
    samples = correct_pairs(Checker(model="fast"), {"1": Pair(UNSURE_SENTENCE, UNSURE_SENTENCE)})
    assert METRICS["false-alarms"](samples) == {"rate": 0}
