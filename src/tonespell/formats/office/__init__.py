"""Spreadsheets, presentations, OpenDocument text and EPUB, and what they share with Word documents."""

from tonespell.formats.format import Format

FORMATS: dict[str, Format] = {
    "xlsx": Format((".xlsx",), "office.xlsx:WorkbookDocument"),
    "pptx": Format((".pptx",), "office.pptx:read_presentation"),
    "odt": Format((".odt",), "office.odt:OdtDocument"),
    "epub": Format((".epub",), "office.epub:EpubDocument"),
}
