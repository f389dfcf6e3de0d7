import pytest

from tonespell.edits import Edit, edit_to_dict


@pytest.mark.parametrize(
    ("kind", "confidence", "expected"),
    [
        ("sound", 0.9, "error"),
        ("sound", 0.89, "warning"),
        ("tone", 0.5, "warning"),
        ("tone", 0.49, "info"),
        ("particle", 1.0, "info"),
        ("unknown", 1.0, "warning"),
        ("unknown", 0.1, "warning"),
        ("dictionary", 1.0, "error"),
    ],
)
def test_severity_follows_kind_and_confidence(kind, confidence, expected):
    edit = Edit(0, 1, "a", "b", confidence, kind)
    assert edit.severity == edit_to_dict(edit)["severity"] == expected
