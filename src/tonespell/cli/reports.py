"""Print findings one by one: as text, JSON, SARIF or GitHub annotations."""

import json
import sys
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from rich.cells import cell_len

from tonespell.cli.occurrences import truncate_context
from tonespell.cli.terminal import CONTROL_PATTERN, SEVERITY_STYLES, print_segments, sanitize_text
from tonespell.formats.prose import UnsafeEdit
from tonespell.project.findings import Finding

_GITHUB_COMMANDS = {"error": "error", "warning": "warning", "info": "notice"}
_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def print_finding(finding: Finding, stream: TextIO) -> None:
    edit, style = finding.edit, "bold " + SEVERITY_STYLES[finding.edit.severity]
    before, original = truncate_context(finding.before[::-1])[::-1], sanitize_text(edit.original)
    segments = [
        (f"{sanitize_text(finding.path)}:{finding.line}:{finding.column}:", "bold"),
        (f" {sanitize_text(finding.message)} ", ""),
        (f"({edit.kind}, {edit.confidence:.2f})", "dim"),
        (f" [{edit.severity}]", style),
        (f"\n    {before}", ""),
        (original, style),
        (f"{truncate_context(finding.after)}\n    {' ' * cell_len(before)}", ""),
        ("^" * max(1, cell_len(original)), style),
    ]
    print_segments(segments, stream)


def _print_json(content: object) -> None:
    """JSON itself escapes only the control characters below U+0020."""
    print(CONTROL_PATTERN.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(content, ensure_ascii=False)))


def _report_text(findings: Iterable[Finding]) -> None:
    for finding in findings:
        print_finding(finding, sys.stdout)


def _report_json(findings: Iterable[Finding]) -> None:
    for finding in findings:
        edit_fields = {field.name: getattr(finding.edit, field.name) for field in fields(finding.edit)}
        edit_fields["severity"] = finding.edit.severity
        location = {"location": finding.location} if finding.location else {}
        _print_json({"path": finding.path, "line": finding.line, "column": finding.column, **location, **edit_fields})


def _report_github(findings: Iterable[Finding]) -> None:
    """Print workflow commands, escaped as in the Actions toolkit so that no text can inject a command."""
    message_escapes = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
    property_escapes = message_escapes | {ord(character): f"%{ord(character):02X}" for character in ":,"}
    for finding in findings:
        path, message = finding.path.translate(property_escapes), finding.message.translate(message_escapes)
        end_column = finding.column + max(0, len(finding.edit.original) - 1)
        location = f"file={path},line={finding.line},col={finding.column},endColumn={end_column}"
        print(sanitize_text(f"::{_GITHUB_COMMANDS[finding.edit.severity]} {location},title=tonespell::{message}"))


def _build_sarif_result(finding: Finding) -> dict[str, object]:
    edit, path, column = finding.edit, Path(finding.path), finding.column
    file = {"uri": path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")}
    region = {"startLine": finding.line, "startColumn": column, "endColumn": column + len(edit.original)}
    replacement = {"deletedRegion": region, "insertedContent": {"text": edit.replacement}}
    fix = {"artifactChanges": [{"artifactLocation": file, "replacements": [replacement]}]}
    return {
        "ruleId": edit.kind,
        "level": _SARIF_LEVELS[edit.severity],
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "fixes": [fix] if edit.is_change and not isinstance(edit, UnsafeEdit) and not finding.is_extracted else [],
        "properties": {"confidence": edit.confidence},
    }


def _report_sarif(findings: Iterable[Finding]) -> None:
    from importlib.metadata import version  # Slow to import.

    run = {
        "tool": {"driver": {"name": "tonespell", "version": version("tonespell")}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": list(map(_build_sarif_result, findings)),
    }
    _print_json({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


REPORTERS = {"text": _report_text, "json": _report_json, "sarif": _report_sarif, "github": _report_github}
