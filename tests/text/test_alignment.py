import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonespell.text.alignment import align_tokens

token_lists = st.lists(st.sampled_from(["a", "b", "ab", "ba", "c", "abc"]), max_size=9)


@given(token_lists, token_lists)
def test_applying_the_changes_gives_the_target(source, target):
    for start, end, replacement in reversed(align_tokens(source, target)):
        source = [*source[:start], *replacement, *source[end:]]
    assert source == target


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("chia sẽ nhé", "chia sẻ nhé", [(1, 2, ("sẻ",))]),
        ("họcsinh gioi", "học sinh giỏi", [(0, 1, ("học", "sinh")), (1, 2, ("giỏi",))]),
        ("ngh iệm thu", "nghiệm thu", [(0, 2, ("nghiệm",))]),
        ("ở cty nay", "ở công ty này", [(1, 2, ("công", "ty")), (2, 3, ("này",))]),
        ("工 师", "工 程 师", [(1, 1, ("程",))]),
    ],
)
def test_changes_are_minimal(source, target, expected):
    assert align_tokens(source.split(), target.split()) == expected
