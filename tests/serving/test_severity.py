"""Severities and unknown words in the language server and in LanguageTool's protocol."""

from lsprotocol import types

from tonespell import Edit
from tonespell.serving.http.languagetool import _build_matches
from tonespell.serving.lsp.diagnostics import FIX_ALL, BufferReport

TEXT = "Tôi nghiêg đầu. 公圆跑的快"
EDITS = [
    Edit(4, 10, "nghiêg", "nghiêg", 0.8, "unknown", ("nghiêng",)),
    Edit(17, 18, "圆", "园", 0.99, "sound"),
    Edit(19, 20, "的", "得", 0.99, "particle"),
]
REPORT = BufferReport("file:///a.txt", 1, TEXT, TEXT, {edit: edit for edit in EDITS}, "utf-16")


def test_diagnostics_have_the_severity():
    severities = [item.severity.name for item in REPORT.build_diagnostics().diagnostics]
    assert severities == ["Warning", "Error", "Information"]


def test_no_automatic_action_changes_an_unknown_word():
    position, document = types.Position(0, 5), types.TextDocumentIdentifier("file:///a.txt")
    params = types.CodeActionParams(document, types.Range(position, position), types.CodeActionContext([]))
    alternative, _, fix_all = REPORT.list_actions(params, versioned=False)
    assert (alternative.title, alternative.is_preferred) == ('"nghiêg" → "nghiêng"', False)
    assert (fix_all.kind, [edit.new_text for edit in fix_all.edit.changes[document.uri]]) == (FIX_ALL, ["园", "得"])


def test_languagetool_match_has_a_type_for_its_severity():
    matches = [(match["type"]["typeName"], match["replacements"]) for match in _build_matches(TEXT, EDITS)]
    assert matches == [
        ("Other", [{"value": "nghiêng"}]),
        ("UnknownWord", [{"value": "园"}]),
        ("Hint", [{"value": "得"}]),
    ]
