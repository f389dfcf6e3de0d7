import pytest

from tonespell.edits import Edit, apply_edits
from tonespell.project.findings import locate_findings


@pytest.mark.parametrize("text", ["工师", "，师", "\n师"])
def test_insertion_underlines_an_adjacent_character(text):
    edit = Edit(1, 1, "", "程", 0.9, "missing")
    [finding] = locate_findings(text, [edit])
    assert finding.underlined.original.isalpha()
    assert apply_edits(text, [finding.underlined]) == apply_edits(text, [edit])
