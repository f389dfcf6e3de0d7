import csv
import io
import os
import re
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html

from tonespell.cli.errata import escape_csv_cell
from tools.docx_builder import create_docx, create_paragraph, create_run
from tools.pdf_builder import create_pdf, stack_lines

FORMATS = ("csv", "xlsx", "html")
HEADER = "file location context original suggestion kind confidence severity alternatives".split()


def read_table(name):
    data = Path(name).read_bytes()
    if name.endswith(".csv"):
        assert data.startswith(b"\xef\xbb\xbf")
        return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    if name.endswith(".html"):
        return [[cell.text_content() for cell in row] for row in html.fromstring(data).iter("tr")]
    archive = zipfile.ZipFile(io.BytesIO(data))
    strings = ["".join(item.itertext()) for item in etree.fromstring(archive.read("xl/sharedStrings.xml"))]
    sheet = etree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    assert not list(sheet.iter("{*}f", "{*}hyperlink"))
    return [
        [strings[int(cell[0].text)] if cell.get("t") == "s" else "".join(cell.itertext()) for cell in row]
        for row in sheet.iter("{*}row")
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_table_has_a_row_for_each_finding(write_files, invoke_stub, name):
    heading = create_paragraph(create_run("第一章"), '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>')
    docx = create_docx(heading + create_paragraph(create_run("他跑的快。")))
    pdf = create_pdf([stack_lines("第一页。"), stack_lines("去公圆。")])
    write_files({"a.md": "去`x`**公圆**\n跑步。", "b.docx": docx, "c.pdf": pdf, "d.txt": "Tôi nghiêg đầu."})
    assert invoke_stub("check", ".", "--format", name, "--output", f"out.{name}").returncode == 1
    header, *rows = read_table(f"out.{name}")
    assert header == HEADER
    assert [float(row.pop(6)) for row in rows] == [0.99, 0.99, 0.99, 0.8]
    assert rows == [
        ["a.md", "line 1, column 8", "去□公【圆】跑步。", "圆", "园", "sound", "error", "元"],
        ["b.docx", "第一章 › 他跑的快。", "他跑【的】快。", "的", "得", "particle", "info", ""],
        ["c.pdf", "page 2", "去公【圆】。", "圆", "园", "sound", "error", "元"],
        ["d.txt", "line 1, column 5", "Tôi 【nghiêg】 đầu.", "nghiêg", "?", "unknown", "warning", "nghiêng / nghiêm"],
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_users_text_stays_text(write_files, invoke_stub, name):
    texts = ["=SUM(A1)", '<script>"&amp;,', "<r><t>", "a\x1b\u202e\tb", "mailto:a", "{=1}"]
    write_files({"=a\udcff": "\n\n".join(f"{text}公圆</r>" for text in texts), "1.50": "公圆"})
    invoke_stub("check", "=a\udcff", "1.50", "--format", name, "--output", f"out.{name}")
    *rows, last_row = read_table(f"out.{name}")[1:]
    prefix = "'" if name == "csv" else ""
    texts[0], texts[3] = prefix + texts[0], "a   b"
    assert [row[2] for row in rows] == [f"{text}公【圆】</r>" for text in texts]
    assert (rows[0][0], last_row[0]) == (prefix + "=a\\udcff", prefix + "1.50")


@pytest.mark.parametrize(
    "text",
    "+1 -a @a ＝1 'a 007 1-2 3/4 1E5 50% (5) $5 12:30 3月4日 三月四日 Mar-4 4-sept 5PM TRUE #N/A #DIV/0! １２".split(),
)
def test_csv_cell_that_a_spreadsheet_would_convert_is_escaped(text):
    assert escape_csv_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["", "一", "月", "十分", "tie61ng", "ch1.md", "page 2", "may", "?", "a-b; c"])
def test_other_csv_cell_is_unchanged(text):
    assert escape_csv_cell(text) == text


@given(st.text("=+-@;\" 'a1", max_size=8))
def test_no_csv_cell_starts_a_formula_with_either_separator(text):
    escaped = escape_csv_cell(text)
    assert escaped.replace("'", "") == text.replace("'", "")
    assert not any(re.match(r'[ "]*[-=+@]', cell) for cell in escaped.split(";"))


@pytest.mark.parametrize("name", FORMATS)
def test_earlier_table_is_replaced_and_not_checked(write_files, invoke_stub, name):
    write_files({"a.txt": "去公圆。"})
    for _ in range(2):
        result = invoke_stub("check", ".", "--format", name, "--output", f"out.{name}")
        assert (result.err, len(read_table(f"out.{name}"))) == ("tonespell: 1 file checked, 1 finding\n", 2)


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["a.csv"], "a.csv"),
        (["."], "a.csv"),
        (["a.csv"], "hard-link.csv"),
        (["a.csv"], "symbolic-link.csv"),
        (["-"], "a.csv"),
        (["a.csv"], "b.md"),
        (["a.csv"], "words.csv"),
        (["a.csv", "--baseline", "baseline.csv"], "baseline.csv"),
    ],
)
def test_table_overwrites_no_input(write_files, invoke_stub, monkeypatch, arguments, output):
    write_files(dict.fromkeys(["a.csv", "b.md", "words.csv", "baseline.csv"], "去公圆。"))
    write_files({"tonespell.toml": 'allow-files = ["words.csv"]'})
    os.link("a.csv", "hard-link.csv")
    os.symlink("a.csv", "symbolic-link.csv")
    with open("a.csv", encoding="utf-8") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        result = invoke_stub("check", *arguments, "--format", "csv", "--output", output)
    assert (result.returncode, "was not overwritten" in result.err) == (2, True)
    assert Path(output).read_text(encoding="utf-8") == "去公圆。"


