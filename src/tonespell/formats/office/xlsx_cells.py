"""Read the text cells of worksheets (ECMA-376 Part 1, 18.3 and 18.4), and the literals that refer to them."""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import NamedTuple, override

from tonespell.formats.office.package import Package
from tonespell.formats.office.paragraphs import Context, Paragraph, ParagraphScanner
from tonespell.formats.office.scanner import Attributes, XmlScanner
from tonespell.formats.office.text_nodes import XSTRING
from tonespell.formats.office.xlsx_literals import FORMULA_OWNERS, LITERAL_ATTRIBUTES, LiteralIndex

_COLUMN_LETTERS = re.compile(r"[A-Z]{0,3}")


class Cell(NamedTuple):
    #: Both count from 1.
    row_number: int
    column_number: int
    #: Cells with the same shared string have the same object.
    paragraph: Paragraph
    has_formula: bool

    @property
    def reference(self) -> str:
        return f"{_format_column(self.column_number)}{self.row_number}"


@lru_cache(maxsize=1024)
def _format_column(number: int) -> str:
    quotient, remainder = divmod(number - 1, 26)
    return (_format_column(quotient) if quotient > 0 else "") + chr(ord("A") + remainder)


@lru_cache(maxsize=1024)
def _parse_column(letters: str) -> int:
    if not _COLUMN_LETTERS.fullmatch(letters):
        raise ValueError(f"invalid column {letters}")
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters, 0)


class StringScanner(ParagraphScanner):
    """Reads shared and inline strings, without their phonetic runs."""

    syntax = XSTRING._replace(needs_space_attribute=True)

    @override
    def enter_element(self, name: str, attributes: Attributes, parent: Context) -> Context | None:
        if name in ("si", "is"):
            return Context(self.start_paragraph())
        return Context(parent.paragraph, True) if name == "t" else None if name == "rPh" else parent


class CellScanner(XmlScanner[Cell]):
    """Scans any part of a workbook. Most cells are numbers, so only inline strings are passed to `strings`."""

    def __init__(self, package: Package) -> None:
        super().__init__()
        self.strings, self.literals = StringScanner(package), LiteralIndex()
        self.shared_strings: list[Paragraph] = []
        self._row_number = 0
        #: A cell without a reference follows the previous one.
        self._last_reference, self._column_offset = "", 0
        self._is_shared = self._has_formula = False
        self._inline_depth = 0

    def read_cells(self, part_name: str) -> Iterator[Cell]:
        self._row_number = 0
        self.strings.part_names.append(part_name)
        return self.scan(self.strings.package.read_xml(part_name))

    @override
    def start_element(self, name: str, attributes: Attributes) -> None:
        if self._inline_depth or name == "is":
            self._inline_depth += 1
            self.strings.start_element(name, attributes)
        elif name == "c":
            self._is_shared, self._has_formula = attributes.get("t") == "s", False
            if "r" in attributes:
                self._last_reference, self._column_offset = attributes["r"], 0
            else:
                self._column_offset += 1
        elif name == "row" and self.path[-2:] == ["sheetData", name]:
            self._row_number = int(attributes.get("r", self._row_number + 1))
            self._last_reference, self._column_offset = "", 0
        elif name == "f":
            self._has_formula = True
        elif name in LITERAL_ATTRIBUTES:
            self.literals.add_attributes(name, attributes)
        elif name in ("sheet", "definedName", "table"):
            self.literals.add_name(attributes.get("name", ""))

    @override
    def end_element(self, name: str) -> None:
        if self._inline_depth:
            self._inline_depth -= 1
            self.strings.end_element(name)
            if name == "is":
                self._add_cell(self.strings.output.pop())
        elif name == "c":
            self._is_shared = False

    @override
    def add_text(self, text: str, end_offset: int | None) -> None:
        if self._inline_depth:
            self.strings.add_text(text, end_offset)
        elif (name := self.path[-1]) == "v":
            if self._is_shared and text.strip():
                self._add_cell(self.shared_strings[int(text)])
        elif name in FORMULA_OWNERS:
            # An extension's validation wraps its formula in an f element.
            self.literals.add_formula(text, FORMULA_OWNERS.get(self.path[-2]) or FORMULA_OWNERS[name])

    def _add_cell(self, paragraph: Paragraph) -> None:
        column_number = _parse_column(self._last_reference.rstrip("0123456789").upper()) + self._column_offset
        self.output.append(Cell(self._row_number, column_number, paragraph, self._has_formula))
