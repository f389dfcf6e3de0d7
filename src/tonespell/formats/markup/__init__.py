"""Markup languages other than Markdown and HTML."""

from tonespell.formats.format import Format

FORMATS: dict[str, Format] = {
    "rst": Format((".rst",), "markup.rst:RstDocument"),
    "asciidoc": Format((".adoc", ".asciidoc"), "markup.asciidoc:AsciidocDocument"),
    "org": Format((".org",), "markup.org:OrgDocument"),
    "latex": Format((".tex", ".ltx"), "markup.latex:LatexDocument"),
    "typst": Format((".typ",), "markup.typst:TypstDocument"),
}
