"""Write findings as an errata table, in CSV, Excel or HTML. Users' text stays text in each."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable
from html import escape
from typing import IO

from tonespell.cli.occurrences import Occurrence
from tonespell.cli.terminal import sanitize_text
from tonespell.errors import TonespellError
from tonespell.project.errata_files import COLUMN_NAMES, CSV_START, HTML_START, XLSX_END

_CHINESE_NUMERALS = "〇零一二三四五六七八九十"
#: Where a spreadsheet would start a formula. In many locales it also splits a line at a semicolon.
_FORMULA_START = re.compile(r"""(?:\A|(?<=;))(?=[\s"]*+[-=+@－＝＋＠])|\A(?=')""")
#: A cell that a spreadsheet may convert to a number, date, time, Boolean or error, in English, Chinese or Vietnamese.
_CONVERTIBLE_CELL = re.compile(
    rf"""\s*+(?:true|false|\#[\w/]+[!?]?)\s*+
    | (?=.*?(?:\d|[{_CHINESE_NUMERALS}][年月日时時]))
      (?:[\W\d_{_CHINESE_NUMERALS}年月日时時分秒上下午元đ]
        | (?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*+ | tháng | thg | sa | ch | [ap]m? | [et])++""",
    re.IGNORECASE | re.VERBOSE,
)
_MAX_XLSX_ROWS = 1_048_576
_XLSX_COLUMN_WIDTHS = (20, 56, 72, 12, 13, 12, 13, 11, 20)
_HTML_HEAD = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Errata · 勘误表 · Bảng đính chính</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  table { border-collapse: collapse; width: 100%; }
  th, td { border: 1px solid #8886; padding: 0.3em 0.6em; text-align: left; vertical-align: top; }
  th { position: sticky; top: 0; background: Canvas; }
  td { white-space: pre-wrap; }
  td:first-child { overflow-wrap: anywhere; min-width: 7em; }
  tr { break-inside: avoid; }
  mark { color: inherit; font-weight: bold; background: var(--severity); }
  .error { --severity: #f445; }
  .warning { --severity: #fb06; }
  .info { --severity: #49f5; }
</style>
<h1>Errata · 勘误表 · Bảng đính chính</h1>
"""


#: A tuple is the result of `Occurrence.split_context`.
type _Cell = str | float | tuple[str, ...]


def _clean_text(text: str) -> str:
    """A file name may have undecodable bytes, as surrogates."""
    return sanitize_text(text).encode(errors="backslashreplace").decode()


def _build_row(occurrence: Occurrence) -> list[_Cell]:
    finding, edit = occurrence.finding, occurrence.edit
    return [
        _clean_text(finding.path),
        _clean_text(finding.location or f"line {finding.line}, column {finding.column}"),
        tuple(map(_clean_text, occurrence.split_context())),
        _clean_text(edit.original),
        _clean_text(edit.replacement) if edit.is_change else "?",
        edit.kind,
        round(float(edit.confidence), 2),
        edit.severity,
        _clean_text(" / ".join(text or "∅" for text in edit.alternatives)),
    ]


def escape_csv_cell(text: str) -> str:
    """CSV has no types, so an apostrophe marks the text that a spreadsheet would evaluate or convert."""
    escaped = _FORMULA_START.sub("'", text)
    return "'" + escaped if not escaped.startswith("'") and _CONVERTIBLE_CELL.fullmatch(text) else escaped


def _write_csv(occurrences: Iterable[Occurrence], file: IO[bytes]) -> None:
    file.write(CSV_START)
    for row in map(_build_row, occurrences):
        cells = (value if isinstance(value, float) else escape_csv_cell("".join(value)) for value in row)
        csv.writer(line := io.StringIO()).writerow(cells)
        file.write(line.getvalue().encode())


def _write_xlsx(occurrences: Iterable[Occurrence], file: IO[bytes]) -> None:
    from xlsxwriter import Workbook  # Slow to import.

    # Without in_memory, the text would pass through files in the shared temporary directory.
    workbook = Workbook(content := io.BytesIO(), {"in_memory": True})
    sheet, row_count = workbook.add_worksheet("Errata"), 0
    text_format = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    number_format = workbook.add_format({"num_format": "0.00", "valign": "top", "align": "left"})
    mark_format = workbook.add_format({"bold": True, "font_color": "#C00000"})
    sheet.write_row(0, 0, COLUMN_NAMES, workbook.add_format({"bold": True, "bottom": 1}))
    for row_count, row in enumerate(map(_build_row, occurrences), 1):
        if row_count == _MAX_XLSX_ROWS:
            raise TonespellError(f"a worksheet holds at most {_MAX_XLSX_ROWS - 1:,} findings: use --format csv")
        for column, value in enumerate(row):
            if isinstance(value, float):
                sheet.write_number(row_count, column, value, number_format)
            elif isinstance(value, tuple) and (value[0] or value[2]):
                fragments = filter(None, (value[0], mark_format, *value[1:]))
                sheet.write_rich_string(row_count, column, *fragments, text_format)
            else:
                sheet.write_string(row_count, column, "".join(value), text_format)
    for column, width in enumerate(_XLSX_COLUMN_WIDTHS):
        sheet.set_column(column, column, width)
    sheet.autofilter(0, 0, row_count, len(COLUMN_NAMES) - 1)
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    workbook.close()
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = XLSX_END
    file.write(content.getvalue())


def _format_html_cell(value: _Cell) -> str:
    if isinstance(value, tuple):
        return "<td>{}<mark>{}</mark>{}</td>".format(*map(escape, value))
    return f"<td>{value:.2f}</td>" if isinstance(value, float) else f"<td>{escape(value)}</td>"


def _write_html(occurrences: Iterable[Occurrence], file: IO[bytes]) -> None:
    header = "".join(f'<th scope="col">{name}</th>' for name in COLUMN_NAMES)
    file.write(HTML_START + f"{_HTML_HEAD}<table>\n<thead><tr>{header}</tr></thead>\n<tbody>\n".encode())
    for occurrence in occurrences:
        cells = "".join(map(_format_html_cell, _build_row(occurrence)))
        file.write(f'<tr class="{occurrence.edit.severity}">{cells}</tr>\n'.encode())
    file.write(b"</tbody>\n</table>\n</html>\n")


ERRATA_WRITERS = {"csv": _write_csv, "xlsx": _write_xlsx, "html": _write_html}
