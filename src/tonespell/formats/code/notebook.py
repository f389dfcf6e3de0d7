"""Jupyter notebooks: Markdown cells. An edit is mapped from a cell's prose to its Markdown, and from that to JSON."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.markdown.anchors import find_fragments
from tonespell.formats.markdown.document import MarkdownDocument
from tonespell.formats.prose import Prose, UnsafeEdit
from tonespell.formats.segments import BOUNDARY, TextSegment, split_segments
from tonespell.text.segmentation import OBJECT

#: Only validates and skips values, so it discards numbers and objects.
_DECODER = json.JSONDecoder(parse_int=bool, parse_float=bool, object_pairs_hook=len)
_SEPARATOR = re.compile(r"[\s,:]*+")
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_JSON_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
#: Jupyter's maths that CommonMark's extension does not cover, and the characters that a text file cannot contain.
_MASKED_TEXT = re.compile(
    r"\\begin\{([A-Za-z*]++)\}(?:(?!\\begin\{\1\})[^`]){0,4000}?\\end\{\1\}|\$\$[^$`]++\$\$|(?<!\\)\$[^$`\n]++\$"
    r"|\\\\?\((?:[^\\`\n]|\\(?![()]))*+\\\)|[\0\ufeff\ud800-\udfff]"
)


class _Cell(NamedTuple):
    #: The span of the JSON string or array that is the cell's `source`.
    start: int
    end: int
    prose_start: int


def _iter_members(text: str, container_start: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield the key and the value's span for each member of an object or array of the valid JSON `text`."""

    def skip_separator(offset: int) -> int:
        separator = _SEPARATOR.match(text, offset)
        return separator.end() if separator else offset

    key, offset = "", container_start + 1
    while text[container_start] in "[{" and text[offset := skip_separator(offset)] not in "]}":
        if text[container_start] == "{":
            key, offset = _DECODER.raw_decode(text, offset)
        start = skip_separator(offset)
        _, offset = _DECODER.raw_decode(text, start)
        yield key, (start, offset)


def _find_markdown_sources(text: str) -> Iterator[tuple[int, int]]:
    try:
        _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise TonespellError(f"line {error.lineno}: not a valid notebook: {error.msg}") from error
    except RecursionError as error:
        raise TonespellError("not a valid notebook: its JSON is nested too deeply") from error
    cells = dict(_iter_members(text, len(text) - len(text.lstrip()))).get("cells")
    if cells is None or text[cells[0]] != "[":
        raise TonespellError('not a version 4 notebook: it has no "cells" array. Open and save it in Jupyter')
    for _, (cell_start, _) in _iter_members(text, cells[0]):
        members = dict(_iter_members(text, cell_start))
        if text[slice(*members.get("cell_type", (0, 0)))] == '"markdown"' and "source" in members:
            start, end = members["source"]
            lines = [span for _, span in _iter_members(text, start)] if text[start] == "[" else [(start, end)]
            if any(text[line_start] != '"' for line_start, _ in lines):
                line_number = text.count("\n", 0, start) + 1
                raise TonespellError(f'line {line_number}: not a valid notebook: "source" must contain only strings')
            yield start, end


class NotebookDocument(TextDocument):
    """`prose` maps only to whole cells. `locate_edit` parses the cell of an edit again, which saves memory."""

    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        self._cells: list[_Cell] = []
        self._is_linked = options.is_linked
        self._cell_options = options._replace(extension=".md", encoding="utf-8", is_linked=self._is_heading_linked)
        self._cached_cell: tuple[_Cell, MarkdownDocument, Prose] | None = None
        super().__init__(self._read_cells, data, options)

    @override
    def locate_edit(self, edit: Edit) -> Edit:
        cell = self._cells[bisect_right(self._cells, edit.start, key=lambda cell: cell.prose_start) - 1]
        if self._cached_cell is None or self._cached_cell[0] != cell:
            self._cached_cell = cell, self._parse_cell(cell), Prose(self.text, self._read_strings(cell))
        _, markdown, strings = self._cached_cell
        cell_edit = replace(edit, start=edit.start - cell.prose_start, end=edit.end - cell.prose_start)
        markdown_edit = markdown.locate_edit(cell_edit)
        result = strings.locate_edit(markdown_edit, self.prepare_replacement)
        if isinstance(markdown_edit, UnsafeEdit):
            return UnsafeEdit.from_edit(edit, self.text, result.start, result.end, markdown_edit.reason)
        return result

    def _read_cells(self, text: str, _: ReaderOptions) -> Iterator[TextSegment]:
        prose_length = 0
        for start, end in _find_markdown_sources(text):
            self._cells.append(cell := _Cell(start, end, prose_length))
            prose = self._parse_cell(cell).prose.text + BOUNDARY
            prose_length += len(prose)
            yield TextSegment(start, end, prose, None)

    def _decode_cell(self, cell: _Cell) -> str:
        return "".join(json.loads(self.text[cell.start : cell.end]))

    def _parse_cell(self, cell: _Cell) -> MarkdownDocument:
        markdown = _MASKED_TEXT.sub(lambda match: OBJECT * len(match[0]), self._decode_cell(cell))
        return MarkdownDocument(markdown.encode(), self._cell_options)

    def _read_strings(self, cell: _Cell) -> Iterator[TextSegment]:
        """Yield segments whose texts concatenate to the Markdown of `cell`."""
        for string in _STRING.finditer(self.text, cell.start, cell.end):
            yield from split_segments(
                _JSON_ESCAPE, self.text, *string.span(1), self._escape_json, lambda escape: json.loads(f'"{escape}"')
            )

    def _escape_json(self, replacement: str, original: str) -> str:
        if OBJECT in replacement:
            raise TonespellError("the edit would change maths")
        return json.dumps(replacement, ensure_ascii=self.text.isascii() or "\\u" in original)[1:-1]

    def _is_heading_linked(self, anchor: str) -> bool:
        return anchor in self._fragments or self._is_linked(anchor)

    @cached_property
    def _fragments(self) -> set[str]:
        return {anchor for cell in self._cells for anchor, _ in find_fragments(self._decode_cell(cell))}
