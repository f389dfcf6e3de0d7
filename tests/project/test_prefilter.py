import pytest

from tonespell.project.prefilter import could_file_contain_language


@pytest.mark.parametrize(
    "text",
    [
        "# 公圆",
        "Xin chào",
        "vie\u0323\u0302t",
        "Cam on ban da chia se",
        "Chao ban, toi la Nam",
        "nguwowif Vieetj ddang noi chuyeenj",
        r"a=\u516c\u5706",
        r'"\u{516c}"',
        r'"\U516C"',
        r'"\U00020000"',
        r'"\ud840\udc00"',
        r'"ch\xe0o"',
        "&#20844;",
        "&#x516c;",
        "ch&agrave;o",
    ],
)
def test_chinese_and_vietnamese_are_kept(text):
    assert could_file_contain_language(text.encode())


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_are_kept(encoding):
    assert could_file_contain_language("公园".encode(encoding))


def test_english_in_a_legacy_encoding_is_filtered_out():
    english = "Permission is granted. " * 100
    assert not could_file_contain_language(f"© André. {english}".encode("cp1252"))
    assert could_file_contain_language(f"公园 {english}".encode("gbk"))


@pytest.mark.parametrize(
    "text",
    ["", "Do not put it on the top, so we can run it.", "© André → café", "ma.co(tu) + 1", r"\u2014 &amp; \UFFFFFFFF"],
)
def test_other_text_is_filtered_out(text):
    assert not could_file_contain_language(text.encode())
