import pytest

from tests.formats.office.assertions import assert_fix, get_locations
from tools.office_builder import create_package, create_pptx, create_shape, read_entries

LINK = '<a:rPr><a:hlinkClick r:id="a"/></a:rPr>'


def create_run(text, properties=""):
    return f"<a:r>{properties}<a:t>{text}</a:t></a:r>"


def create_text_box(content):
    return create_shape(f"<a:p>{content}</a:p>")


@pytest.mark.parametrize(
    "content",
    [
        create_run("chia s") + create_run("⟦ẽ|ẻ⟧ nhé", '<a:rPr b="1"/>'),
        create_run("公") + "<a:br><a:rPr/></a:br>" + create_run("圆"),
        '<a:fld type="datetime"><a:t>公圆</a:t></a:fld>' + create_run("公⟦圆|园⟧"),
        create_run("公圆", '<a:rPr noProof="1"/>') + create_run("公⟦圆|园⟧"),
        create_run("公") + '<m xmlns="a14"><r><t>公圆</t></r></m>' + create_run("圆"),
        create_run("公⟦圆|园⟧", LINK),
        create_run("胎") + create_run("胚", LINK),
        create_run("⟦书|⟧") + create_run("书", LINK) + create_run("工", LINK) + create_run("⟦|程⟧师"),
    ],
)
def test_runs_are_checked_as_one_sentence(content):
    assert_fix(create_pptx([create_text_box(content)]), ".pptx")


def test_tables_groups_and_notes_are_fixed_but_not_other_parts():
    shape = create_text_box(create_run("公⟦圆|园⟧"))
    unchanged_shape = create_text_box(create_run("公圆"))
    table = f"<a:tbl><a:tr><a:tc><a:txBody><a:p>{create_run('公⟦圆|园⟧')}</a:p></a:txBody></a:tc></a:tr></a:tbl>"
    alternatives = f"<mc:Choice>{shape}</mc:Choice><mc:Fallback>{unchanged_shape}</mc:Fallback>"
    slide = f"<p:grpSp>{shape}</p:grpSp>{table}<mc:AlternateContent>{alternatives}</mc:AlternateContent>"
    entries = read_entries(create_pptx([slide], {0: shape}))
    assert_fix(create_package(entries | {"ppt/slideLayouts/slideLayout1.xml": unchanged_shape}), ".pptx")


def test_slides_are_read_in_presentation_order():
    first, second, notes = (create_text_box(create_run(text)) for text in "abc")
    entries = read_entries(create_pptx([first, second], {1: notes}))
    presentation = entries["ppt/presentation.xml"].replace(b'"rId0"', b"?").replace(b"rId1", b"rId0")
    entries["ppt/presentation.xml"] = presentation.replace(b"?", b'"rId1"')
    expected = [("b", "slide 1"), ("c", "notes of slide 1"), ("a", "slide 2")]
    assert get_locations(create_package(entries), ".pptx", r"\w") == expected
