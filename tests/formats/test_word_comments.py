"""The comments that explain tracked changes, and the locations of findings, in Word documents."""

import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.test_word import (
    BOLD,
    CONTENT,
    MISSPELLED_PARAGRAPH,
    create_control,
    create_text_box,
    locate_edit,
    query_xpath,
    read_part,
)
from tests.known_errors import fix_document
from tonespell import Edit
from tonespell.edits import EDIT_KINDS
from tonespell.formats import open_document
from tonespell.formats.messages import format_comment, select_locale
from tonespell.formats.prose import UnsafeEdit
from tonespell.formats.word import comments
from tools.docx_builder import CONTENT_TYPE, WORD_NAMESPACE, create_docx, create_paragraph, create_run
from tools.office_builder import create_package

RELATIONSHIPS = "word/_rels/document.xml.rels"
COMMENTS_TYPE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/comments"


def add_parts(data, parts):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return create_package({name: archive.read(name).decode() for name in archive.namelist()} | parts)


def create_relationships(relationship_type, target):
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{relationship_type}" Target="{target}"/></Relationships>'
    )


def list_comments(data, name="word/comments.xml"):
    """Return the text in the range of each comment, with deleted text, and the comment's lines."""
    ranges, open_ids, references = {}, set(), []
    for element in query_xpath(data, "//w:*"):
        tag, identifier = element.tag.partition("}")[2], element.get(f"{{{WORD_NAMESPACE}}}id")
        if tag == "commentRangeStart":
            assert ranges.setdefault(identifier, []) == []
            open_ids.add(identifier)
        elif tag == "commentRangeEnd":
            open_ids.remove(identifier)
        elif tag == "commentReference":
            references.append(identifier)
        for identifier in open_ids if tag in ("t", "delText") else ():
            ranges[identifier].append(element.text)
    assert not open_ids
    assert sorted(ranges) == sorted(references) == sorted(query_xpath(data, "//w:comment/@w:id", name))
    return [
        ("".join(texts), query_xpath(data, f"//w:comment[@w:id={identifier}]//w:t/text()", name))
        for identifier, texts in ranges.items()
    ]


def apply_edit(data, original, *fields):
    document = open_document(data, ".docx")
    start = document.prose.text.index(original)
    return document.serialize([document.locate_edit(Edit(start, start + len(original), original, *fields))])


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("这个公圆", ("圆", "园", 0.9, "sound", ("元", "")), ["音同或音近的别字：“圆” → “园”", "其他改法：“元”、删去"]),
        ("這個已以", ("以", "", 0.9, "extra"), ["贅字：刪去「以」"]),
        ("chia sẽ", ("sẽ", "sẻ", 0.9, "tone", ("xẻ", "<&")), ["Sai dấu thanh: “sẽ” → “sẻ”", "Gợi ý: “xẻ”, “<&”"]),
        ("这是 Git", ("Git", "git", 0.9, "dictionary"), ["替换表规定的写法：“Git” → “git”"]),
        ("Use Git", ("Git", "git", 0.9, "dictionary"), ["From the list of replacements: “Git” → “git”"]),
    ],
)
def test_comment_has_the_reason_and_alternatives_in_the_texts_language(text, fields, expected):
    ((anchor_text, lines),) = list_comments(apply_edit(create_docx(create_paragraph(create_run(text))), *fields))
    assert (anchor_text, lines[:-2], lines[-1][-3:]) == (fields[0] + fields[1], expected, "90%")


def test_every_kind_has_its_own_reason():
    def find_unlabeled_kinds(original, context):
        edits = [Edit(0, 1, original, original if kind == "unknown" else "", 1.0, kind) for kind in EDIT_KINDS]
        lines = {edit.kind: format_comment(edit, select_locale(edit, context, 0))[0] for edit in edits}
        reasons = {kind: line.replace("：", ":").partition(":")[0] for kind, line in lines.items()}
        return {kind for kind in EDIT_KINDS if reasons[kind] == reasons["wrong"]}

    assert find_unlabeled_kinds("圆", "这") == find_unlabeled_kinds("圓", "這")
    assert find_unlabeled_kinds("圆", "这") & find_unlabeled_kinds("sẽ", "Cảm ơn bạn") == {"wrong"}


