"""Excel workbooks: each distinct string of the selected cells, in the order of sheets and rows."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.delimited import SAMPLE_ROW_COUNT, Row, resolve_columns
from tonespell.formats.document import ReaderOptions
from tonespell.formats.office.document import ScannedDocument
from tonespell.formats.office.package import Package, open_package, select_parts
from tonespell.formats.office.paragraphs import Paragraph
from tonespell.formats.office.scanner import TagScanner, get_prefixed_attribute
from tonespell.formats.office.text_nodes import XSTRING
from tonespell.formats.office.xlsx_cells import Cell, CellScanner
from tonespell.formats.segments import LETTER_PATTERN

#: The kinds of relationship that lead from a workbook to every part with literals.
_LITERAL_PART_KINDS = ("worksheet", "table", "pivotTable", "pivotCacheDefinition", "pivotCacheRecords")


class WorkbookDocument(ScannedDocument):
    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        self._selected: list[Paragraph] = []
        #: The shared strings that cells outside the selection use.
        self._excluded: set[Paragraph] = set()
        with open_package(data, "an Excel workbook") as package:
            main_name, scanner = package.find_main_part(), CellScanner(package)
            sheet_names = _find_sheets(package, main_name)
            for name in select_parts(package.read_relationships(main_name), "sharedStrings")[:1]:
                scanner.shared_strings = scanner.strings.read_paragraphs(name)
            has_columns = [
                self._read_sheet(sheet_name, scanner.read_cells(name), options.columns)
                for name, sheet_name in sheet_names.items()
            ]
            for name in sorted(_find_related_parts(package, main_name)):
                if name not in sheet_names:
                    deque(scanner.read_cells(name), maxlen=0)
        if options.columns and self._excluded and not any(has_columns):
            raise TonespellError(
                f"no header names the column {' and '.join(options.columns)}: give its name as written, or its number"
            )
        self._literals = scanner.literals
        super().__init__(data, scanner.strings, self._selected)

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        paragraph, offset = self._find_paragraph(edit.start)
        if owner := self._literals.find_owner(paragraph.text, edit.start - offset, edit.end - offset):
            raise TonespellError(f"{owner} refers to this text")
        if paragraph in self._excluded:
            raise TonespellError("a cell that is not checked shares this text")
        return super().prepare_replacement(edit)

    def _read_sheet(self, sheet_name: str, cells: Iterator[Cell], columns: Sequence[str]) -> bool:
        """Return whether the sheet has `columns`. If it does not, none of its cells is checked."""
        rows = (list(row) for _, row in groupby(cells, attrgetter("row_number")))
        sample_rows = list(islice(rows, SAMPLE_ROW_COUNT))
        try:
            header_row_count, indices = resolve_columns(map(_convert_row, sample_rows if columns else ()), columns)
        except TonespellError:
            header_row_count, indices = 0, set()
        prefix = sheet_name if re.fullmatch(r"\w+", sheet_name) else "'" + sheet_name.replace("'", "''") + "'"
        for row_index, row in enumerate(chain(sample_rows, rows)):
            for cell in row:
                paragraph = cell.paragraph
                is_selected = not columns or (row_index >= header_row_count and cell.column_number - 1 in indices)
                if cell.has_formula or not is_selected:
                    self._excluded.add(paragraph)
                elif not paragraph.location:
                    paragraph.location = f"{prefix}!{cell.reference}"
                    # Text that begins with = is a formula on display, or becomes one when the cell is edited.
                    if LETTER_PATTERN.search(text := paragraph.text) and not text.startswith("="):
                        self._selected.append(paragraph)
        return bool(indices)


def _convert_row(cells: list[Cell]) -> Row:
    """Return the equivalent CSV row."""
    fields = {cell.column_number: '"' + cell.paragraph.text.replace('"', '""') + '"' for cell in cells}
    return Row(cells[0].row_number, ",".join(fields.get(number, "") for number in range(1, max(fields) + 1)), ",")


def _find_sheets(package: Package, main_name: str) -> dict[str, str]:
    """Return the name of each worksheet by its entry name, in the order of the tabs."""
    tags = list(TagScanner("workbook", "sheet").scan(package.read_xml(main_name)))
    if tags[0][0] != "workbook":
        raise ValueError("the main part is not a workbook")
    relationships = {item.identifier: item for item in package.read_relationships(main_name)}
    return {
        relationship.name: XSTRING.decode_text(attributes["name"])
        for _, attributes in tags[1:]
        # Excel writes a sheet without a relationship for a legacy macro module.
        if (identifier := get_prefixed_attribute(attributes, "id"))
        and (relationship := relationships[identifier]).kind == "worksheet"
    }


def _find_related_parts(package: Package, main_name: str) -> set[str]:
    names, pending_names = {main_name}, [main_name]
    while pending_names:
        new_names = {*select_parts(package.read_relationships(pending_names.pop()), *_LITERAL_PART_KINDS)} - names
        names |= new_names
        pending_names += new_names
    return names
