"""Convert the text layer of a PDF to paragraphs, and edits to highlights with notes."""

import io
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.document import Document, ReaderOptions
from tonespell.formats.messages import format_message
from tonespell.formats.pdf.layout import Line, group_paragraphs
from tonespell.formats.pdf.pages import add_highlight, has_image, open_pdf, read_lines
from tonespell.formats.prose import Prose
from tonespell.formats.segments import LETTER_PATTERN, TextSegment, create_boundary, keep_unescaped
from tonespell.formats.unsupported import UnsupportedFileError
from tonespell.text.segmentation import HAN

MAX_PAGES, MAX_CHARACTERS = 10_000, 20_000_000
#: A page with an image and fewer characters than this, such as a scanner's watermark, counts as a scan.
_MIN_PAGE_CHARACTERS = 25
_UNSPACED_CHARACTER = re.compile(f"[{HAN}\u3000-\u303f\uff00-\uffef]")
_OCR_REMEDY = "run OCR first, and check the result with --source ocr"


def _read_pages(data: bytes) -> tuple[list[Line], list[int]]:
    """Return the lines, and the numbers of the pages that appear to be scans."""
    lines: list[Line] = []
    scanned_pages, character_count = [], 0
    with open_pdf(data) as pdf:
        if len(pdf) > MAX_PAGES:
            raise TonespellError(f"the PDF has more than {MAX_PAGES:,} pages: split it")
        for page_index in range(len(pdf)):
            with closing(pdf[page_index]) as page:
                page_lines = read_lines(page, page_index)
                text = "".join(line.text for line in page_lines or ())
                if page_lines is None or (len(text) < _MIN_PAGE_CHARACTERS and has_image(page)):
                    scanned_pages.append(page_index + 1)
            if (character_count := character_count + len(text)) > MAX_CHARACTERS:
                raise TonespellError(f"the PDF has more than {MAX_CHARACTERS:,} characters: split it")
            lines += page_lines or ()
    return lines, scanned_pages


class PdfDocument(Document):
    """`text` has a line for each paragraph. `serialize` returns a copy in which the edits are annotations."""

    is_read_only = supports_comments = True

    def __init__(self, data: bytes, _: ReaderOptions) -> None:
        lines, scanned_pages = _read_pages(data)
        if not any(LETTER_PATTERN.search(line.text) for line in lines):
            message = "the PDF has no text to extract, so it is a scan or its fonts have no Unicode mapping"
            raise UnsupportedFileError(f"{message}: {_OCR_REMEDY}", "without text")
        if scanned_pages:
            pages = f"{len(scanned_pages)} page(s), starting with page {scanned_pages[0]},"
            self.warning = f"{pages} have little or no text to extract: if they are scans, {_OCR_REMEDY}"
        self._data = data
        self._lines: list[Line] = []
        #: The offset in `text` of each of `_lines`.
        self._offsets: list[int] = []
        segments = list(self._join_lines(lines))
        self.text = "".join(f"{segment.text}\n" for segment in segments[::2])
        self.prose = Prose(self.text, segments)

    @override
    def describe_location(self, offset: int) -> str:
        return f"page {self._lines[bisect_right(self._offsets, offset) - 1].page_index + 1}"

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        return edit.replacement

    @override
    def serialize(self, edits: Sequence[Edit]) -> bytes:
        if not edits:
            return self._data
        ranges_by_page: defaultdict[int, defaultdict[Edit, list[range]]] = defaultdict(lambda: defaultdict(list))
        for edit in edits:
            for page_index, indices in self._find_character_ranges(edit):
                ranges_by_page[page_index][edit].append(indices)
        with open_pdf(self._data) as pdf:
            for page_index, ranges_by_edit in ranges_by_page.items():
                with closing(pdf[page_index]) as page, closing(page.get_textpage()) as text_page:
                    for edit, ranges in ranges_by_edit.items():
                        add_highlight(text_page, ranges, self._format_note(edit))
            pdf.save(output := io.BytesIO())
        return output.getvalue()

    def _join_lines(self, lines: list[Line]) -> Iterator[TextSegment]:
        """Yield each paragraph and its boundary, and record the offsets of its lines."""
        offset = 0
        for paragraph in group_paragraphs(lines):
            text = ""
            for line in paragraph:
                text += " " if text and not _UNSPACED_CHARACTER.search(text[-1] + line.text[0]) else ""
                self._lines.append(line)
                self._offsets.append(offset + len(text))
                text += line.text
            yield TextSegment(offset, offset + len(text), text, keep_unescaped)
            yield create_boundary(offset + len(text))
            offset += len(text) + 1

    def _find_highlight_span(self, edit: Edit) -> tuple[int, int]:
        """An insertion, or an edit of whitespace, has no glyph, so its span includes the adjacent characters."""
        if edit.original.strip():
            return edit.start, edit.end
        start = edit.start - bool(self.text[max(0, edit.start - 1) : edit.start].strip("\n"))
        return start, edit.end + (self.text[edit.end] != "\n")

    def _find_character_ranges(self, edit: Edit) -> Iterator[tuple[int, range]]:
        """Yield the page index and the character indices of the highlight in each line."""
        start, end = self._find_highlight_span(edit)
        for index in range(bisect_right(self._offsets, start) - 1, bisect_left(self._offsets, end)):
            line, offset = self._lines[index], self._offsets[index]
            line_indices = range(line.character_index, line.character_index + len(line.text))
            if indices := line_indices[max(0, start - offset) : end - offset]:
                yield line.page_index, indices

    def _format_note(self, edit: Edit) -> str:
        start, end = self._find_highlight_span(edit)
        replacement = self.text[start : edit.start] + edit.replacement + self.text[edit.end : end]
        message = format_message(replace(edit, original=self.text[start:end], replacement=replacement))
        return f"{message} ({edit.kind}, {edit.confidence:.2f}) [{edit.severity}]"