def test_unknown_word_gets_one_comment_and_no_change():
    before = create_docx(create_paragraph(create_run("Tôi ngh") + create_run("iêg đầu", BOLD)))
    after = apply_edit(before, "nghiêg", "nghiêg", 0.8, "unknown", ("nghiêng",))
    reason = "Không có trong từ điển, chưa rõ cách sửa: “nghiêg”"
    assert list_comments(after) == [("nghiêg", [reason, "Gợi ý: “nghiêng”", "Mức độ: cảnh báo"])]
    assert not query_xpath(after, "//w:ins | //w:del")
    assert query_xpath(after, "//w:r[w:rPr/w:b]/w:t/text()") == ["iêg", " đầu"]
    assert apply_edit(after, "nghiêg", "nghiêg", 0.7, "unknown") == after


@pytest.mark.parametrize(
    ("parts", "file_name", "relationship_ids"),
    [
        ({}, "comments.xml", ["rId1"]),
        ({RELATIONSHIPS: create_relationships("a/styles", "styles.xml")}, "comments.xml", ["rId1", "rId2"]),
        ({RELATIONSHIPS: create_relationships(COMMENTS_TYPE, "missing.xml")}, "comments.xml", ["rId2"]),
        ({"word/Comments.xml": "unrelated"}, "comments1.xml", ["rId1"]),
    ],
)
def test_new_comments_part_is_declared(parts, file_name, relationship_ids):
    after = fix_document(add_parts(create_docx(MISSPELLED_PARAGRAPH), parts), ".docx")
    assert len(list_comments(after, f"word/{file_name}")) == 1
    assert query_xpath(after, "/*/*/@Id", RELATIONSHIPS) == relationship_ids
    assert query_xpath(after, f"/*/*[@Type='{COMMENTS_TYPE}']/@Target", RELATIONSHIPS) == [file_name]
    content_types = query_xpath(after, f"/*/*[@PartName='/word/{file_name}']/@ContentType", "[Content_Types].xml")
    assert content_types == [f"{CONTENT_TYPE}.comments+xml"]


def test_existing_comments_are_kept():
    marks = f'<w:commentRangeStart w:id="1"/>{create_run("公圆")}<w:commentRangeEnd w:id="1"/>'
    comment = f'<w:comment w:id="1" w:author="A">{create_paragraph(create_run("原有"))}</w:comment>'
    parts = {
        RELATIONSHIPS: create_relationships(COMMENTS_TYPE, "notes.xml"),
        "word/notes.xml": f'<w:comments xmlns:w="{WORD_NAMESPACE}">{comment}</w:comments>',
    }
    before = add_parts(create_docx(create_paragraph(f'{marks}<w:r><w:commentReference w:id="1"/></w:r>')), parts)
    after = fix_document(before, ".docx")
    existing, added = list_comments(after, "word/notes.xml")
    assert (existing, added[0]) == (("公圆园", ["原有"]), "圆园")
    assert all(read_part(after, name) == read_part(before, name) for name in (RELATIONSHIPS, "[Content_Types].xml"))


def test_comment_for_a_footnote_is_on_its_reference_mark():
    note = f'<w:footnote w:id="2">{MISSPELLED_PARAGRAPH}</w:footnote>'
    notes = f'<w:footnotes xmlns:w="{WORD_NAMESPACE}">{note}</w:footnotes>'
    parts = {RELATIONSHIPS: create_relationships("a/footnotes", "footnotes.xml"), "word/footnotes.xml": notes}
    body = create_paragraph('<w:r><w:t>书书和</w:t><w:footnoteReference w:id="2"/></w:r>')
    before = add_parts(create_docx(body), parts)
    after = fix_document(before, ".docx")
    assert [anchor_text for anchor_text, _ in list_comments(after)] == ["书", "和"]
    assert query_xpath(after, "//w:commentRangeStart/following-sibling::*[1]/w:footnoteReference")
    assert b"comment" not in read_part(after, "word/footnotes.xml")
    document = open_document(before, ".docx")
    assert document.describe_location(document.text.index("圆")) == "footnote › 公圆"


@pytest.mark.parametrize(
    "content",
    [create_text_box(MISSPELLED_PARAGRAPH, MISSPELLED_PARAGRAPH), create_control(create_run("公圆"), "<w:text/>")],
)
def test_comment_is_outside_a_text_box_or_plain_text_control(content):
    after = fix_document(create_docx(create_paragraph(content)), ".docx")
    assert len(list_comments(after)) == len(query_xpath(after, "/*/w:body/w:p/w:commentRangeStart")) == 1


