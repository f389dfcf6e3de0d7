import pytest

from tests.formats.office.assertions import assert_fix, get_locations, locate_replacement
from tests.known_errors import fix_document
from tonespell import TonespellError
from tonespell.formats import open_document
from tools.office_builder import create_package, create_xlsx, read_entries


def create_inline_cell(text):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def create_shared_cell(index):
    return f'<c t="s"><v>{index}</v></c>'


def create_sheet(*rows):
    return "<sheetData>" + "".join(f"<row>{row}</row>" for row in rows) + "</sheetData>"


@pytest.mark.parametrize(
    "content",
    [
        "<t>去公⟦圆|园⟧，图书⟦书|⟧馆的工⟦|程⟧师</t>",
        "<r><t>公</t></r><r><rPr><b/></rPr><t>⟦圆|园⟧⟦胎|胚⟧</t></r><r><t>⟦胚|胎⟧</t></r>",
        '<t>公⟦圆|园⟧</t><rPh sb="0" eb="2"><t>公圆</t></rPh><phoneticPr fontId="1"/>',
        "<t>a_x000D_\r\n&amp;_xD83D__xDE00__xD83D__x005F_x0041_公⟦圆|园⟧</t>",
        "<t>_x516C_⟦_x5706_|_x56ED_⟧</t>",
        "<t>&#20844;⟦&#22278;|&#22253;⟧ &#x5DE5;⟦|&#31243;⟧&#x5E08;</t>",
        "<t>chia ⟦s&#x1EBD;|s&#x1EBB;⟧</t>",
        '<t>a > ⟦甲|&lt;"a,b" &amp; *c*&gt;⟧</t>',
        '<r><t⟦| xml:space="preserve"⟧>书⟦书|⟧ </t></r>',
        "<t><![CDATA[公圆]]></t>",
        "<t>公圆<!-- a --></t>",
        '<t>=IF(A1,"公圆")</t>',
    ],
)
def test_shared_and_inline_strings_change_only_in_the_edited_characters(content):
    sheet = create_sheet(f'{create_shared_cell(0)}<c t="inlineStr"><is>{content}</is></c>')
    assert_fix(create_xlsx({"a": sheet}, [content]), ".xlsx")


def test_cached_results_unused_strings_and_sheet_names_are_unchanged():
    cells = '<c t="str"><f>B9</f><v>公圆</v></c><c t="s"><f>B9</f><v>0</v></c><c><v>1</v></c>' + create_shared_cell(0)
    assert_fix(create_xlsx({"公圆": create_sheet(cells)}, ["<t>公圆</t>", "<t>去公圆</t>"]), ".xlsx")


@pytest.mark.parametrize(
    ("location", "content", "owner"),
    [
        ("sheet", '<c><f>IF(A1="Go 公圆",1,0)</f></c>', "a formula"),
        ("sheet", '<c><f>COUNTIF(\'a"b\'!A:A,"&lt;&gt;GO 公圆")</f></c>', "a formula"),
        ("sheet", '<c><f>COUNTIF(A:A,"*公圆*")</f></c>', "a formula"),
        ("sheet", '<c><f>SEARCH("公圆",A1)</f></c>', "a formula"),
        ("sheet", '<c><f>SEARCH("Go",A1)</f></c>', None),
        ("sheet", '<c><f>A1="公圆"</f></c>', None),
        ("sheet", '<dataValidation><formula1>"a,Go 公圆,b"</formula1></dataValidation>', "a data validation"),
        ("sheet", '<dataValidation><formula1><f>"a,Go 公圆"</f></formula1></dataValidation>', "a data validation"),
        ("sheet", '<cfRule><formula>"Go 公圆"</formula></cfRule>', "a conditional format"),
        ("sheet", '<filters><filter val="Go 公圆"/></filters>', "a filter"),
        ("sheet", '<customFilter val="*公圆"/>', "a filter"),
        ("workbook", '<definedName name="a">"Go 公圆"</definedName>', "a formula"),
        ("workbook", '<definedName name="Go 公圆">INDIRECT(A1)</definedName>', "a formula"),
        ("table", '<table><tableColumn name="Go_x0020_公圆"/></table>', "a table's definition"),
        ("pivotCacheDefinition", '<cacheField name="a"><s v="Go 公圆"/></cacheField>', "a pivot table"),
        ("pivotCacheDefinition", '<cacheField name="Go 公圆"/>', "a pivot table"),
    ],
)
def test_text_that_a_literal_refers_to_is_reported_but_not_fixed(location, content, owner):
    data = create_xlsx(
        {"a": create_sheet(create_shared_cell(0)), "b": content if location == "sheet" else ""},
        ["<t>Go 公圆</t>"],
        content if location == "workbook" else "",
        None if location in ("sheet", "workbook") else {location: content},
    )
    edit = locate_replacement(data, ".xlsx", "圆", "园")
    assert getattr(edit, "reason", None) == (owner and f"{owner} refers to this text")


def test_location_is_the_first_cell_that_has_the_string():
    sheets = {
        "Sheet1": '<sheetData><row r="3"><c r="B3" t="s"><v>1</v></c><c r="Z3"/><c t="s"><v>0</v></c></row>'
        f"<row><c/>{create_shared_cell(1)}{create_inline_cell('c')}</row></sheetData>",
        "Lan's data": create_sheet(create_inline_cell("d")),
    }
    assert get_locations(create_xlsx(sheets, ["<t>b</t>", "<t>a</t>"]), ".xlsx", r"\w") == [
        ("a", "Sheet1!B3"),
        ("b", "Sheet1!AA3"),
        ("c", "Sheet1!C4"),
        ("d", "'Lan''s data'!A1"),
    ]


@pytest.mark.parametrize("columns", [["note"], ["3"]])
def test_columns_are_selected_by_name_or_number(columns):
    sheet = create_sheet(
        create_inline_cell("title"),
        "<c/>" + create_inline_cell("id") + create_inline_cell(" Note"),
        "<c/>" + create_inline_cell("公圆") + create_inline_cell("公⟦圆|园⟧"),
        "<c/>" + create_shared_cell(0) * 2,
    )
    sheets = {"a": sheet, "b": create_sheet(create_inline_cell("公圆"))}
    assert_fix(create_xlsx(sheets, ["<t>公圆</t>"]), ".xlsx", columns=columns)


def test_unknown_column_is_rejected():
    with pytest.raises(TonespellError, match="no header names the column note"):
        open_document(create_xlsx({"a": create_sheet(create_inline_cell("id"))}), ".xlsx", columns=["note"])


@pytest.mark.parametrize("cell", [create_shared_cell(1), create_shared_cell("a"), '<c r="?" t="s"><v>0</v></c>'])
def test_invalid_cell_is_rejected(cell):
    with pytest.raises(TonespellError, match="not an Excel workbook"):
        open_document(create_xlsx({"a": create_sheet(cell)}, ["<t>a</t>"]), ".xlsx")


def test_elements_may_have_a_prefix():
    entries = read_entries(create_xlsx({"a": create_sheet(create_shared_cell(0))}))
    entries["xl/sharedStrings.xml"] = '<x:sst xmlns:x="x"><x:si><x:t>公圆</x:t></x:si></x:sst>'
    assert open_document(fix_document(create_package(entries), ".xlsx"), ".xlsx").text == "公园\n"
