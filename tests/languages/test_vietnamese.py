import pytest

from tonespell.languages import LANGUAGES
from tonespell.languages.vietnamese.keyboard import TELEX, VNI, from_keystrokes, to_keystrokes
from tonespell.languages.vietnamese.syllable import load_syllable_counts, normalize_nfd, normalize_token, parse_syllable

VIETNAMESE = LANGUAGES["vi"]


@pytest.mark.parametrize(
    ("surface_form", "expected"),
    [
        ("Hoà", "hòa"),
        (normalize_nfd("THUỶ"), "thủy"),
        ("hòan", "hòan"),
        ("quý", "quý"),
        ("Ðà", "đà"),
        ("2024", "1111"),
        ("tiế\u00adng", "tiếng"),
    ],
)
def test_token_is_normalized(surface_form, expected):
    assert normalize_token(surface_form) == expected


def test_every_syllable_round_trips_through_parsing():
    assert [word for word in load_syllable_counts() if parse_syllable(word).spell_word() != word] == []


@pytest.mark.parametrize("method", [TELEX, VNI])
def test_common_syllables_round_trip_through_keystrokes(method):
    common_words = [word for word, count in load_syllable_counts().items() if count > 500 and "oo" not in word]
    assert [word for word in common_words if from_keystrokes(to_keystrokes(word, method)) != word] == []


@pytest.mark.parametrize(
    ("keys", "word"), [("nguowif", "người"), ("tie61ng", "tiếng"), ("trứơc", "trước"), ("hello", None)]
)
def test_unconverted_keystrokes_are_decoded(keys, word):
    assert from_keystrokes(keys) == word


@pytest.mark.parametrize(
    ("text", "original", "target", "expected"),
    [
        ("khoá và hoa", "hoa", "hòa", "hoà"),
        ("khóa và hoa", "hoa", "hòa", "hòa"),
        ("vật li", "li", "lý", "lí"),
        ("vật ly", "ly", "lí", "lý"),
        ("Chia Sẽ", "Sẽ", "sẻ", "Sẻ"),
        ("CHIA SẼ", "SẼ", "sẻ", "SẺ"),
        ("Cty này", "Cty", "công ty", "Công ty"),
        (normalize_nfd("bạn chia sẽ"), normalize_nfd("sẽ"), "sẻ", normalize_nfd("sẻ")),
        (normalize_nfd("bạn chia se"), "se", "sẻ", normalize_nfd("sẻ")),
    ],
)
def test_replacements_use_the_style_of_the_text(text, original, target, expected):
    start = text.rindex(original)
    assert VIETNAMESE.infer_style(text).render_replacement(target, text, start, start + len(original)) == expected


@pytest.mark.parametrize(
    ("source", "target", "kind"),
    [
        ("sẽ", "sẻ", "tone"),
        ("duoc", "được", "diacritics"),
        ("hocj", "học", "keystrokes"),
        ("xử", "sử", "sound"),
        ("trĩ", "chỉ", "sound"),
        ("ko", "không", "abbreviation"),
        ("tromg", "trong", "typo"),
        ("lí", "lý", None),
        ("anh", "trường", None),
    ],
)
def test_edit_kind_is_classified(source, target, kind):
    assert VIETNAMESE.classify_edit(source, target, "có dấu") == kind


@pytest.mark.parametrize("sentence", ["Tôi dùng Windows.", "Hoc sinh dang lam bai tap", "chia sẽ", "Cảm ơn!"])
def test_vietnamese_matches(sentence):
    assert VIETNAMESE.matches_language(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "I can do it, so let me go on.",
        "Il a mangé la pomme là-bas.",
        "O João não tem pão.",
        "Sí, tú y qué más.",
        "Nǐ hǎo, wǒ shì xué shēng.",
        "ni hao ma wo hen hao",
        "OK",
    ],
)
def test_other_languages_do_not_match(sentence):
    assert not VIETNAMESE.matches_language(sentence)


def test_training_lines_are_standardized_or_dropped():
    assert VIETNAMESE.clean_line("Họ đã Hòan thành.") == "Họ đã Hoàn thành."
    assert VIETNAMESE.clean_line("Họ đươc khen.") is None


@pytest.mark.parametrize(("source", "target"), [("fí", "phí"), ("zá", "giá"), ("wy", "quy"), ("cóóó", "có")])
def test_teencode_is_an_abbreviation_at_any_edit_distance(source, target):
    assert VIETNAMESE.classify_edit(source, target, "có dấu") == "abbreviation"


@pytest.mark.parametrize(
    ("sentence", "index", "target", "expected"),
    [
        ("Ông Lò Văn Pản đến", 3, "bản", True),
        ("Tui hỏi ảnh rồi", 2, "anh", True),
        ("Tui hỏi ảnh rồi", 2, "ánh", False),
        ("Pản tin hôm nay", 0, "bản", False),
        ("Ông ở Hà Nooij", 3, "nội", False),
        ("Toi o Ha Noi", 3, "nội", False),
    ],
)
def test_edits_of_names_and_southern_pronouns_are_high_risk(sentence, index, target, expected):
    assert VIETNAMESE.is_high_risk_edit(sentence, VIETNAMESE.tokenize(sentence)[index], target) == expected