@pytest.mark.parametrize(
    "before", [create_docx("", create_run("公圆")), create_docx(create_control(MISSPELLED_PARAGRAPH, "<w:text/>"))]
)
def test_change_has_no_comment_where_word_allows_none(before):
    after = fix_document(before, ".docx")
    assert "公园" in open_document(after, ".docx").text
    assert zipfile.ZipFile(io.BytesIO(after)).namelist() == zipfile.ZipFile(io.BytesIO(before)).namelist()
    assert apply_edit(before, "圆", "圆", 0.8, "unknown") == before


def test_changes_beyond_the_comment_limit_have_no_comment(monkeypatch):
    monkeypatch.setattr(comments, "MAX_COMMENTS", 2)
    after = fix_document(create_docx(MISSPELLED_PARAGRAPH * 3), ".docx")
    assert (len(list_comments(after)), len(query_xpath(after, "//w:ins"))) == (2, 3)


@settings(max_examples=60)
@given(CONTENT, st.data())
def test_each_edit_has_one_comment_whose_range_holds_its_revisions(content, data):
    document, edits = open_document(create_docx(create_paragraph(content + create_run("aaaa"))), ".docx"), []
    for start in range(0, len(document.text) - 3, 2):
        original = document.text[start : (end := start + data.draw(st.integers(0, 2)))]
        edit = locate_edit(document, start, end, data.draw(st.sampled_from(["c", "cc", original.strip() or "c"])))
        edits += [] if isinstance(edit, UnsafeEdit) else [edit]
    if edits:
        after = document.serialize(edits)
        anchor_texts = [anchor_text for anchor_text, _ in list_comments(after)]
        assert [text.count("c") for text in anchor_texts] == [edit.replacement.count("c") for edit in edits]


def test_location_is_the_nearest_heading_and_the_first_words():
    styles = (
        '<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="derived"><w:basedOn w:val="1"/></w:style>'
        '<w:style w:styleId="contents"><w:basedOn w:val="1"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr></w:style>'
    )
    rows = [
        ("前言", "", "前言"),
        ("第一章", "1", "第一章"),
        ("", "1", "第一章"),
        ("一二三四五六七八九十" * 2, "contents", "第一章 › 一二三四五六七八九十一二三四五六…"),
        ("Chương hai", "derived", "Chương hai"),
        ("Một, hai ba bốn năm sáu bảy tám chín", "", "Chương hai › Một, hai ba bốn năm sáu bảy tám…"),
    ]
    body = (
        create_paragraph(create_run(text), f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>') for text, style, _ in rows
    )
    document = open_document(create_docx("".join(body), create_run("页眉"), styles=styles), ".docx")
    line_ends = [index for index, character in enumerate(document.text) if character == "\n"]
    assert list(map(document.describe_location, line_ends)) == [*(row[2] for row in rows), "header › 页眉"]


def test_signed_document_gets_no_change_and_no_comment():
    data = add_parts(create_docx(create_paragraph(create_run("公圆 nghiêg"))), {"_xmlsignatures/sig1.xml": "<a/>"})
    assert "digital signature" in open_document(data, ".docx").locate_edit(Edit(1, 2, "圆", "园", 0.9, "sound")).reason
    assert apply_edit(data, "nghiêg", "nghiêg", 0.8, "unknown") == data


def test_comment_on_a_chosen_alternative_does_not_call_the_correction_unsure():
    assert format_comment(Edit(0, 2, "tầ", "từ", 1.0, "unknown"), "vi-VN")[0] == "Có thể sai chính tả: “tầ” → “từ”"


@pytest.mark.parametrize(
    ("locale", "kind", "confidence", "expected"),
    [
        ("zh-CN", "particle", 0.99, "级别：提示"),
        ("zh-TW", "sound", 0.99, "級別：錯誤"),
        ("vi-VN", "tone", 0.3, "Mức độ: lưu ý"),
        ("en-US", "dictionary", 0.7, "Severity: warning"),
    ],
)
def test_comment_has_the_severity(locale, kind, confidence, expected):
    assert format_comment(Edit(0, 1, "a", "b", confidence, kind), locale)[1] == expected
