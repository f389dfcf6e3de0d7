import json

import pytest

from tonespell.formats import open_document
from tonespell.text.segmentation import OBJECT


def extract_prose(message):
    """Return the prose of `message`, with □ for an opaque span and ¶ for a boundary."""
    text = open_document(json.dumps(message, ensure_ascii=False).encode(), ".json").prose.text
    return text.removesuffix("\n\n").replace(OBJECT, "□").replace("\n\n", "¶")


@pytest.mark.parametrize(
    "placeholder",
    [
        *"%s %1$s %.2f %lld %@ %1$@ %#@tep@ %1 %L1 %% %(ten)s %<ten>s %{ten} ${ten} $tên $1 $t(a.b) @:a.b :ten".split(),
        *["{0}", "{名称}", "{n, number, ::currency/VND}", "{{ ten }}", "{% if a %}", "<%= ten %>", "(&F)", "（_F）"],
        *["{0,choice,0#a|1<{0} b}", "<tên tệp>", "<img alt='a'>", "<code>a <b>c</b></code>", r"C:\tep\nam", "a_b_c"],
    ],
)
def test_placeholder_is_one_opaque_token(placeholder):
    assert extract_prose(f"mở {placeholder} ra") == "mở □ ra"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("有{n, plural, offset:1 =0 {没有} other {#个{名}}}了", "有□没有¶□个□□了"),
        ("{g, select, 男 {{n, plural, one {他} other {他们}}} other {她}}", "□□他¶他们□¶她□"),
        ('<b>chia</b> <a href="公圆">sẻ</a><br/>với <0>bạn</0>', "chia sẻ¶với bạn"),
        (r"chào\nbạn\tnhé", "chào\nbạn\tnhé"),
        ("ch&agrave;o&nbsp;bạn", "chào□bạn"),
        ("&Tệp và L_ưu, Hà_Nội", "Tệp và Lưu, □"),
        ('bản %1.%2. Mở \\"tệp\\"', "bản □.□. Mở □tệp□"),
        ("[xem](/huong-dan) thêm", "[xem]□ thêm"),
        ("giảm 50% khi a < b và c > d", "giảm 50% khi a < b và c > d"),
    ],
)
def test_message_syntax_is_not_prose(message, expected):
    assert extract_prose(message) == expected


@pytest.mark.parametrize(
    "value",
    "nhap dang-nhap @string/名称 :名称 菜单.文件.打开 hướng-dẫn 用户_名称".split()
    + "/文档/公圆 图片/a.png 公圆.md https://a.cn/公圆".split(),
)
def test_identifier_is_not_prose(value):
    assert extract_prose(value) == ""


@pytest.mark.parametrize("value", ["Tệp", "是/否", "请打开config.json", "版本1.0已经发布", "dang nhap", "Lỗi."])
def test_short_value_is_prose(value):
    assert extract_prose(value) == value
