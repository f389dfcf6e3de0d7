import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonespell.dictionary.exact import Dictionary
from tonespell.edits import Edit
from tonespell.project.findings import suggest_allowed_term


@pytest.mark.parametrize(
    ("annotated_text", "expected"),
    [
        ("Bạn [Nguyển>Nguyễn] Hửu Thắng học giỏi", "Nguyển Hửu Thắng"),
        ("Bạn Nguyển [Hửu>Hữu] Thắng học giỏi", "Nguyển Hửu Thắng"),
        ("Xong rồi. Trần Thị [Hăng>Hằng] đã đến", "Trần Thị Hăng"),
        ("Tôi sống ở Buôn Ma [Thuộc>Thuột], Đắk Lắk", "Buôn Ma Thuộc"),
        ("Anh [Thắg>Thắng] đã đến", "Thắg"),
        ("Cảm ơn bạn đã chia [sẽ>sẻ].", "chia sẽ"),
        ("[Xử>Sử] dụng nó", "Xử dụng"),
        ("Tôi đang [hocj>học] tiếng Việt", "hocj"),
        ("我在知[呼>乎]上看到", "知呼"),
        ("我在[之>知]乎上看到", "之乎"),
        ("他喜欢刘[得>德]华的歌", "刘得华"),
        ("他喜歡劉[得>德]華的歌", "劉得華"),
        ("他每天都去公[圆>园]跑步", "公圆"),
        ("我们要再接再[励>厉]才行", "再接再励"),
        ("他高兴[的>地]跳起来", "高兴的跳"),
        ("他是工[>程]师", "工师"),
        ("[圆>园]", "圆"),
    ],
)
def test_term_is_the_enclosing_word_or_name(annotated_text, expected):
    before, source, target, after = re.split(r"[\[>\]]", annotated_text)
    edit = Edit(len(before), len(before + source), source, target, 0.9, "sound")
    assert suggest_allowed_term(before + source + after, edit) == expected


@given(st.data(), st.sampled_from([("", "我在知乎上看公园工程师的"), (" ", ["Bạn", "Lê", "Hửu", "chia", "hocj"])]))
def test_term_suppresses_its_edit(data, language):
    separator, tokens = language
    phrases = st.lists(st.sampled_from(tokens), min_size=1, max_size=6).map(separator.join)
    before, after = data.draw(phrases) + separator, separator + data.draw(phrases)
    source, target = data.draw(st.lists(st.sampled_from(["", *tokens]), min_size=2, max_size=2, unique=True))
    text, edit = before + source + after, Edit(len(before), len(before + source), source, target, 0.9, "sound")
    assert Dictionary([suggest_allowed_term(text, edit)], {}).apply_to_edits(text, [edit]) == []
