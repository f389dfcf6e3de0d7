import pytest

from tests.formats.office.assertions import assert_fix, get_locations, locate_replacement
from tonespell import TonespellError
from tonespell.formats import open_document
from tools.office_builder import create_odt, create_package, read_entries

FIXED, UNCHANGED = "<text:p>公⟦圆|园⟧</text:p>", "<text:p>公圆</text:p>"


@pytest.mark.parametrize(
    "content",
    [
        "\n  chia\r\n   <text:span>⟦sẽ|sẻ⟧</text:span>, chia<text:s text:c='3'/>⟦sẽ|sẻ⟧",
        "公<text:soft-page-break/><text:bookmark-start/>⟦圆|园⟧<text:bookmark-end/>",
        "公<text:tab/>圆公<text:line-break/>圆",
        f"公<office:annotation>{UNCHANGED}</office:annotation>⟦圆|园⟧<office:annotation-end/>",
        f"公<text:note><text:note-citation>公圆</text:note-citation><text:note-body>{FIXED}</text:note-body>"
        "</text:note>⟦圆|园⟧",
        f"公<draw:frame><draw:text-box>{FIXED}</draw:text-box><title>公圆</title></draw:frame>⟦圆|园⟧",
        "公<draw:frame text:anchor-type='as-char'/>圆",
        "<text:title>公圆</text:title><text:bookmark-ref><text:span>公圆</text:span></text:bookmark-ref>",
        "<text:ruby><text:ruby-base>公</text:ruby-base><text:ruby-text>公圆</text:ruby-text></text:ruby>⟦圆|园⟧",
        "<text:a xlink:href='公圆'>公⟦圆|园⟧胎</text:a>胚",
        "<text:span text:style-name='Source_20_Text'>公圆</text:span>_x0041_公⟦圆|园⟧",
    ],
)
def test_inline_content(content):
    assert_fix(create_odt(f"<text:p>{content}</text:p>"), ".odt")


@pytest.mark.parametrize(
    "body",
    [
        f"<text:h>公⟦圆|园⟧</text:h><text:list><text:list-item>{FIXED}</text:list-item></text:list>",
        f"<text:tracked-changes><text:deletion>{UNCHANGED}</text:deletion></text:tracked-changes>{FIXED}",
        f"<text:table-of-content><text:index-body>{UNCHANGED}</text:index-body></text:table-of-content>",
        f"<text:section><text:section-source/>{UNCHANGED}</text:section><text:section>{FIXED}</text:section>",
        f"<text:section text:protected='true'>{UNCHANGED}</text:section>",
        f"<table:table-cell office:value-type='string'>{FIXED}</table:table-cell>",
        f"<table:table-cell office:value-type='float'>{UNCHANGED}</table:table-cell>",
        f"<table:table-cell table:formula='A1'>{UNCHANGED}</table:table-cell>",
        "<text:p text:style-name='code'>公圆</text:p>",
    ],
)
def test_blocks(body):
    styles = "<style:style style:name='code' style:parent-style-name='Preformatted_20_Text'/>"
    assert_fix(create_odt(body, f"{styles}<style:header>{FIXED}</style:header>"), ".odt")


def test_heading_that_a_link_names_is_reported_but_not_fixed():
    link = "<text:p><text:a xlink:href='#1.2.Go%20公圆|outline'>a</text:a></text:p>"
    edit = locate_replacement(create_odt(f"<text:h>Go 公圆</text:h>{link}"), ".odt", "圆", "园")
    assert edit.reason == "a link refers to this heading by its text"


def test_locations():
    data = create_odt("<text:p/><text:p>a</text:p>", "<style:footer><text:p>b</text:p></style:footer>")
    assert get_locations(data, ".odt", r"\w") == [("a", "paragraph 2"), ("b", "header or footer")]


def test_encrypted_document_is_rejected():
    entries = {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>", "content.xml": b"\xff"}
    with pytest.raises(TonespellError, match="is encrypted"):
        open_document(create_package(read_entries(create_odt("")) | entries), ".odt")
