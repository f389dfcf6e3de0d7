import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.known_errors import fix_document
from tonespell import Edit, TonespellError
from tonespell.edits import apply_edits
from tonespell.formats import open_document
from tonespell.formats.prose import UnsafeEdit
from tonespell.formats.word import package, paragraphs
from tonespell.formats.word.tracked_changes import ChangeTracker
from tools.docx_builder import CONTENT_TYPE, WORD_NAMESPACE, create_docx, create_paragraph, create_run
from tools.office_builder import create_package

#: The three marks of a comment share one ID.
ANNOTATION_IDS = "//*[not(self::w:commentRangeEnd or self::w:commentReference)]/@w:id"
BOLD = "<w:rPr><w:b/></w:rPr>"


def read_part(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name)


def query_xpath(data, path, name="word/document.xml"):
    return etree.fromstring(read_part(data, name)).xpath(path, namespaces={"w": WORD_NAMESPACE})


def get_rejected_text(data):
    """Return the text with tonespell's changes rejected."""
    author_predicate = "[@w:author='tonespell']"
    return "".join(
        query_xpath(
            data, f"//w:t[not(ancestor::w:ins{author_predicate})]/text() | //w:del{author_predicate}//w:delText/text()"
        )
    )


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        (create_run("去公圆和公圆，图书书馆的工师"), "去公园和公园，图书馆的工程师"),
        (create_run("chia s") + "<w:proofErr/>" + create_run("ẽ nhé", BOLD), "chia sẻ nhé"),
        (create_run("胎") + create_run("胚工", BOLD) + f"<w:hyperlink>{create_run('师')}</w:hyperlink>", "胚胎工程师"),
        ("<w:r><w:t>公圆</w:t><w:tab/><w:t>公圆</w:t></w:r>", "公园\t公园"),
        (create_run("公") + '<w:del w:id="7"><w:r><w:delText>共</w:delText></w:r></w:del>' + create_run("圆"), "公园"),
        (f'<w:ins w:id="7" w:author="A">{create_run("公圆和公圆里")}{create_run("玩")}</w:ins>', "公园和公园里玩"),
    ],
)
def test_changes_can_be_accepted_or_rejected(body, accepted):
    before = create_docx(f"<w:tbl><w:tr><w:tc><w:p>{body}</w:p></w:tc></w:tr></w:tbl>")
    after = fix_document(before, ".docx")
    assert open_document(after, ".docx").text == accepted + "\n\n"
    assert get_rejected_text(after) == get_rejected_text(before)
    assert not query_xpath(after, "//w:ins//w:ins")
    assert len(set(ids := query_xpath(after, ANNOTATION_IDS))) == len(ids)
    assert [read_part(after, name) for name in ("word/header1.xml", "word/media/image1.png")] == [
        read_part(before, name) for name in ("word/header1.xml", "word/media/image1.png")
    ]


def test_change_keeps_its_runs_formatting_in_any_part():
    after = fix_document(create_docx("", create_run("公") + create_run("圆里", BOLD)), ".docx")
    assert query_xpath(after, "//w:r[w:rPr/w:b]/*/text()", "word/header1.xml") == ["圆", "园", "里"]


def test_entities_are_not_expanded():
    with pytest.raises(TonespellError, match="declares a document type"):
        open_document(
            create_docx(f"<w:p>{create_run('&a;')}</w:p>", prologue='<!DOCTYPE d [<!ENTITY a "公圆">]>'), ".docx"
        )


