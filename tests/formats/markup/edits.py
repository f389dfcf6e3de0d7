"""Apply known edits through a document, without a model."""

import re

from tonespell.edits import Edit
from tonespell.formats import open_document
from tonespell.formats.prose import UnsafeEdit


def fix_source(source, extension, pattern="圆", replacement="园", encoding="utf-8", **options):
    """Replace each match of `pattern` in the prose. Return the output, and the reasons of the unsafe edits."""
    document = open_document(source.encode(encoding), extension, **options)
    edits = [
        document.locate_edit(Edit(*match.span(), match[0], replacement, 1.0, "spelling"))
        for match in re.finditer(pattern, document.prose.text)
    ]
    safe_edits = sorted((edit for edit in edits if not isinstance(edit, UnsafeEdit)), key=lambda edit: edit.start)
    reasons = [edit.reason for edit in edits if isinstance(edit, UnsafeEdit)]
    return document.serialize(safe_edits).decode(encoding), reasons
