import pytest
from hypothesis import given

from tests.conftest import FORMAT_1
from tests.strategies import texts
from tonespell import Checker
from tonespell.languages import LANGUAGES


def find_misspellings(code, sentence):
    language = LANGUAGES[code]
    return list(language.find_misspellings(sentence, language.tokenize(sentence), language.infer_style(sentence)))


@pytest.mark.parametrize(
    ("code", "sentence", "expected"),
    [
        ("zh", "他们只好按步就班地做。", {"步": "部"}),
        ("zh", "他們真是走頭無路了。", {"頭": "投"}),
        ("zh", "举头望明月，低头思顾乡。", {"顾": "故"}),
        ("zh", "她的頭發很長，這和年齡沒有關系。", {"發": "髮", "系": "係"}),
        ("zh", "請先准備好這個游戲。", {"准": "準", "游": "遊"}),
        ("zh", "这是ㄧ个⼈的事。", {"ㄧ": "一", "⼈": "人"}),
        ("zh", "他们已经签定了合同，欧州的客户很满意。", {"定": "订", "州": "洲"}),
        ("zh", "这幺做的效果很显着。", {"幺": "么", "着": "著"}),
        ("zh", "这是他的的书，关于关于历史。", {"的的": "的", "关于关于": "关于"}),
        ("zh", "請換一個鍵盤鍵盤，否則則無效。", {"鍵盤鍵盤": "鍵盤", "則則": "則"}),
        ("vi", "Anh ấy có năng xuất cao.", {"xuất": "suất"}),
        ("vi", "Thăm quan nhà máy", {"Thăm": "Tham"}),
        ("vi", "Ðây là ðiều tôi muốn nói.", {"Ðây": "Đây", "ðiều": "điều"}),
    ],
)
def test_misspelling_is_found(code, sentence, expected):
    misspellings = find_misspellings(code, sentence)
    assert {sentence[start:end]: replacement for start, end, replacement, *_ in misspellings} == expected


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("zh", "他们按部就班地做。"),
        ("zh", "她披頭散髮，去問相關系所。"),
        ("zh", "后天我们准备去看這个游戏。"),
        ("zh", "注音是ㄐㄧ或ㄧˋ，部首是⽔部。"),
        ("zh", "他门前有树，自己经常看着作业发呆。"),
        ("zh", "他的的确确想去参观参观，再研究研究。"),
        ("zh", "我现在在家，但是是可以以别的方式达到目的的。"),
        ("zh", "是是是，对对对。"),
        ("vi", "Nộp hồ sơ xuất khẩu để tăng khả năng xuất hiện."),
        ("vi", "Ông Năng Xuất gặp Þórðarson."),
    ],
)
def test_correct_text_has_no_misspelling(code, sentence):
    assert find_misspellings(code, sentence) == []


@pytest.mark.parametrize(
    ("sentence", "source", "target", "expected"),
    [
        ("他阻止了这件事。", "阻", "组", True),
        ("請查一下辭典吧。", "典", "店", True),
        ("有五中情况。", "中", "种", False),
        ("他每天去公圆。", "圆", "园", False),
        ("这是一种事物。", "物", "务", False),
    ],
)
def test_a_replacement_that_breaks_a_word_is_recognized(sentence, source, target, expected):
    start = sentence.index(source)
    assert LANGUAGES["zh"].creates_non_word(sentence, start, start + 1, target) == expected


@pytest.mark.parametrize(("offset", "target", "expected"), [(3, "算", True), (4, "器", False), (2, "的", False)])
def test_an_insertion_in_the_middle_of_a_word_is_recognized(offset, target, expected):
    assert LANGUAGES["zh"].completes_word("這台計機很快。", offset, target) == expected


@given(texts)
def test_a_misspelling_changes_its_span_unless_its_kind_is_unknown(text):
    for code in LANGUAGES:
        for start, end, replacement, kind, _ in find_misspellings(code, text):
            assert start < end
            assert (replacement == text[start:end]) == (kind == "unknown")


@pytest.mark.parametrize(
    ("options", "edit_count"),
    [
        ({"model": "fast"}, 1),
        ({"model": "fast", "allow": ["下麵"]}, 0),
        ({"model": "fast", "ignore": ["variant"]}, 0),
        ({"model": "fast", "threshold": 0.95}, 0),
        ({"model": FORMAT_1 / "model"}, 0),
    ],
)
def test_tables_obey_the_options_and_supplement_only_bundled_models(options, edit_count):
    edits = Checker(**options).check("請看下麵的說明。").edits
    assert sum(edit.kind == "variant" for edit in edits) == edit_count


def test_simplified_script_converts_only_the_particle_zhe():
    result = Checker(model="fast", script="simplified").check("他笑著说，这部名著的成就很显著。")
    assert result.corrected == "他笑着说，这部名著的成就很显著。"


@pytest.mark.parametrize(
    ("code", "sentence", "kind"), [("zh", "按步就班", "sound"), ("vi", "chia sẽ", "tone"), ("vi", "năng xuất", "sound")]
)
def test_table_edit_has_the_kind_that_a_model_edit_would_have(code, sentence, kind):
    assert [misspelling.kind for misspelling in find_misspellings(code, sentence)] == [kind]
