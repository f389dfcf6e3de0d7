"""An edit of kind "unknown" is reported in every format, and changes the text of none."""

from dataclasses import replace

import pytest

from benchmarks.files import create_files
from tonespell import Edit
from tonespell.formats import open_document
from tonespell.formats.prose import UnsafeEdit
from tonespell.project.findings import locate_findings

FILES = create_files(["Tôi nghiêg đầu nhìn bạn."])


def locate_unknown_word(document, word="nghiêg"):
    start = document.prose.text.index(word)
    return document.locate_edit(Edit(start, start + len(word), word, word, 0.8, "unknown", ("nghiêng",)))


@pytest.mark.parametrize("extension", FILES)
def test_only_a_chosen_alternative_changes_the_text(extension):
    suffix = "." + extension.rpartition(".")[2]
    edit = locate_unknown_word(document := open_document(FILES[extension], suffix))
    assert (edit.is_change, len(edit.suggestions)) == (False, 1)
    assert open_document(document.serialize([edit]), suffix).text == document.text
    if not document.is_read_only:
        after = document.serialize([replace(edit, replacement=edit.suggestions[0])])
        assert open_document(after, suffix).prose.text == document.prose.text.replace("nghiêg", "nghiêng")


@pytest.mark.parametrize(
    ("data", "extension", "encoding", "word"),
    [
        (b"<p>T&ocirc;i ng<b>hi&ecirc;g</b></p>", ".html", None, "nghiêg"),
        (b'["T\\u00f4i nghi\\u00eag"]', ".json", None, "nghiêg"),
        ("Tôi nghia\u0301g".encode("cp1258"), ".txt", "cp1258", "nghia\u0301g"),
    ],
)
def test_escapes_and_encodings_are_kept(data, extension, encoding, word):
    edit = locate_unknown_word(document := open_document(data, extension, encoding=encoding), word)
    assert not edit.is_change
    assert document.serialize([edit]) == data


def test_alternatives_are_reported_where_none_can_be_applied():
    document = open_document("#!/bin/sh\n# Tôi nghiêg đầu".encode(), "")
    edit = locate_unknown_word(document)
    assert isinstance(edit, UnsafeEdit)
    (finding,) = locate_findings(document.text, [edit])
    assert finding.message.startswith('unknown word "nghiêg": did you mean "nghiêng"? [no automatic fix')
