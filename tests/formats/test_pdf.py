import ctypes

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdfium2 import raw as pdfium

from tests.known_errors import find_edits
from tonespell import TonespellError
from tonespell.formats import open_document
from tonespell.formats.pdf import document as pdf_document
from tools.pdf_builder import create_pdf, stack_lines

FULL_LINE = "今天天气很好，我们吃完晚饭以后去公"
FIRST_LINE = "这是第一行，它和下面的那一行一样长"
VIETNAMESE_LINE = "Cảm ơn tất cả các bạn đã đến và chia"


def read_highlights(data):
    """Return the page number, the highlighted text of each line, and the note of each annotation."""
    highlights = []
    for page_number, page in enumerate(pypdfium2.PdfDocument(data), 1):
        for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
            annotation, quad, texts = pdfium.FPDFPage_GetAnnot(page, index), pdfium.FS_QUADPOINTSF(), []
            for quad_index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
                pdfium.FPDFAnnot_GetAttachmentPoints(annotation, quad_index, quad)
                texts.append(page.get_textpage().get_text_bounded(quad.x1 + 2, quad.y3 + 2, quad.x2 - 2, quad.y1 - 2))
            buffer = (ctypes.c_ushort * 100)()
            length = pdfium.FPDFAnnot_GetStringValue(annotation, b"Contents", buffer, 200)
            highlights.append((page_number, texts, bytes(buffer)[: length - 2].decode("utf-16-le")))
            pdfium.FPDFPage_CloseAnnot(annotation)
    return highlights


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ([stack_lines(FULL_LINE, "圆散步。", "下一段。")], [FULL_LINE + "圆散步。", "下一段。"]),
        ([stack_lines(VIETNAMESE_LINE, "sẽ.")], [VIETNAMESE_LINE + " sẽ."]),
        ([stack_lines("标题", FULL_LINE, "1. 列表")], ["标题", FULL_LINE, "1. 列表"]),
        ([stack_lines(FULL_LINE, size=14) + stack_lines("正文。", y=760)], [FULL_LINE, "正文。"]),
        ([stack_lines(FULL_LINE) + stack_lines("正文。", y=700)], [FULL_LINE, "正文。"]),
        ([stack_lines(FIRST_LINE, FULL_LINE) + stack_lines("圆。", x=300)], [FIRST_LINE + FULL_LINE + "圆。"]),
        (
            [
                stack_lines(FIRST_LINE, FULL_LINE) + stack_lines("1", y=30),
                stack_lines("页眉", y=820) + stack_lines("圆。"),
            ],
            [FIRST_LINE + FULL_LINE + "圆。", "1", "页眉"],
        ),
        ([stack_lines("⼀个⼈")], ["一个人"]),
    ],
    ids=["chinese", "vietnamese", "list", "heading", "gap", "columns", "pages", "radicals"],
)
def test_lines_are_joined_into_paragraphs(pages, expected):
    assert open_document(create_pdf(pages), ".pdf").text.splitlines() == expected


def test_edits_become_highlights_with_notes_on_their_pages():
    pages = [stack_lines("他是工师。"), stack_lines(FULL_LINE + "胎", "胚和公圆。")]
    document = open_document(create_pdf(pages), ".pdf")
    edits = find_edits(document)
    assert [document.describe_location(edit.start) for edit in edits] == ["page 1", "page 2", "page 2"]
    assert read_highlights(document.serialize(edits)) == [
        (1, ["工师"], '"工师" → "工程师" (sound, 1.00) [error]'),
        (2, ["胎", "胚"], '"胎胚" → "胚胎" (sound, 1.00) [error]'),
        (2, ["圆"], '"圆" → "园" (sound, 1.00) [error]'),
    ]


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from([FULL_LINE, "圆。", "书书", VIETNAMESE_LINE, "sẽ"]), min_size=1), min_size=1))
def test_an_annotated_copy_has_the_same_text(pages):
    data = create_pdf([stack_lines(*lines) for lines in pages])
    document = open_document(data, ".pdf")
    annotated = document.serialize(edits := find_edits(document))
    assert document.serialize([]) == data
    assert (open_document(annotated, ".pdf").text, len(read_highlights(annotated))) == (document.text, len(edits))


def test_a_scanned_page_among_others_gets_a_warning():
    assert "1 page(s), starting with page 2" in open_document(create_pdf([stack_lines("正文"), []]), ".pdf").warning


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (create_pdf([[]]), "it is a scan"),
        (create_pdf([[]], f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'a' * 32})/U({'b' * 32})>>"), "encrypted"),
        (b"%PDF-1.7\n", "not a valid PDF"),
        (b"", "not a valid PDF"),
        (create_pdf([[]] * 3), "more than 2 pages"),
    ],
    ids=["scan", "encrypted", "truncated", "empty", "long"],
)
def test_an_unreadable_pdf_is_refused_with_its_cause(data, message, monkeypatch):
    monkeypatch.setattr(pdf_document, "MAX_PAGES", 2)
    with pytest.raises(TonespellError, match=message):
        open_document(data, ".pdf")