def test_workbook_is_written_only_to_a_file(write_files, invoke_stub):
    write_files({"a.txt": "去公圆。"})
    descriptors = os.openpty()
    for options in ([], ["--output", "-"], ["--output", os.ttyname(descriptors[1])]):
        result = invoke_stub("check", "a.txt", "--format", "xlsx", *options)
        assert (result.returncode, result.out, "is binary" in result.err) == (2, "", True)
    for descriptor in descriptors:
        os.close(descriptor)
    assert invoke_stub("check", "a.txt", "--format", "csv").out.splitlines()[1].startswith("a.txt,")


def test_table_is_no_more_readable_than_its_inputs(write_files, invoke_stub):
    write_files({"a.txt": "去公圆。"})
    os.chmod("a.txt", 0o600)
    invoke_stub("check", "a.txt", "--format", "html", "--output", "out.html")
    assert os.stat("out.html").st_mode & 0o077 == 0


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("is_named", [False, True])
def test_table_is_never_corrected(write_files, invoke_stub, name, is_named):
    write_files({"a.txt": "去公圆，看花圆。"})
    invoke_stub("check", "a.txt", "--format", name, "--output", output := f"out.{name}")
    expected = Path(output).read_bytes()
    invoke_stub("fix", "--write", output if is_named else ".")
    assert Path(output).read_bytes() == expected
    assert invoke_stub("check", output if is_named else ".").returncode == 0


def test_redirected_standard_output_is_not_checked(write_files, invoke_stub, monkeypatch):
    write_files({"a.txt": "去公圆，看花圆。\n" * 200})
    with open("out.csv", "w", encoding="utf-8") as stdout, monkeypatch.context() as context:
        context.setattr(sys, "stdout", stdout)
        invoke_stub("check", ".", "--format", "csv")
    assert [row[0] for row in read_table("out.csv")[1:]] == ["a.txt"] * 400


def test_cell_in_the_syntax_of_rich_text_stays_text(write_files, invoke_stub):
    write_files({"a.docx": create_docx(create_paragraph(create_run("&lt;r&gt;公圆&lt;/r&gt;")))})
    invoke_stub("check", "a.docx", "--format", "xlsx", "--output", "out.xlsx")
    assert read_table("out.xlsx")[1][1] == "<r>公圆</r>"


def test_table_is_recognized_with_line_feeds_and_no_byte_order_mark(write_files, invoke_stub):
    write_files({"out.csv": ",".join(HEADER) + "\n去公圆。\n"})
    assert invoke_stub("check", ".").returncode == 0
