"""The lexical evidence on a Vietnamese candidate. The sentences are model-written."""

import math
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.languages.test_misspellings import find_misspellings
from tests.strategies import texts
from tonespell.languages import LANGUAGES
from tonespell.languages.vietnamese.lexicon import compute_support, get_pair_strength
from tonespell.languages.vietnamese.syllable import load_syllable_counts

VIETNAMESE = LANGUAGES["vi"]


def compute_factor(sentence, source, target):
    tokens = VIETNAMESE.tokenize(sentence)
    return VIETNAMESE.compute_prior_factor(tokens, tokens.normalized.index(source), target)


@pytest.mark.parametrize(
    ("sentence", "source", "target"),
    [
        ("Hãy mở trình duyện rồi tải lại trang này.", "duyện", "duyệt"),
        ("Chúng tôi đã hoàn thàng công việc từ hôm qua.", "thàng", "thành"),
        ("Máy sẽ tự động sao lư vào lúc nửa đêm.", "lư", "lưu"),
        ("Tôi không thấy nó trogn danh sách.", "trogn", "trong"),
    ],
)
def test_likely_correction_is_promoted(sentence, source, target):
    assert compute_factor(sentence, source, target) > 2


@pytest.mark.parametrize(
    ("sentence", "source", "target", "max_factor"),
    [
        ("Bệnh nhân đã được xuất viện vào sáng nay.", "viện", "hiện", 1 / 2),
        ("Họ đang nghiên cứu một loại thuốc mới.", "cứu", "cửu", 0),
        ("Hãy giải nén bằng lệnh tar rồi chạy lại.", "tar", "tả", 1 / 30),
        ("Bạn cần chạy lệnh chroot trước đã.", "chroot", "chót", 1 / 100),
        ("Cảm ơn bạn đãchia sẻ.", "đãchia", "chia", 0),
        ("So sánh tệp1 với tệp2 rồi in ra.", "tệp1", "tệp", 0),
        ("So sánh tệp1 với tệp2 rồi in ra.", "tệp1", "tếp", 0),
        ("Hãy xem mụcB của tài liệu.", "mụcb", "mục", 0),
        ("Cậu bé đang thả diều trên đê.", "diều", "biểu", 1 / 12),
        ("Thêm hậu tố “k” để nhân với một nghìn.", "k", "không", 1 / 30),
        ("Phản ứng của nitrát với nước.", "nitrát", "ni trát", 1 / 3),
        ("Kế hoạch dạy học học kỳ hai.", "học", "", 1 / 30),
        ("Màu thẻ", "thẻ", "thể", 1 / 100),
    ],
)
def test_unlikely_correction_is_demoted(sentence, source, target, max_factor):
    assert compute_factor(sentence, source, target) <= max_factor


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_name_is_high_risk_in_either_normal_form(form):
    sentence = unicodedata.normalize(form, "Tôi gặp ông Thiện ở đó.")
    assert VIETNAMESE.is_high_risk_edit(sentence, VIETNAMESE.tokenize(sentence)[3], "thiên")


def test_restoration_is_not_demoted():
    assert compute_factor("nguoi oi", "nguoi", "người") == 1


def test_neighbor_that_belongs_to_another_compound_gives_less_support():
    assert compute_support(["hồ", "sơ", "x"], 2, 3, "suất") == compute_support(["sơ", "x"], 1, 2, "suất") / 2 > 0


def test_both_spellings_of_i_form_a_compound():
    assert get_pair_strength("xử", "lí") == get_pair_strength("xử", "lý") > 0


@pytest.mark.parametrize(("label", "expected"), [("Xao chép", ["Sao"]), ("Chạng thái", ["Trạng"]), ("Sao chép", [])])
def test_homophone_in_a_label_is_corrected(label, expected):
    assert [misspelling.replacement for misspelling in find_misspellings("vi", label)] == expected


def test_only_one_half_of_a_wrong_compound_can_change():
    assert compute_factor("Xao chép", "chép", "xuyến") == 0 < compute_factor("Xao chép", "xao", "sao")


@given(texts, st.sampled_from(["", "mọi người", *list(load_syllable_counts())[:50]]))
def test_factor_is_finite_for_any_token(text, target):
    tokens = VIETNAMESE.tokenize(text)
    assert all(0 <= VIETNAMESE.compute_prior_factor(tokens, index, target) < math.inf for index in range(len(tokens)))
