import pytest

from tonespell import Checker


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({"script": "simplified"}, "我以經到了這裡。皇后来了。", "我已经到了这里。皇后来了。"),
        ({"script": "traditional"}, "后来他以经剪了头发。皇后來了。", "後來他已經剪了頭髮。皇后來了。"),
        ({"tone_style": "new"}, "Chị Thủy mua ổ khóa ở Thanh Hoá.", "Chị Thuỷ mua ổ khoá ở Thanh Hoá."),
        ({"tone_style": "old", "allow": ["Thuỷ"]}, "Chị Thuỷ mua ổ khoá.", "Chị Thuỷ mua ổ khóa."),
        (
            {"ignore": ["restoration"]},
            "Toi dang hoc tieng Viet. Cảm ơn đã chia sẽ.",
            "Toi dang hoc tieng Viet. Cảm ơn đã chia sẻ.",
        ),
        ({"ignore": ["particle"]}, "他跑的很快，以经到了。", "他跑的很快，已经到了。"),
    ],
)
def test_style_and_ignore_options_are_applied(options, text, expected):
    assert Checker(**options).check(text).corrected == expected
