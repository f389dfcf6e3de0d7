"""The findings that a repository already has, so that only new ones fail its checks."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.io.files import read_text, write_atomically
from tonespell.project.paths import get_relative_path

FORMAT_VERSION = 1
_CONTEXT_CHARACTERS = 6

#: The text before a finding, its original text, and the text after it.
type Fingerprint = tuple[str, str, str]


def _compute_fingerprint(text: str, edit: Edit) -> Fingerprint:
    """It has no offset and no replacement, so it survives when the line moves or the model changes."""
    # The "." makes splitlines return an empty line where the context ends or starts with a line break.
    before = (text[max(0, edit.start - _CONTEXT_CHARACTERS) : edit.start] + ".").splitlines()[-1][:-1]
    after = ("." + text[edit.end : edit.end + _CONTEXT_CHARACTERS]).splitlines()[0][1:]
    return before.lstrip(), edit.original, after.rstrip()


class Baseline:
    def __init__(self, path: Path, *, missing_ok: bool) -> None:
        self._path = path
        self._fingerprints: dict[str, list[Fingerprint]] = {}
        if missing_ok and not path.exists():
            return
        try:
            content = json.loads(read_text(path))
            if (version := content["format"]) != FORMAT_VERSION:
                raise TonespellError(f"{path}: has format {version}, expected {FORMAT_VERSION}: upgrade tonespell")
            for name, entries in content["files"].items():
                # Adding "" raises TypeError for any JSON value but a string.
                self._fingerprints[name] = [(before + "", text + "", after + "") for before, text, after in entries]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise TonespellError(f"{path}: not a baseline: remove it and run --update-baseline") from error

    def filter_new_edits(self, path: Path, text: str, edits: Iterable[Edit]) -> list[Edit]:
        remaining = Counter(self._fingerprints.get(get_relative_path(path, self._path.parent), ()))
        new_edits = []
        for edit in edits:
            fingerprint = _compute_fingerprint(text, edit)
            remaining[fingerprint] -= 1
            if remaining[fingerprint] < 0:
                new_edits.append(edit)
        return new_edits

    def record_edits(self, path: Path, text: str, edits: Iterable[Edit]) -> None:
        name = get_relative_path(path, self._path.parent)
        self._fingerprints[name] = sorted(_compute_fingerprint(text, edit) for edit in edits)

    def save(self) -> None:
        """Write one finding per line, for readable diffs. An unchecked file keeps its entries if it still exists."""
        sections, sources = [], []
        for name, fingerprints in sorted(self._fingerprints.items()):
            if fingerprints:
                sources.append(source := self._path.parent / name)  # The entries quote it, so its permissions apply.
                lines = ",\n".join(f"  {json.dumps(entry, ensure_ascii=False)}" for entry in fingerprints)
                sections += [f"{json.dumps(name)}: [\n{lines}\n]"] if source.exists() else []
        with write_atomically(self._path, sources=sources) as file:
            file.write(f'{{"format": {FORMAT_VERSION}, "files": {{\n{",\n".join(sections)}\n}}}}\n'.encode())
