import pytest

from tonespell import Checker


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("星栎云盘", "请把合同上传到星砾云盘。", "请把合同上传到星栎云盘。"),
        ("星栎云盘", "請把合同上傳到星礫雲盤。", "請把合同上傳到星櫟雲盤。"),
        ("衣心一意", "她一心一意照顾孩子。", "她一心一意照顾孩子。"),
        ("Sao Khuê Xanh", "Tôi làm việc ở Sao Khuê Sanh.", "Tôi làm việc ở Sao Khuê Xanh."),
    ],
)
def test_a_fuzzy_match_is_corrected_unless_its_ngrams_are_common(term, text, expected):
    assert Checker(allow=[term]).check(text).corrected == expected
