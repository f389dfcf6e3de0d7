import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import texts
from tonespell.text.segmentation import (
    LATIN,
    VERBATIM,
    Tokens,
    find_latin_words,
    find_token_spans,
    split_sentences,
    split_windows,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你好！他说：“走吧。”我们走了", ["你好！", "他说：“走吧。”", "我们走了"]),
        ("Tôi ở TP. Huế. Còn bạn? Ở đâu", ["Tôi ở TP. Huế.", "Còn bạn?", "Ở đâu"]),
        ("Giá 3.5 triệu, v.v. và hơn nữa.", ["Giá 3.5 triệu, v.v. và hơn nữa."]),
        ("一\r\n\r\n二\t三", ["一", "二", "三"]),
        ("通知\n请大家按时参加明天的会\n议，不要迟到。", ["通知", "请大家按时参加明天的会\n议，不要迟到。"]),
        ("Cảm ơn bạn đã đến và chia\r\nsẻ với\nchúng tôi.", ["Cảm ơn bạn đã đến và chia\r\nsẻ với\nchúng tôi."]),
        ("今天天气很好\n我们出去玩吧", ["今天天气很好", "我们出去玩吧"]),
        ("- mua rau và thịt\n- mua cá.", ["- mua rau và thịt", "- mua cá."]),
        (" \n ", []),
    ],
)
def test_text_is_split_into_sentences(text, expected):
    assert [sentence.strip() for _, sentence in split_sentences(text)] == expected


@given(texts)
def test_sentence_splitting_drops_only_whitespace(text):
    sentences = list(split_sentences(text))
    assert all(text[offset : offset + len(sentence)] == sentence for offset, sentence in sentences)
    assert "".join("".join(sentence for _, sentence in sentences).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "verbatim",
    [
        "https://a.vn/xin-chao?q=1",
        "toi@vi.du.vn",
        "tep_tin.txt",
        "TP.HCM",
        "%s",
        "%(ten)s",
        "{姓名}",
        "{{ a.b }}",
        "@ban",
    ],
)
def test_a_url_or_placeholder_is_one_verbatim_token(verbatim):
    assert find_token_spans(f"看{verbatim}，") == [
        (0, 1, False),
        (1, 1 + len(verbatim), True),
        (1 + len(verbatim), 2 + len(verbatim), False),
    ]


@given(st.integers(0, 700), st.integers(8, 130))
def test_window_cores_partition_the_tokens_and_have_context(length, size):
    windows = split_windows(length, size)
    assert [index for window in windows for index in range(window.core_start, window.core_end)] == list(range(length))
    for start, end, core_start, core_end in windows:
        assert end - start <= size
        assert core_start - start >= min(core_start, size // 8)
        assert end - core_end >= min(length - core_end, size // 8)


@given(texts)
def test_latin_words_match_the_latin_tokens(text):
    tokens = (text[start:end] for start, end, verbatim in find_token_spans(text) if not verbatim)
    assert find_latin_words(text) == [token for token in tokens if re.match(f"[{LATIN}]", token)]


@given(texts, st.integers(0, 12), st.integers(0, 12))
def test_tokens_and_their_slices_have_the_offsets_of_their_spans(text, slice_start, slice_end):
    expected = [
        (start, end, VERBATIM if verbatim else text[start:end].upper())
        for start, end, verbatim in find_token_spans(text)
    ]
    tokens = Tokens.from_sentence(text, str.upper)
    assert list(tokens) == expected
    assert list(tokens[slice_start:][:slice_end]) == expected[slice_start:][:slice_end]
    assert list(tokens[slice_start:slice_end][1:]) == expected[slice_start:slice_end][1:]
