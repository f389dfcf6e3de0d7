"""Mapping an edit of the prose to the source, or reporting it as unsafe."""

import re

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.cases import join_fragments
from tests.known_errors import fix_document
from tonespell import Edit
from tonespell.edits import apply_edits
from tonespell.formats import open_document
from tonespell.formats.prose import UnsafeEdit
from tonespell.formats.segment_table import ROWS_PER_BLOCK


def locate_edit(source, extension, pattern, replacement):
    """Return the edit of `source` that replaces group 1 of `pattern` in its prose."""
    document = open_document(source.encode(), extension)
    match = re.search(pattern, document.prose.text)
    return document.locate_edit(Edit(*match.span(1), match[1], replacement, 1.0, "typo"))


@pytest.mark.parametrize(
    ("source", "extension", "pattern", "replacement", "expected"),
    [
        ("gặp anh **anh** ấy", ".md", "anh( anh)", "", "gặp **anh** ấy"),
        ("gặp **anh** anh ấy", ".md", "(anh )anh", "", "gặp **anh** ấy"),
        ("看[书](a)书吧", ".md", "(书)书", "", "看[书](a)吧"),
        ("<p>gặp anh <a>anh</a> ấy", ".html", "anh( anh)", "", "<p>gặp <a>anh</a> ấy"),
        ("xem[trang](a)", ".md", "(xemtrang)", "xem trang", "xem [trang](a)"),
        ("[xem](a)trang", ".md", "(xemtrang)", "xem trang", "[xem](a) trang"),
        ("**xem**trang", ".md", "xem()", " ", "**xem** trang"),
        ("[工](a)师", ".md", "工()", "程", "[工](a)程师"),
        ("**ng**uoii ta", ".md", "(nguoii)", "người", "**ng**ười ta"),
        ("0:01 --> 0:02\n<i>xem</i>trang", ".srt", "(xemtrang)", "xem trang", "0:01 --> 0:02\n<i>xem</i> trang"),
    ],
)
def test_edit_beside_markup_keeps_the_content_of_the_markup(source, extension, pattern, replacement, expected):
    edit = locate_edit(source, extension, pattern, replacement)
    assert not isinstance(edit, UnsafeEdit)
    assert apply_edits(source, [edit]) == expected


@pytest.mark.parametrize(
    ("source", "extension", "pattern", "replacement", "reason"),
    [
        ("**anh** [anh](a)", ".md", "anh( anh)", "", "markup"),
        ("看[的](a)书", ".md", "(的)", "", "markup"),
        ("**看**的**书**", ".md", "(的)", "", "markup"),
        ("**xem**[trang](a)", ".md", "(xemtrang)", "xem trang", "markup"),
        ("北<a>大</a>", ".html", "(北大)", "首都的学校", "markup"),
        ("anh\nanh", ".md", "anh(\vanh)", "", "line break"),
        ("---\ntitle: 甲\n---\n", ".md", "(甲)", "a: b", "front matter"),
        ("a,甲\n", ".csv", "(甲)", "a,b", "quotes"),
        ("a = '甲'\n", ".rb", "(甲)", "乙", "no reader"),
        ("#!/bin/sh\necho 甲\n", "", "(甲)", "乙", "no reader"),
    ],
)
def test_unsafe_edit_has_a_reason_and_a_location(source, extension, pattern, replacement, reason):
    edit = locate_edit(source, extension, pattern, replacement)
    assert reason in edit.reason
    assert edit.original == source[edit.start : edit.end] != ""


def test_offsets_hold_across_the_blocks_of_the_segment_table():
    assert fix_document("公<b>圆</b>" * 3 * ROWS_PER_BLOCK, ".html") == "公<b>园</b>" * 3 * ROWS_PER_BLOCK


@given(
    join_fragments("a", "b", " ", "**a**", "*b a*", "[a](u)", "[b **a**](u)", "~~a~~", "<i>a</i>", max_size=6),
    st.data(),
)
def test_safe_edit_keeps_the_elements_and_gives_the_corrected_prose(body, data):
    source = f"a {body} a"
    document = open_document(source.encode(), ".md")
    prose = document.prose.text
    start = data.draw(st.integers(4, len(prose) - 4))
    end = data.draw(st.integers(start, len(prose) - 4))
    edit = Edit(start, end, prose[start:end], data.draw(join_fragments("a", "c", " ", max_size=3)), 1.0, "typo")
    source_edit = document.locate_edit(edit)
    assert source_edit.original == source[source_edit.start : source_edit.end]
    # Adjacent delimiters can parse as literal text, which an edit may then delete.
    if not isinstance(source_edit, UnsafeEdit) and not re.search("[*~]", prose):
        result = apply_edits(source, [source_edit])
        tags = [re.findall("<[^>]*>", pyromark.html(text)) for text in (source, result)]
        assert tags[0] == tags[1]
        assert open_document(result.encode(), ".md").prose.text == apply_edits(prose, [edit])
