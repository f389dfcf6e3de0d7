import pytest
from hypothesis import given

from tests.strategies import texts
from tonespell import Checker
from tonespell.text.identifiers import find_identifiers, mask_identifiers


@pytest.mark.parametrize(
    ("prefix", "identifier", "suffix"),
    [
        ("详见 ", "https://example.org/wiki/公圆跑步", " 这个页面。"),
        ("详见：", "https://example.org/wiki/Python按装?q=以经#公圆", "。"),
        ("详见", "https://example.org/wiki/公圆跑步", "，谢谢"),
        ("请访问", "https://example.org/docs", "了解详情"),
        ("请访问 ", "www.example.org", "了解详情"),
        ("", "obsidian://open/公圆跑步", ""),
        ("见 ", "example.org/公圆跑步", " 页面"),
        ("放到", "/home/用户/文挡", "。"),
        ("", "C:\\用户\\按装软件", ""),
        ("打开", "$HOME/按装软件", "。"),
        ("", "${HOME}/按装软件", ""),
        ("", "%APPDATA%\\按装软件", ""),
        ("打开 ", "./如何按装软件", " 目录"),
        ("", "如何按装软件.docx", ""),
        ("见：", "docs/如何按装-v2.md", "。"),
        ("Xem ", "/bai-viet/huong-dan-cai-dat", "."),
        ("(", "anh/cach-nau-pho.jpg", ")"),
        ("Mở ", "tài_liêu/báo-cao.PDF", " nhé"),
        ("git checkout ", "sua-loi-dang-nhap", ""),
        ("thẻ ", "cai-dat", ", rồi"),
        ("Gửi ", "nguyen-van-an@cong-ty.vn", "."),
        ("", "Huong-Dan-Cai-Dat", ""),
    ],
)
def test_identifier_is_found(prefix, identifier, suffix):
    assert find_identifiers(prefix + identifier + suffix) == [(len(prefix), len(prefix) + len(identifier))]


@pytest.mark.parametrize(
    "text",
    [
        "输入/输出和男/女/其他",
        "使用.net开发",
        "anh/chị và/hoặc",
        "Hà Nội-Hải Phòng",
        "2024-01-02",
        "COVID-19",
        "5 km/h",
    ],
)
def test_prose_has_no_identifiers(text):
    assert find_identifiers(text) == []


@given(texts)
def test_han_characters_elsewhere_do_not_affect_identifiers(text):
    assert find_identifiers(f"{text} 中") == find_identifiers(text)


@given(texts)
def test_masking_changes_only_identifiers(text):
    masked = mask_identifiers(text)
    inside = {offset for span in find_identifiers(text) for offset in range(*span)}
    assert {offset for offset, pair in enumerate(zip(text, masked, strict=True)) if len(set(pair)) > 1} == inside


@pytest.mark.parametrize(
    "options", [{}, {"script": "traditional"}, {"replace": {"跑步": "散步", "dan": "dẫn"}}, {"language": "vi"}]
)
def test_no_option_edits_an_identifier(options):
    text = "https://example.org/wiki/他去公圆跑步\n/bai-viet/huong-dan-cai-dat-phan-mem\nanh/cach-nau-pho-bo-ngon.jpg"
    assert Checker(model="fast", **options).check(text).edits == ()


def test_prose_beside_an_identifier_is_corrected(checker):
    text = "我以经看了 https://example.org/wiki/公圆跑步 这个页面。"
    assert checker.check(text).corrected == text.replace("以经", "已经")
