"""A change to several tokens is one edit, whichever of its tokens the network flags."""

import pytest

from tonespell.edits import apply_edits
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.decoding import Decoder
from tonespell.inference.model import Prediction
from tonespell.inference.vocabulary import DELETE, JOIN, SPLIT
from tonespell.languages import LANGUAGES


def decode_sentence(code, sentence, candidates_by_index):
    language = LANGUAGES[code]
    decoder = Decoder(
        language, ModelSettings(), "typing", language.infer_style(sentence), sentence, language.tokenize(sentence)
    )
    predictions = [
        Prediction(index, False, list(candidates.items())) for index, candidates in candidates_by_index.items()
    ]
    return list(decoder.decode(predictions, 0.1, 0))


@pytest.mark.parametrize(
    ("code", "sentence", "candidates", "expected", "confidence"),
    [
        ("vi", "giải vấn đề vấn đề này", {3: {DELETE: 0.4}, 4: {DELETE: 0.9}}, "giải vấn đề này", 0.881),
        ("vi", "giải vấn đề vấn đề này", {2: {DELETE: 0.8}}, "giải vấn đề này", 0.727),
        ("zh", "跑得非常非常快", {5: {DELETE: 0.6}}, "跑得非常快", 0.125),
        ("zh", "继续继续深入", {1: {DELETE: 0.8}, 2: {DELETE: 0.6}}, "继续深入", 0.903),
        ("vi", "nhiều ng ười đến", {1: {"người": 0.5, JOIN: 0.3}}, "nhiều người đến", 0.8),
        ("vi", "nhiều Ng ưoi đến", {2: {"người": 0.7}}, "nhiều Người đến", 0.7),
        ("zh", "尽快楚里", {2: {"处": 0.9}, 3: {"理": 0.4}}, "尽快处理", 0.65),
    ],
)
def test_multi_token_change_is_one_edit(code, sentence, candidates, expected, confidence):
    (edit,) = decode_sentence(code, sentence, candidates)
    assert (apply_edits(sentence, [edit]), edit.confidence) == (expected, confidence)


def test_merged_edit_has_whole_alternatives():
    (edit,) = decode_sentence("zh", "尽快楚里", {2: {"处": 0.6, "出": 0.3}, 3: {"理": 0.8, "力": 0.1}})
    assert (edit.replacement, edit.alternatives) == ("处理", ("出理", "处力"))


def test_particle_is_not_merged_with_its_neighbour():
    edits = decode_sentence("zh", "跑的块", {1: {"得": 0.9}, 2: {"快": 0.9}})
    assert sorted(edit.replacement for edit in edits) == ["得", "快"]


def test_vietnamese_token_is_deleted_only_as_a_repetition():
    assert decode_sentence("vi", "càng ngày càng tốt", {2: {DELETE: 0.9}}) == []


@pytest.mark.parametrize(
    ("code", "sentence", "candidates", "confidence"),
    [
        ("zh", "函数的的路径", {3: {DELETE: 0.5}}, 0.8),
        ("zh", "一届届领导", {2: {DELETE: 0.5}}, 0.5),
        ("zh", "一起聊聊天", {3: {DELETE: 0.5}}, 0.25),
        ("vi", "trời xanh xanh", {2: {DELETE: 0.5}}, 0.111),
        ("vi", "là nguyeem với", {1: {"nguyên": 0.05}}, 0.296),
        ("vi", "công ty Gaps Holding", {2: {"gáp": 0.99}}, 0.121),
        ("zh", "發生機率很低", {2: {"几": 0.5}}, 0.111),
        ("zh", "发生机率很低", {2: {"几": 0.5}}, 0.5),
    ],
)
def test_prior_scales_the_odds(code, sentence, candidates, confidence):
    assert [edit.confidence for edit in decode_sentence(code, sentence, candidates)] == [confidence]


@pytest.mark.parametrize(("source", "expected"), [("rồirồi", "rồi"), ("từtừ", "từ từ"), ("sinhviên", "sinh viên")])
def test_syllable_typed_twice_is_not_split(source, expected):
    assert [edit.replacement for edit in decode_sentence("vi", f"đi {source}", {1: {SPLIT: 0.9}})] == [expected]


def test_compound_promotes_a_candidate_from_below_the_threshold():
    (edit,) = decode_sentence("vi", "họ đang nghiên cửu một loại thuốc mới", {3: {"của": 0.05, "cứu": 0.02}})
    assert edit.replacement == "cứu"


def test_candidate_that_breaks_a_compound_is_dropped():
    assert decode_sentence("vi", "họ đang nghiên cứu một loại thuốc mới", {3: {"của": 0.99}}) == []


def test_other_errors_weaken_a_penalty():
    sentence, english_word = "tooi bans haof hoa", {1: {"bán": 0.9}}
    (alone,) = decode_sentence("vi", sentence, english_word)
    among_errors = decode_sentence("vi", sentence, {0: {"tôi": 1.0}, **english_word, 2: {"hào": 1.0}})[1]
    assert alone.confidence < 0.5 < among_errors.confidence < 0.9


def test_doubled_syllable_is_not_deleted_when_its_first_copy_is_corrected():
    sentence = "họ đã tìm mọi các các bạn nghĩ ra"
    edits = decode_sentence("vi", sentence, {4: {"cách": 0.9}, 5: {DELETE: 0.9}})
    assert apply_edits(sentence, edits) == "họ đã tìm mọi cách các bạn nghĩ ra"
