"""Convert the findings in one version of a buffer to the protocol's diagnostics and code actions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from lsprotocol import types

from tonespell.edits import Edit
from tonespell.formats.messages import format_message
from tonespell.formats.prose import UnsafeEdit
from tonespell.project.findings import Finding, locate_findings, suggest_allowed_term
from tonespell.text.offsets import OffsetMap

ADD_TO_DICTIONARY = "tonespell.addToDictionary"
FIX_ALL = "source.fixAll.tonespell"
#: An editor requests the actions for a whole selection, which may contain thousands of findings.
_MAX_FINDINGS_PER_REQUEST = 20
_DIAGNOSTIC_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}


class BufferReport:
    def __init__(
        self, uri: str, version: int | None, text: str, prose: str, prose_edits: Mapping[Edit, Edit], encoding: str
    ) -> None:
        """`prose_edits` maps each edit of `text` to that of `prose`. `encoding` is the position encoding."""
        self._prose, self._prose_edits = prose, prose_edits
        self._uri, self._version, self._offsets = uri, version, OffsetMap(text, encoding)
        self._diagnostics = {item.edit: self._build_diagnostic(item) for item in locate_findings(text, prose_edits)}

    def build_diagnostics(self) -> types.PublishDiagnosticsParams:
        return types.PublishDiagnosticsParams(self._uri, list(self._diagnostics.values()), self._version)

    def list_actions(self, params: types.CodeActionParams, *, versioned: bool) -> list[types.CodeAction]:
        """`versioned` is whether the editor can reject an edit that was made for an older version."""
        selected = [
            edit
            for edit, diagnostic in self._diagnostics.items()
            if diagnostic.range.start <= params.range.end and params.range.start <= diagnostic.range.end
        ]
        actions = [fix for edit in selected[:_MAX_FINDINGS_PER_REQUEST] for fix in self._build_fixes(edit, versioned)]
        safe_edits = [edit for edit in self._diagnostics if edit.is_change and not isinstance(edit, UnsafeEdit)]
        kinds = params.context.only
        # Unless requested by kind, fix-all is listed only at a finding, or the editor would show a hint on every line.
        if safe_edits and (actions or kinds):
            title = f"Fix all spelling errors ({len(safe_edits)})"
            actions.append(types.CodeAction(title, FIX_ALL, edit=self._build_workspace_edit(safe_edits, versioned)))
        return [action for action in actions if not kinds or any(_is_subkind(action.kind, kind) for kind in kinds)]

    def _build_fixes(self, edit: Edit, versioned: bool) -> Iterator[types.CodeAction]:
        kind, diagnostics = types.CodeActionKind.QuickFix, [self._diagnostics[edit]]
        prose_edit = self._prose_edits[edit]
        # If an alternative was dropped as unsafe, the two lists no longer align, so titles show the source text.
        shown = prose_edit if len(prose_edit.alternatives) == len(edit.alternatives) else edit
        replacements = () if isinstance(edit, UnsafeEdit) else edit.suggestions
        for rank, replacement in enumerate(replacements):
            title = format_message(replace(shown, replacement=shown.suggestions[rank]))
            workspace_edit = self._build_workspace_edit([replace(edit, replacement=replacement)], versioned)
            is_preferred = rank == 0 and edit.is_change  # An editor's auto fix applies the preferred action.
            yield types.CodeAction(title, kind, diagnostics, is_preferred=is_preferred, edit=workspace_edit)
        term = suggest_allowed_term(self._prose, prose_edit)
        title = f'Add "{term}" to the dictionary'
        command = types.Command(title=title, command=ADD_TO_DICTIONARY, arguments=[self._uri, term])
        yield types.CodeAction(title, kind, diagnostics, command=command)

    def _build_workspace_edit(self, edits: Iterable[Edit], versioned: bool) -> types.WorkspaceEdit:
        changes = [types.TextEdit(self._get_range(edit), edit.replacement) for edit in edits]
        if not versioned:
            return types.WorkspaceEdit(changes={self._uri: changes})
        document = types.OptionalVersionedTextDocumentIdentifier(uri=self._uri, version=self._version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, changes)])

    def _build_diagnostic(self, finding: Finding) -> types.Diagnostic:
        edit, severity = finding.edit, _DIAGNOSTIC_SEVERITIES[finding.edit.severity]
        message = f"{format_message(self._prose_edits[edit])} ({edit.confidence:.0%}){finding.unsafe_note}"
        span = self._get_range(finding.underlined)
        return types.Diagnostic(span, message, severity=severity, code=edit.kind, source="tonespell")

    def _get_range(self, edit: Edit) -> types.Range:
        return types.Range(*(types.Position(*self._offsets.to_position(offset)) for offset in (edit.start, edit.end)))


def _is_subkind(kind: object, parent: object) -> bool:
    """Kinds are dotted hierarchies. Each is a string or a `CodeActionKind`."""
    return f"{getattr(kind, 'value', kind)}.".startswith(f"{getattr(parent, 'value', parent)}.")
