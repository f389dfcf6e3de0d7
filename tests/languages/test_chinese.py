import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import texts
from tonespell.languages import LANGUAGES
from tonespell.languages.chinese.script import to_simplified

CHINESE = LANGUAGES["zh"]


@given(texts | st.text(st.characters(min_codepoint=0x3400, max_codepoint=0x9FFF)))
def test_simplification_preserves_length(text):
    assert len(to_simplified(text)) == len(text)


def test_both_scripts_normalize_to_the_same_tokens():
    tokens = [CHINESE.tokenize(text).normalized for text in ("他看著這裡,說「好」", "他看着这里，说“好”")]
    assert tokens[0] == tokens[1]


@pytest.mark.parametrize(
    ("text", "offset", "target", "expected"),
    [
        ("她的頭法很長", 3, "发", "髮"),
        ("我們法現了", 2, "发", "發"),
        ("她的头法很长", 3, "发", "发"),
        ("在這理，在那裏", 2, "里", "裏"),
    ],
)
def test_replacements_use_the_script_of_the_text(text, offset, target, expected):
    assert CHINESE.infer_style(text).render_replacement(target, text, offset, offset + 1) == expected


def test_an_ambiguous_sentence_uses_the_script_of_the_whole_text():
    assert CHINESE.infer_style("這是學校。我西望你好").render_replacement("习", "我西望你好", 1, 2) == "習"


@pytest.mark.parametrize(
    ("source", "target", "kind"),
    [("圆", "园", "sound"), ("槐", "愧", "shape"), ("的", "我", "wrong"), ("他", "她", None)],
)
def test_edit_kind_is_classified(source, target, kind):
    assert CHINESE.classify_edit(source, target, "có dấu") == kind


@pytest.mark.parametrize(
    "sentence",
    [
        "私は毎日図書館で勉強します。",
        "営業時間変更",
        "国際会議",
        "送料無料",
        "憲法은 國民의",
        "佢哋今日唔返工。",
        "hello",
    ],
)
def test_other_languages_do_not_match(sentence):
    assert not CHINESE.matches_language(sentence)


@pytest.mark.parametrize("sentence", ["會議延其", "系統設訂", "衞生署", "社群分類術語", "这个変化很大"])
def test_short_chinese_matches(sentence):
    assert CHINESE.matches_language(sentence)


def test_headings_of_a_japanese_document_are_skipped():
    text = "利用規約\n\nこの規約は、当社が提供するサービスの利用条件を定めるものです。\n\n这是中文。"
    assert [sentence for _, sentence in CHINESE.find_sentences(text)] == ["这是中文。"]


def test_hong_kong_variants_normalize_to_standard_forms():
    assert CHINESE.tokenize("衞生署敍述路綫").normalized == CHINESE.tokenize("卫生署叙述路线").normalized
