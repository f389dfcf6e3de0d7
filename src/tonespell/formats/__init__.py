"""File formats. A reader yields the segments of a file that are prose, and a fix changes only those.

To add a format, write a `SegmentReader` or a `Document`, and add a `Format` row to a `FORMATS` table.
"""

import re
from collections.abc import Callable, Sequence

from tonespell.formats import code, localization, markup, office
from tonespell.formats.document import Document, ReaderOptions
from tonespell.formats.format import Format
from tonespell.formats.unsupported import UnsupportedFileError, reject_unsupported_content, reject_unsupported_extension

#: A later row wins an extension. A file of any other extension is checked as plain text, but not rewritten.
FORMATS = {
    "text": Format(("", ".txt", ".text"), "factories:open_plain_text"),
    "markdown": Format((".md", ".markdown", ".mdx"), "markdown.document:MarkdownDocument"),
    "html": Format((".html", ".htm", ".xhtml"), "html.document:HtmlDocument"),
    "srt": Format((".srt",), "factories:open_cues"),
    "webvtt": Format((".vtt",), "factories:open_cues"),
    "ass": Format((".ass", ".ssa"), "factories:open_ass"),
    "csv": Format((".csv",), "factories:open_delimited"),
    "tsv": Format((".tsv",), "factories:open_delimited"),
    "json": Format((".json",), "factories:open_json"),
    "jsonl": Format((".jsonl", ".ndjson"), "factories:open_json"),
    "po": Format((".po",), "factories:open_po"),
    "word": Format((".docx",), "word.document:WordDocument"),
    "pdf": Format((".pdf",), "pdf.document:PdfDocument", needs_extra=True),
    **localization.FORMATS,
    **markup.FORMATS,
    **code.FORMATS,
    **office.FORMATS,
}
BINARY_FORMATS = frozenset({"word", "pdf", *office.FORMATS})
#: Source code and configuration, whose prose is among identifiers and English.
TECHNICAL_FORMATS = frozenset({*code.FORMATS, *localization.FORMATS})
EXTENSIONS = {name: row.extensions for name, row in FORMATS.items()}
FORMAT_BY_EXTENSION = {extension: name for name, extensions in EXTENSIONS.items() for extension in extensions}

_QT_HEADER = re.compile(r"[\ufeff\ufffd]*+(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*+>)*+<TS[\s/>]", re.DOTALL)
_QT_HEADER_BYTES = 1 << 14


def detect_format(data: bytes, extension: str) -> str:
    """Return the key in `FORMATS` for a file. Raises UnsupportedFileError if its type has no readable text."""
    if (name := FORMAT_BY_EXTENSION.get(extension)) is None:
        reject_unsupported_extension(extension)
    if name in BINARY_FORMATS:
        return name
    if data.startswith(b"%PDF-") and name in (None, "text"):
        return "pdf"
    reject_unsupported_content(data)
    # Qt Linguist and TypeScript share an extension. Removing NUL bytes makes UTF-16 match too.
    if extension == ".ts" and _QT_HEADER.match(data[:_QT_HEADER_BYTES].replace(b"\0", b"").decode(errors="replace")):
        return "qt"
    return name or "text"


def open_document(
    data: bytes,
    extension: str,
    encoding: str | None = None,
    columns: Sequence[str] = (),
    *,
    file_name: str = "",
    is_linked: Callable[[str], bool] = lambda _: False,
    check_strings: bool = False,
) -> Document:
    """Parse `data` in the format of `extension`. `ReaderOptions` describes the other parameters."""
    options = ReaderOptions(extension.lower(), encoding, columns, file_name, is_linked, check_strings)
    row = FORMATS[detect_format(data, options.extension)]
    try:
        return row.load_factory()(data, options)
    except ModuleNotFoundError as error:
        if not row.needs_extra:
            raise
        remedy = "install tonespell with its formats extra, as in '.[formats]'"
        raise UnsupportedFileError(f"this format needs {error.name}: {remedy}", "without the formats extra") from error
