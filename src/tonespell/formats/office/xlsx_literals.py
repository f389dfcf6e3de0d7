"""The strings by which a workbook's formulas, filters, tables and pivot caches refer to the text of cells."""

import re

from tonespell.formats.office.scanner import Attributes
from tonespell.formats.office.text_nodes import XSTRING
from tonespell.formats.segments import LETTER_PATTERN

_FORMULA, _VALIDATION, _FILTER, _PIVOT_TABLE = "a formula", "a data validation", "a filter", "a pivot table"
#: The elements whose text is a formula, and what they belong to.
FORMULA_OWNERS = {
    **dict.fromkeys(("f", "definedName", "calculatedColumnFormula", "totalsRowFormula"), _FORMULA),
    **dict.fromkeys(("formula1", "formula2"), _VALIDATION),
    "formula": "a conditional format",
}
#: The elements whose attributes repeat the text of a cell, and what they belong to.
LITERAL_ATTRIBUTES = {
    "tableColumn": (("name", "totalsRowLabel"), "a table's definition"),
    "filter": (("val",), _FILTER),
    "customFilter": (("val",), _FILTER),
    "cacheField": (("name",), _PIVOT_TABLE),
    "s": (("v",), _PIVOT_TABLE),
}
#: A quoted sheet name may contain a double quote. Group 1 is the content of a string literal.
_QUOTED_TEXT = re.compile(r"""'[^']*+'|"((?:[^"]++|"")*+)\"""")
_SUBSTRING_FUNCTION = re.compile(
    r"\b(?:(?:SEARCH|FIND|LEFT|RIGHT|MID)B?|SUBSTITUTE|TEXT(?:BEFORE|AFTER|SPLIT)|REGEX\w*+)\(", re.IGNORECASE
)
_WILDCARD = re.compile(r"[*?]")
#: Excel's limit on a string literal, which bounds the search around an edit.
_MAX_SUBSTRING_LENGTH = 255


class LiteralIndex:
    """Spreadsheets compare text without regard to case, so the keys are case-folded."""

    def __init__(self) -> None:
        self._owners: dict[str, str] = {}
        self._substring_owners: dict[str, str] = {}
        self._substring_lengths: set[int] = set()
        self._names: set[str] = set()
        self._has_indirect_reference = False

    def add_name(self, name: str) -> None:
        """Add the name of a sheet or a range, which INDIRECT may take from a cell."""
        self._names.add(_normalize_text(XSTRING.decode_text(name)))

    def add_attributes(self, tag: str, attributes: Attributes) -> None:
        names, owner = LITERAL_ATTRIBUTES[tag]
        for name in names:
            literal = XSTRING.decode_text(attributes.get(name, ""))
            self._add_literal(literal, owner, is_substring=tag == "customFilter" and bool(_WILDCARD.search(literal)))

    def add_formula(self, formula: str, owner: str) -> None:
        self._has_indirect_reference |= "INDIRECT(" in formula.upper()
        if '"' not in formula:
            return
        uses_substrings = bool(_SUBSTRING_FUNCTION.search(formula))
        # A pattern may be concatenated, as in "*"&"text"&"*".
        literals = [item.replace('""', '"') for item in _QUOTED_TEXT.findall(XSTRING.decode_text(formula))]
        is_substring = uses_substrings or any(map(_WILDCARD.search, literals))
        for literal in literals:
            # A criterion may begin with a comparison operator, and a validation's list is one literal.
            for item in {literal, literal.lstrip("<=>"), *(literal.split(",") if owner == _VALIDATION else ())}:
                self._add_literal(item, owner, is_substring=is_substring)

    def find_owner(self, text: str, start: int, end: int) -> str | None:
        """Return what would no longer match a cell's `text` after an edit of `start:end`, such as "a formula"."""
        if owner := self._owners.get(key := _normalize_text(text)):
            return owner
        if self._has_indirect_reference and key in self._names:
            return _FORMULA
        for length in self._substring_lengths:
            for offset in range(max(0, start - length + 1), min(end, len(text) - length + 1)):
                if owner := self._substring_owners.get(text[offset : offset + length].casefold()):
                    return owner
        return None

    def _add_literal(self, literal: str, owner: str, *, is_substring: bool) -> None:
        if not LETTER_PATTERN.search(literal):
            return
        self._owners.setdefault(_normalize_text(literal), owner)
        for substring in filter(None, _WILDCARD.split(literal)) if is_substring else ():
            self._substring_owners.setdefault(substring[:_MAX_SUBSTRING_LENGTH].casefold(), owner)
            self._substring_lengths.add(min(len(substring), _MAX_SUBSTRING_LENGTH))


def _normalize_text(text: str) -> str:
    """Whitespace is collapsed, because a line break in an attribute is read as a space."""
    return " ".join(text.casefold().split())
