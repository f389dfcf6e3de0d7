"""Checks that the tests of the packaged formats share."""

import re

from tests.formats.cases import parse_case
from tests.known_errors import fix_document
from tonespell import Edit
from tonespell.formats import open_document
from tools.office_builder import create_package, read_entries


def assert_fix(data, extension, **options):
    """Assert that a fix makes the changes marked ⟦source|target⟧ in the entries of `data`, and no others."""
    cases = {name: parse_case(content.decode(), "\n") for name, content in read_entries(data).items()}
    before = create_package({name: source for name, (source, _) in cases.items()})
    after = read_entries(fix_document(before, extension, **options))
    assert {name: content.decode() for name, content in after.items()} == {name: cases[name][1] for name in cases}


def locate_replacement(data, extension, original, replacement):
    document = open_document(data, extension)
    start = document.prose.text.index(original)
    return document.locate_edit(Edit(start, start + len(original), original, replacement, 1.0, "sound"))


def get_locations(data, extension, pattern):
    """Return the text and the location of each match of `pattern`."""
    document = open_document(data, extension)
    return [(match[0], document.describe_location(match.start())) for match in re.finditer(pattern, document.text)]