def test_document_that_unpacks_too_large_is_rejected(monkeypatch):
    monkeypatch.setattr("tonespell.formats.office.package.MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(TonespellError, match="unpacks to more than 1 MB"):
        open_document(create_docx(" " * (2 << 20)), ".docx")


@pytest.mark.parametrize(
    "data", [b"\xd0\xcf\x11\xe0", create_docx("<w:p>"), create_docx("<w:p>" * 300 + "</w:p>" * 300)]
)
def test_damaged_document_is_rejected(data):
    with pytest.raises(TonespellError, match="not a Word document"):
        open_document(data, ".docx")


def create_hyperlink(text):
    return f'<w:hyperlink w:anchor="a">{create_run(text)}</w:hyperlink>'


def create_simple_field(text):
    return f'<w:fldSimple w:instr="REF a">{create_run(text)}</w:fldSimple>'


def create_complex_field(text):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>HYPERLINK a</w:instrText></w:r>{separate}{create_run(text)}{end}"


def create_control(content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def create_text_box(choice, fallback):
    return (
        "<w:r><w:rPr><w:noProof/></w:rPr><mc:AlternateContent>"
        f'<mc:Choice Requires="wps"><w:drawing><w:txbxContent>{choice}</w:txbxContent></w:drawing></mc:Choice>'
        f"<mc:Fallback><w:pict><w:txbxContent>{fallback}</w:txbxContent></w:pict></mc:Fallback>"
        "</mc:AlternateContent></w:r>"
    )


def locate_edit(document, start, end, replacement):
    return document.locate_edit(Edit(start, end, document.prose.text[start:end], replacement, 1.0, "sound"))


MISSPELLED_PARAGRAPH = create_paragraph(create_run("公圆"))


@pytest.mark.parametrize(
    ("namespace", "types"),
    [
        (WORD_NAMESPACE, "http://schemas.openxmlformats.org/officeDocument/2006/relationships"),
        ("http://purl.oclc.org/ooxml/wordprocessingml/main", "http://purl.oclc.org/ooxml/officeDocument/relationships"),
    ],
)
def test_parts_are_found_through_relationships(namespace, types):
    def create_relationships(kind, target):
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="a" Type="{types}/{kind}" Target="{target}"/></Relationships>'
        )

    parts = {
        "[Content_Types].xml": '<Types><Default Extension="xml" '
        f'ContentType="{CONTENT_TYPE}.document.main+xml"/></Types>',
        "_rels/.rels": create_relationships("officeDocument", "/Text/main.xml"),
        "text/_rels/main.xml.rels": create_relationships("footer", "../page%20end.xml"),
        "text/main.xml": f'<document xmlns="{namespace}"><body><p><r><t>去公圆</t></r></p></body></document>',
        "page%20end.xml": f'<w:ftr xmlns:w="{namespace}">{MISSPELLED_PARAGRAPH}</w:ftr>',
    }
    assert open_document(fix_document(create_package(parts), ".docx"), ".docx").text == "去公园\n公园\n"


def test_positional_tab_separates_words():
    body = create_paragraph("<w:r><w:t>xin</w:t><w:ptab/><w:t>chào</w:t></w:r>")
    assert open_document(create_docx(body), ".docx").text == "xin\tchào\n\n"


def test_text_box_is_read_once_and_fixed_in_both_branches():
    split_error = create_paragraph(create_run("公") + create_run("圆", BOLD))
    before = create_docx(
        create_paragraph(create_text_box(MISSPELLED_PARAGRAPH * 2, split_error * 2) + create_run("书书"))
    )
    assert open_document(before, ".docx").text == "书书\n公圆\n公圆\n\n"
    after = fix_document(before, ".docx")
    for branch in ("drawing", "pict"):
        assert query_xpath(after, f"//w:{branch}//w:t/text()") == ["公", "园", "公", "园"]


@pytest.mark.parametrize(
    "body",
    [
        create_paragraph(f"<w:del>{create_text_box(MISSPELLED_PARAGRAPH, MISSPELLED_PARAGRAPH)}</w:del>"),
        create_paragraph(f"<w:moveFrom>{create_text_box(MISSPELLED_PARAGRAPH, MISSPELLED_PARAGRAPH)}</w:moveFrom>"),
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{MISSPELLED_PARAGRAPH}</w:tc></w:tr></w:tbl>",
        create_control(MISSPELLED_PARAGRAPH, '<w:lock w:val="contentLocked"/>'),
        create_control(
            create_paragraph(create_text_box(MISSPELLED_PARAGRAPH, MISSPELLED_PARAGRAPH)),
            '<w:lock w:val="contentLocked"/>',
        ),
        create_control(MISSPELLED_PARAGRAPH, "<w:showingPlcHdr/>"),
        create_control(MISSPELLED_PARAGRAPH, "<w:dataBinding/>"),
        create_paragraph(create_control(create_run("公圆"), '<w:lock w:val="sdtContentLocked"/>')),
        create_paragraph(create_run("公圆", "<w:rPr><w:noProof/></w:rPr>")),
    ],
)
def test_deleted_locked_and_unproofed_text_is_unchanged(body):
    before = create_docx(body)
    assert fix_document(before, ".docx") == before


def test_word_that_is_partly_unproofed_is_not_checked():
    no_proof = "<w:rPr><w:noProof/></w:rPr>"
    runs = (
        create_run("chia s")
        + create_run("ẻ n", no_proof)
        + create_run("h")
        + create_run("é", no_proof)
        + create_run(" bạn")
    )
    assert open_document(create_docx(create_paragraph(runs)), ".docx").prose.text.split() == ["chia", "\ufffc", "bạn"]


def test_control_that_only_cannot_be_deleted_is_fixed():
    assert query_xpath(
        fix_document(create_docx(create_control(MISSPELLED_PARAGRAPH, '<w:lock w:val="sdtLocked"/>')), ".docx"),
        "//w:ins",
    )


@pytest.mark.parametrize(
    ("paragraph_style", "run_properties", "is_fixed"),
    [
        ("derived", "", False),
        ("derived", '<w:noProof w:val="0"/>', True),
        ("derived", '<w:rStyle w:val="proofed"/>', True),
        ("cycle", '<w:rStyle w:val="derived"/>', False),
        ("cycle", "", True),
        ("cycle", "<w:rPrChange><w:rPr><w:noProof/></w:rPr></w:rPrChange>", True),
        ("undefined", "", False),
    ],
)
def test_no_proof_is_inherited_through_styles(paragraph_style, run_properties, is_fixed):
    styles = (
        '<w:style w:styleId="base" w:type="paragraph" w:default="1"><w:rPr><w:noProof/></w:rPr></w:style>'
        '<w:style w:styleId="derived"><w:basedOn w:val="base"/></w:style>'
        '<w:style w:styleId="proofed"><w:basedOn w:val="base"/><w:rPr><w:noProof w:val="false"/></w:rPr></w:style>'
        '<w:style w:styleId="cycle"><w:basedOn w:val="cycle"/></w:style>'
    )
    run = create_run("公圆", f"<w:rPr>{run_properties}</w:rPr>")
    before = create_docx(create_paragraph(run, f'<w:pPr><w:pStyle w:val="{paragraph_style}"/></w:pPr>'), styles=styles)
    assert (fix_document(before, ".docx") != before) == is_fixed


@pytest.mark.parametrize("create_link", [create_hyperlink, create_simple_field, create_complex_field])
@pytest.mark.parametrize(
    ("before", "inside", "after", "span", "replacement", "expected"),
    [
        ("胎", "胚", "", (0, 2), "胚胎", None),
        ("ng", "uoi", "", (0, 5), "người", ["ng", "ườ", "i"]),
        ("dụng", "hàm", "", (0, 7), "dụng hàm", ["dụng", " ", "hàm"]),
        ("图", "的", "馆", (1, 2), "", None),
        ("图书", "书", "馆", (2, 3), "", ["图", "书", "馆"]),
        ("", "公圆", "", (1, 2), "园", ["公", "园"]),
    ],
)
def test_edit_keeps_a_links_text_inside_it(create_link, before, inside, after, span, replacement, expected):
    document = open_document(
        create_docx(create_paragraph(create_run(before) + create_link(inside) + create_run(after))), ".docx"
    )
    edit = locate_edit(document, *span, replacement)
    assert isinstance(edit, UnsafeEdit) == (expected is None)
    if expected:
        result = document.serialize([edit])
        assert query_xpath(result, "//w:t/text()") == expected
        assert " " not in query_xpath(result, "//w:p/*[not(self::w:ins)]//w:t/text()")


def test_two_edits_do_not_empty_a_link_together():
    document = open_document(create_docx(create_paragraph(create_hyperlink("的了"))), ".docx")
    result = document.serialize([locate_edit(document, index, index + 1, "") for index in (0, 1)])
    assert query_xpath(result, "//w:hyperlink//w:t/text()") == ["了"]


CONTENT = st.recursive(
    st.builds(create_run, st.text("ab ", max_size=4), st.sampled_from(["", BOLD]))
    | st.just("<w:r><w:t>a</w:t><w:br/><w:t>b</w:t></w:r>")
    | st.builds(create_hyperlink, st.text("ab", min_size=1, max_size=2))
    | st.builds(create_complex_field, st.text("ab", max_size=2)),
    lambda content: st.lists(content, max_size=4).map("".join),
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(CONTENT, CONTENT, st.data())
def test_accepting_gives_the_edited_text_and_rejecting_the_original(content, inserted, data):
    runs = "" if "hyperlink" in inserted else inserted
    before = create_docx(create_paragraph(f'{content}<w:ins w:id="1"><w:moveTo w:id="2">{runs}</w:moveTo></w:ins>'))
    document, edits = open_document(before, ".docx"), []
    for start in range(0, len(document.text) - 3, 4):
        end = start + data.draw(st.integers(0, 2))
        edit = locate_edit(document, start, end, data.draw(st.text("ac ", min_size=1, max_size=3).filter(str.strip)))
        edits += [] if isinstance(edit, UnsafeEdit) else [edit]
    after = document.serialize(edits)
    assert open_document(after, ".docx").text == apply_edits(document.text, edits)
    assert get_rejected_text(after) == get_rejected_text(before)
    assert not query_xpath(after, "//w:ins//w:ins | //w:moveTo//w:ins | //w:hyperlink[not(.//w:t)]")
    assert len(set(ids := query_xpath(after, ANNOTATION_IDS))) == len(ids)


def test_run_with_many_edits_is_rebuilt_once(monkeypatch):
    calls, rebuild_run = [], ChangeTracker._rebuild_run
    monkeypatch.setattr(ChangeTracker, "_rebuild_run", lambda *arguments: calls.append(rebuild_run(*arguments)))
    after = fix_document(create_docx(create_paragraph(f"<w:r>{'<w:t>公圆</w:t><w:br/>' * 500}</w:r>")), ".docx")
    assert open_document(after, ".docx").text == "公园 " * 500 + "\n\n"
    assert (len(calls), len(query_xpath(after, "//w:r"))) == (1, 4 * 500 + 1)


@pytest.mark.parametrize(("module", "limit"), [(package, "MAX_XML_NODES"), (paragraphs, "MAX_TEXT_ITEMS")])
def test_document_with_too_many_elements_is_rejected(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1000)
    with pytest.raises(TonespellError, match=r"more than 1,000 .*: split the document"):
        open_document(create_docx(MISSPELLED_PARAGRAPH * 501), ".docx")
