from hypothesis import given
from hypothesis import strategies as st

from tonespell.text.offsets import OffsetMap


@given(st.text("a工\u0301😀\r\n\u2028"), st.sampled_from([("utf-8", 1), ("utf-16", 2), ("utf-32", 4)]))
def test_offsets_count_code_units(text, encoding):
    name, size = encoding
    offsets = OffsetMap(text, name)
    for index in range(len(text) + 1):
        assert offsets.to_code_units(index) == len(text[:index].encode(name + "-le" * (size > 1))) // size
