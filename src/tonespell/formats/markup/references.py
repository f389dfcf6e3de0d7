"""Find the names by which implicit references identify a title or a link."""

import re
from collections.abc import Iterator

from tonespell.formats.markdown.anchors import normalize_anchor

_ASCIIDOC = re.compile(r"<<([^<>,]++)|xref:([^\[\n]{1,300}+)\[")
_REFERENCE_PATTERNS = {
    ".rst": re.compile(
        r"<([^<>`]++)>`|`([^`<]++)`_|:(?:ref|numref|any):`([^`<]++)`|\|([^|\n]++)\|_"
        r"|(?<![\w.+-])([\w.+-]++)(?<=_)"
    ),
    ".adoc": _ASCIIDOC,
    ".asciidoc": _ASCIIDOC,
    ".org": re.compile(r"\[\[([^\[\]]++)\]|::\*([^\"\]\n]++)"),
}


def find_referenced_names(text: str, extension: str) -> Iterator[str]:
    """Yield each name as a normalized anchor, both with and without the path of the file that precedes it."""
    pattern = _REFERENCE_PATTERNS.get(extension)
    for match in pattern.finditer(text) if pattern else ():
        target = match[match.lastindex or 0]
        yield from filter(None, map(normalize_anchor, (target, re.split("::|[:#]", target, maxsplit=1)[-1])))
