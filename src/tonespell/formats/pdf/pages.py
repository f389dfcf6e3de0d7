"""Read the lines of a page, and highlight its characters, through PDFium."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Lock

import pypdfium2
from pypdfium2 import raw as pdfium

from tonespell.errors import TonespellError
from tonespell.formats.pdf.layout import Line
from tonespell.formats.unsupported import UnsupportedFileError
from tonespell.text.segmentation import OBJECT

#: PDFium is not thread-safe, even across documents.
_PDFIUM_LOCK = Lock()
_HIGHLIGHT_RGBA = (255, 214, 0, 255)
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
#: PDFium's marks for a line-end hyphen, control characters, surrogates, and Kangxi radicals. Many fonts map the
#: glyph of a Chinese character to the radical that shares it.
_SPECIAL_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff\u2f00-\u2fd5]")


@contextmanager
def open_pdf(data: bytes) -> Iterator[pypdfium2.PdfDocument]:
    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as pdf:
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnsupportedFileError("the PDF is encrypted: save a copy without a password", "encrypted") from error
        raise TonespellError(f"not a valid PDF: {error}") from error


def read_lines(page: pypdfium2.PdfPage, page_index: int) -> list[Line] | None:
    """Return the lines in content order, or None if the page's fonts have no mapping to Unicode."""
    lines, unmapped_count = [], 0
    with closing(page.get_textpage()) as text_page:
        handle = text_page.raw
        for match in _LINE.finditer(_read_characters(text_page)):
            indices = match.start(), (match.start() + match.end()) // 2, match.end() - 1
            (left, first_baseline), (last_x, last_baseline) = (_get_origin(handle, index) for index in indices[::2])
            size = sorted(_get_font_size(handle, index) for index in indices)[1]
            unmapped_count += all(pdfium.FPDFText_HasUnicodeMapError(handle, index) == 1 for index in indices)
            # The width of the last character is approximated.
            lines.append(
                Line(match[0], page_index, match.start(), left, last_x + size, first_baseline, last_baseline, size)
            )
    return lines if 2 * unmapped_count <= len(lines) else None


def _read_characters(text_page: pypdfium2.PdfTextPage) -> str:
    """Return one character for each of PDFium's character indices."""
    count = text_page.count_chars()
    buffer = (ctypes.c_ushort * (2 * count + 1))()
    length = pdfium.FPDFText_GetText(text_page, 0, count, buffer) - 1
    text = bytes(buffer)[: 2 * max(0, length)].decode("utf-16-le", "surrogatepass")
    if len(text) != count:  # GetText omits some characters.
        text = "".join(chr(min(pdfium.FPDFText_GetUnicode(text_page.raw, index), 0x10FFFF)) for index in range(count))
    return _SPECIAL_CHARACTER.sub(_normalize_character, text)


def _normalize_character(match: re.Match[str]) -> str:
    if "\u2f00" <= match[0] <= "\u2fd5":
        return unicodedata.normalize("NFKC", match[0])
    return "\u00ad" if match[0] in "\x02\ufffe" else OBJECT


def _get_origin(handle: pdfium.FPDF_TEXTPAGE, index: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
    return x.value, y.value


def _get_font_size(handle: pdfium.FPDF_TEXTPAGE, index: int) -> float:
    """Some producers set a font size of 1, and scale the text matrix."""
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(handle, index, matrix)
    return float(abs(pdfium.FPDFText_GetFontSize(handle, index) * complex(matrix.c, matrix.d)))


def has_image(page: pypdfium2.PdfPage) -> bool:
    return any(True for _ in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))


def add_highlight(text_page: pypdfium2.PdfTextPage, ranges: list[range], note: str) -> None:
    """Add one annotation to the page. Each of `ranges` holds the character indices within one line."""
    boxes = [_merge_boxes([text_page.get_charbox(index, loose=True) for index in indices]) for indices in ranges]
    annotation = pdfium.FPDFPage_CreateAnnot(text_page.page, pdfium.FPDF_ANNOT_HIGHLIGHT)
    try:
        left, bottom, right, top = _merge_boxes(boxes)
        pdfium.FPDFAnnot_SetRect(annotation, pdfium.FS_RECTF(left, top, right, bottom))
        for left, bottom, right, top in boxes:
            quad = pdfium.FS_QUADPOINTSF(left, top, right, top, left, bottom, right, bottom)
            pdfium.FPDFAnnot_AppendAttachmentPoints(annotation, quad)
        pdfium.FPDFAnnot_SetColor(annotation, pdfium.FPDFANNOT_COLORTYPE_Color, *_HIGHLIGHT_RGBA)
        pdfium.FPDFAnnot_SetFlags(annotation, pdfium.FPDF_ANNOT_FLAG_PRINT)
        for key, value in ((b"T", "tonespell"), (b"Contents", note)):
            buffer = ctypes.create_string_buffer(f"{value}\0".encode("utf-16-le"))
            pdfium.FPDFAnnot_SetStringValue(annotation, key, ctypes.cast(buffer, pdfium.FPDF_WIDESTRING))
    finally:
        pdfium.FPDFPage_CloseAnnot(annotation)


def _merge_boxes(boxes: list[tuple[float, float, float, float]]) -> tuple[float, float, float, float]:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)
