from unittest.mock import patch

import pytest
from hypothesis import given

from tests.formats.cases import expand_cases, join_fragments
from tests.known_errors import fix_document
from tonespell import Edit
from tonespell.formats import open_document
from tonespell.formats.html import tokenizer

CASES = {
    ".html": [
        "<title>公⟦圆|园⟧</title><p class=公圆 title='公⟦圆|园⟧'>公<em>⟦圆|园⟧</em>&nbsp;&amp;</p><p>公</p><p>圆</p>",
        '<script>"<p>公圆"</script><style>/*公圆*/</style><pre><pre>公圆</pre>公圆</pre><!-- 公圆 -->公⟦圆|园⟧',
        '<a href="公圆>公圆">去公\n   ⟦圆|园⟧</a> a < b 公⟦&#22278;|&#22253;⟧ chia s⟦&#7869;|&#7867;⟧',
        "<ruby>公<rt>公圆</ruby><ruby>⟦圆|园⟧<rt>yuán</rt></ruby>",
        "⟦甲|&lt;&quot;a,b&quot; &amp; *c*&gt;⟧",
        "<?xml:namespace prefix = o /><p>公⟦圆|园⟧<script-editor>公⟦圆|园⟧</script-editor><!-->公⟦圆|园⟧",
        '<script src="a"/>f("公圆")</script>公⟦圆|园⟧<textarea placeholder="公⟦圆|园⟧">公圆</textarea>',
        '<?php echo $a->b("公圆") ?>公⟦圆|园⟧<% if (a > "公圆") %>{{ a || "公圆" }}',
        '<div lang="ja" title="公圆">公圆<p lang="zh-Hant">公⟦圆|园⟧</p><p>公圆</div>公⟦圆|园⟧',
        '<p lang="ja">公圆<p>公⟦圆|园⟧<ul><li lang=fr><b>chia sẽ<li>chia ⟦sẽ|sẻ⟧</ul><br lang=ja>公⟦圆|园⟧',
        '<p xml:lang="ja">公圆</p><p lang="">公⟦圆|园⟧</p><p lang="{{ lang }}">公⟦圆|园⟧</p>',
        '<html lang="en"><p>公⟦圆|园⟧</p><p>chia <b>⟦sẽ|sẻ⟧</b></p><p lang="en">公圆</p>',
        '<html lang="ja"><body><p>公圆</p></body></html>公圆',
    ],
    ".xhtml": ['<head><script src="a"/><title/></head><p>公⟦圆|园⟧</p><script>"公圆"</script>'],
}


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases(CASES))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected


def test_page_in_another_language_keeps_only_unmistakable_text():
    prose = open_document('<html lang="fr"><p>du thé</p><p>Cảm ơn</p><p>你好</p>'.encode(), ".html").prose
    assert prose.text.split() == ["Cảm", "ơn", "你好"]


def test_html_gets_character_references_for_what_its_charset_cannot_encode():
    document = open_document(b"<meta charset=ISO-8859-1>\x93c\xe1m\x94", ".html")
    start = document.prose.text.index("“cám”") + 1
    edit = document.locate_edit(Edit(start, start + 3, "cám", "cảm", 1.0, "tone"))
    assert document.serialize([edit]) == b"<meta charset=ISO-8859-1>\x93c&#7843;m\x94"


@given(join_fragments("甲", "\n", "<", ">", "<b>", "</b>", "&amp;", "&", "<!--", "-->", "<script>", "</script>", "</>"))
def test_html_gives_the_same_prose_in_chunks(source):
    expected = open_document(source.encode(), ".html").prose.text
    with patch.object(tokenizer, "_CHUNK_LENGTH", 2):
        assert open_document(source.encode(), ".html").prose.text == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<a><strong>Kế tiếp</strong>1.4. Vai trò</a>", ["Kế tiếp", "1.4. Vai trò"]),
        ("<a>Trang chủ</a><a>&Yacute; kiến</a>", ["Trang chủ", "Ý kiến"]),
        ("<span><em>CÔNG CU\u0323</em></span>Ca\u0300i đặt", ["CÔNG CU\u0323", "Ca\u0300i đặt"]),
        ("<b>T</b>ƯỞNG <b>C</b>ảm <b>CH</b>Ú Ý", ["TƯỞNG Cảm CHÚ Ý"]),
        ("5 m<sup>2</sup> H<sub>2</sub>O trong<a>Phần 2</a>", ["5 m2 H2O trongPhần 2"]),
        ("<a>中国</a><a>北京</a>2008", ["中国北京2008"]),
    ],
)
def test_end_tag_separates_labels_but_not_the_letters_of_a_word(source, expected):
    assert open_document(source.encode(), ".html").prose.text.split("\n\n") == expected
