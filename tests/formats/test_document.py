"""The encoding of a text document is detected or declared, and preserved."""

import pytest

from tests.known_errors import fix_document
from tonespell import Edit, TonespellError
from tonespell.formats import open_document


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        *((codec, "\ufeff他每天都去公圆跑步。\r上课\r\n") for codec in ("utf-8", "utf-16-le", "utf-16-be")),
        ("utf-16-le", "他每天早上都去公圆跑步。\r\n"),
        ("gb18030", "他每天早上都去公圆跑步。\r\n"),
        ("cp950", "我們明天一起去圖書館看報紙，這是胎胚學‧的書。\r\n"),
    ],
)
def test_file_keeps_its_encoding(codec, text):
    assert fix_document(text.encode(codec), ".txt") == text.replace("圆", "园").replace("胎胚", "胚胎").encode(codec)


@pytest.mark.parametrize(
    ("extension", "header", "codec"),
    [
        (".html", '<meta charset="gb2312">', "gb18030"),
        (".html", "<!-- <meta charset=big5> --><meta http-equiv=Content-Type content='a; charset=GBK'>", "gbk"),
        (".html", '<meta charset="utf-16">', "utf-8"),
        (".html", '\ufeff<meta charset="gbk">', "utf-8"),
        (".xhtml", '<?xml version="1.0" encoding="GBK"?><meta charset="utf-8"/>', "gbk"),
        (".po", 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; "\n"charset=GBK\\n"\n\nmsgid "a"\nmsgstr ', "gbk"),
        (".po", 'msgid ""\nmsgstr "Content-Type: text/plain; charset=CHARSET\\n"\n\nmsgid "a"\nmsgstr ', "utf-8"),
    ],
)
def test_declared_charset_is_used(extension, header, codec):
    assert fix_document(f'{header}"公圆"'.encode(codec), extension) == f'{header}"公园"'.encode(codec)


def test_encoding_option_overrides_the_declaration():
    assert fix_document("<meta charset=gbk>公圆", ".html", encoding="utf-8") == "<meta charset=gbk>公园"


def test_windows_1258_gets_a_letter_and_a_combining_tone():
    text = "Ca\u0309m ơn ba\u0323n đa\u0303 đê\u0301n, tôi râ\u0301t vui đuoc gă\u0323p ba\u0323n."
    document = open_document(text.encode("cp1258"), ".txt")
    edit = Edit(text.index("đuoc"), text.index("đuoc") + 4, "đuoc", "được", 1.0, "tone")
    assert document.serialize([edit]) == text.replace("đuoc", "đươ\u0323c").encode("cp1258")


def test_unencodable_replacement_is_an_error():
    document = open_document("公圓".encode("big5"), ".txt", "big5")
    edit = Edit(1, 2, "圓", "园", 1.0, "sound")
    assert "cannot encode" in document.locate_edit(edit).reason
    with pytest.raises(TonespellError, match='big5 cannot encode "园"'):
        document.serialize([edit])
