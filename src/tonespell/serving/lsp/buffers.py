"""Check an editor's buffer as the command line would check its file."""

from dataclasses import replace
from pathlib import Path

from pygls.uris import to_fs_path

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats import EXTENSIONS, FORMAT_BY_EXTENSION
from tonespell.formats.unsupported import UnsupportedFileError
from tonespell.project.workspace import Target, Workspace

MAX_BUFFER_CHARACTERS = 5_000_000
#: The language identifiers of VS Code, Neovim and Helix that are neither a format's name nor an extension.
_EXTENSION_BY_LANGUAGE_ID = {
    **dict.fromkeys(("", "plaintext", "gitcommit", "git-commit", "mail"), ""),
    **dict.fromkeys(("java-properties", "jproperties"), ".properties"),
    "dosini": ".ini",
    "javascriptreact": ".jsx",
    "jsonc": ".json",
    "latex": ".tex",
    "plaintex": ".tex",
    "restructuredtext": ".rst",
    "typescriptreact": ".tsx",
}


class BufferParseError(TonespellError):
    """The buffer is not valid in its format, which is normal while the user is typing."""


def resolve_target(uri: str, language_id: str | None, root: Path) -> Target:
    """An unsaved buffer is treated as a file in `root`, with the extension of `language_id`."""
    filename = to_fs_path(uri) if uri.startswith("file:") else None
    path = Path(filename) if filename else root / f"untitled{_get_extension(language_id or '')}"
    return Target(path, path)


def _get_extension(language_id: str) -> str:
    if language_id in _EXTENSION_BY_LANGUAGE_ID:
        return _EXTENSION_BY_LANGUAGE_ID[language_id]
    if f".{language_id}" in FORMAT_BY_EXTENSION:
        return f".{language_id}"
    # An unknown language is probably code, and an extension without a reader makes its edits report-only.
    return next(iter(EXTENSIONS.get(language_id, ())), ".unknown")


def check_buffer(text: str, target: Target, workspace: Workspace) -> tuple[str, dict[Edit, Edit]]:
    """Return the prose of `text`, and a mapping from each edit of `text` to the corresponding edit of the prose."""
    name = target.path.name
    if workspace.is_excluded(target.path):
        return "", {}
    if len(text) > MAX_BUFFER_CHARACTERS:
        raise TonespellError(f"{name}: longer than {MAX_BUFFER_CHARACTERS:,} characters: use tonespell check")
    checker = workspace.get_checker(target)
    try:
        document = workspace.open_document(target, text.encode(errors="replace"), "utf-8")
    except UnsupportedFileError:
        raise  # Without the file's name, the server shows the message only once.
    except TonespellError as error:
        raise BufferParseError(f"{name}: {error}") from error
    edits = workspace.locate_edits(target, document, checker.check(document.prose.text), name)
    bom_length = len(text) - len(document.text)  # document.text excludes the byte-order mark.
    return document.prose.text, {
        replace(edit, start=edit.start + bom_length, end=edit.end + bom_length): prose_edit
        for edit, prose_edit in edits.items()
    }
