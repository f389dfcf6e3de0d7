"""The anchors that a project's files link to, so that a fix does not break a link from another file."""

import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tonespell.errors import TonespellError
from tonespell.formats import EXTENSIONS
from tonespell.formats.markdown.anchors import find_fragments
from tonespell.formats.markup.references import find_referenced_names
from tonespell.io.files import read_text
from tonespell.project.config import CONFIG_FILE
from tonespell.project.paths import get_parent_directory, walk_paths

_ROOT_MARKERS = (".git", ".obsidian", CONFIG_FILE)
_EXTENSIONS = {*EXTENSIONS["markdown"], *EXTENSIONS["html"], *".rst .adoc .asciidoc .org .yml .yaml .toml .vue".split()}
#: The language server outlives the files that it has read.
_CACHE_SECONDS = 60


class LinkIndex:
    """A project is read only when an edit falls in one of its headings."""

    def __init__(self) -> None:
        self._read_anchors = lru_cache(maxsize=8)(lambda root, _period: _read_anchors(root))

    def is_linked(self, path: Path, anchor: str) -> bool:
        """Site generators rewrite paths, so a link to `anchor` in any other file counts as one to `path`."""
        if not os.path.isfile(path):  # An upload, or standard input.
            return False
        root = _find_project_root(get_parent_directory(path))
        return anchor in self._read_anchors(root, time.monotonic() // _CACHE_SECONDS)


def _contains_home(directory: Path) -> bool:
    return Path(os.path.expanduser("~")).is_relative_to(directory)


def _find_project_root(directory: Path) -> Path:
    """The repository or vault; else the directory of the config; else the working directory; else `directory`."""
    ancestors = [ancestor for ancestor in (directory, *directory.parents) if not _contains_home(ancestor)]
    marked = (ancestor for name in _ROOT_MARKERS for ancestor in ancestors if os.path.exists(ancestor / name))
    return next(marked, Path.cwd() if Path.cwd() in ancestors else directory)


def _read_anchors(root: Path) -> set[str]:
    anchors: set[str] = set()
    for path in walk_paths(root, max_depth=1 if _contains_home(root) else None):
        with suppress(OSError, TonespellError):  # An unreadable file is reported if it is a target.
            if isinstance(path, Path) and path.suffix.lower() in _EXTENSIONS and path.is_file():
                text = read_text(path)
                anchors.update(anchor for anchor, has_path in find_fragments(text) if has_path)
                anchors.update(find_referenced_names(text, path.suffix.lower()))
    return anchors
