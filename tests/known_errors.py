"""Find a few known errors without a model, so that the tests of a format depend only on that format."""

import re

from tonespell import Edit
from tonespell.formats import open_document
from tonespell.formats.prose import UnsafeEdit

#: Group 1 of a pattern is the span to replace. It matches only if its context was extracted as one sentence.
REPLACEMENTS = {
    r"公\v?(圆)": "园",
    r"chia[ \v]+(sẽ)": "sẻ",
    r"工()师": "程",
    r"书(书)": "",
    r"(胎胚)": "胚胎",
    r"(甲)": '<"a,b" & *c*>',
}


def find_edits(document):
    edits = (
        document.locate_edit(Edit(*match.span(1), match[1], replacement, 1.0, "sound"))
        for pattern, replacement in REPLACEMENTS.items()
        for match in re.finditer(pattern, document.prose.text)
    )
    return sorted((edit for edit in edits if not isinstance(edit, UnsafeEdit)), key=lambda edit: edit.start)


def fix_document(content, extension, **options):
    """Return the corrected `content`, as bytes or as a string like the argument."""
    document = open_document(content if isinstance(content, bytes) else content.encode(), extension, **options)
    corrected = document.serialize(find_edits(document))
    return corrected if isinstance(content, bytes) else corrected.decode()
