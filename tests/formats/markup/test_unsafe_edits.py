import pytest

from tests.formats.markup.edits import fix_source


@pytest.mark.parametrize(
    ("extension", "source", "pattern", "replacement", "reason"),
    [
        (".rst", "公圆\n====\n\n见 公圆_。", "圆", "园", "reference"),
        (".rst", "去 公圆\n=======\n\n见 `去\n公圆`_", "圆", "园", "reference"),
        (".rst", "公圆\n====\n\n:ref:`guide:公圆`", "圆", "园", "reference"),
        (".rst", "`公圆 <https://a.b>`_ 和 `公圆`_", "圆", "园", "reference"),
        (".adoc", "== 公圆\n\n<<公圆>>", "圆", "园", "reference"),
        (".adoc", "== 公圆\n\nxref:_公圆[这里]", "圆", "园", "reference"),
        (".org", "* TODO 公圆 [1/2] :a:\n[[*公圆][这里]]", "圆", "园", "reference"),
        (".org", "* HTML 公圆\n[[HTML 公圆]]", "圆", "园", "reference"),
        (".rst", "Ngi ngơi\n========", "Ngi", "Nghỉ", "underline"),
        (".adoc", "Ngi ngơi\n~~~~~~~~", "Ngi", "Nghỉ", "underline"),
        (".rst", "+-----+\n| ngi |\n+-----+", "ngi", "nghỉ", "misalign"),
        (".rst", "====  ====\n的的  文字\n====  ====", "的(?=的)", "", "misalign"),
        (".rst", "+----+---+\n| 以 | a |\n| 径 | b |\n+----+---+", "以\v径", "已\v经", "line break"),
        (".rst", "文 ``a`` 字", "(?<=\ufffc)", "的", "adjacent markup"),
        (".rst", "文字\n的 文字", "的", "", "adjacent markup"),
        (".org", "文 =a=, 字", ",", "，", "adjacent markup"),
        (".org", "文字", "字", "|", "Org markup"),
        (".adoc", "文字", "字", "*", "AsciiDoc markup"),
        (".tex", "\\LaTeX,a", ",", "b", "adjacent markup"),
        (".typ", "#name，文字", "，", "", "adjacent markup"),
        (".tex", "\\unknown{tôi đi hoc}", "hoc", "học", "may be a key"),
        (".tex", "\\begin{unknown}公圆\\end{unknown}", "圆", "园", "may be a key"),
        (".typ", "#index[公圆]", "圆", "园", "key"),
    ],
)
def test_an_unsafe_edit_is_reported_and_not_applied(extension, source, pattern, replacement, reason):
    output, (actual_reason,) = fix_source(source, extension, pattern, replacement)
    assert output == source
    assert reason in actual_reason


def test_a_title_that_another_file_links_to_is_not_changed():
    output, reasons = fix_source("公圆\n====\n\n公圆", ".rst", is_linked={"公圆"}.__contains__)
    assert (output, len(reasons)) == ("公圆\n====\n\n公园", 1)


@pytest.mark.parametrize(("extension", "expected"), [(".rst", r"a\_%b"), (".tex", r"a\_\%b"), (".typ", r"a\_%b")])
def test_a_replacement_is_escaped(extension, expected):
    assert fix_source("a圆b", extension, replacement="_%") == (expected, [])


@pytest.mark.parametrize(("declared", "encoding"), [("GBK", "gbk"), ("Bg5", "big5"), ("GBK", "utf-8")])
def test_latex_keeps_the_encoding_of_its_cjk_environment(declared, encoding):
    source = f"\\begin{{CJK*}}{{{declared}}}{{song}}\n以前\n\\end{{CJK*}}"
    assert fix_source(source, ".tex", "以", "之", encoding) == (source.replace("以", "之"), [])


def test_latex_rejects_a_character_whose_second_byte_is_a_backslash():
    source = "\\begin{CJK}{Bg5}{song}成工\\end{CJK}"
    output, (reason,) = fix_source(source, ".tex", "工", "功", "big5")
    assert output == source
    assert "second byte" in reason
