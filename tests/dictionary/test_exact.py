import json
import unicodedata

import pytest

from tonespell import Checker, Edit
from tonespell.dictionary.exact import Dictionary
from tonespell.edits import apply_edits


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他从北大毕业后去了中科院。", "他从北京大学毕业后去了中国科学院。"),
        ("她考上了东北大学。", "她考上了东北大学。"),
        ("học ở ĐH Huế, mã ĐHA", "học ở đại học Huế, mã ĐHA"),
        (unicodedata.normalize("NFD", "gửi thư điện tử"), unicodedata.normalize("NFD", "gửi ") + "email"),
        ("\ud800北大", "\ud800北京大学"),
    ],
)
def test_whole_words_are_replaced(text, expected):
    replacements = {"北大": "北京大学", "中科院": "中国科学院", "ĐH": "đại học", "thư": "thơ", "thư điện tử": "email"}
    assert apply_edits(text, Dictionary([], replacements).apply_to_edits(text, [])) == expected


def test_allowed_terms_take_precedence_over_replacements_and_edits():
    text = "北大荒的公圆"
    edits = [Edit(2, 2, "", "很", 0.9, "missing"), Edit(5, 6, "圆", "园", 0.9, "sound")]
    assert Dictionary(["北大荒"], {"北大荒": "荒地"}).apply_to_edits(text, edits) == edits[1:]


def test_an_allowed_term_suppresses_model_edits():
    text = "我以经去过公圆了。"
    assert Checker(allow=["公圆"]).check(text).corrected == "我已经去过公圆了。"


def test_no_part_of_a_url_or_a_placeholder_is_replaced():
    text = "ko {ko} https://a.vn/ko TP.HCM"
    dictionary = Dictionary([], {"ko": "không", "TP.HCM": "Sài Gòn"})
    assert apply_edits(text, dictionary.apply_to_edits(text, [])) == "không {ko} https://a.vn/ko Sài Gòn"


def test_the_reported_vocabulary_cases_pass(data):
    for case in map(json.loads, (data.parent / "cases/vocabulary.jsonl").read_text(encoding="utf-8").splitlines()):
        assert Checker(**case["options"]).check(case["input"]).corrected == case["expected"]


@pytest.mark.parametrize("wrap", ["\n", " \r\n  ", "\v"])
def test_an_allowed_term_matches_across_a_line_break(wrap):
    text = f"一{wrap}二 a{wrap}chia{wrap}sẽ sẽ 公{wrap}圆圆"
    edits = [
        Edit(offset, offset + 1, letter, "x", 1, "wrong") for offset, letter in enumerate(text) if letter in "aẽ圆"
    ]
    assert Dictionary(["chia sẽ", "公圆"], {}).apply_to_edits(text, edits) == [edits[0], edits[3], edits[5]]
