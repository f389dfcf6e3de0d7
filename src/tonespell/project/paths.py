"""Resolve paths, and walk directories."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import rignore

#: A Path caches its parts and its hash, so the files of a directory share one.
_intern_path = lru_cache(maxsize=1 << 12)(Path)


def get_parent_directory(path: Path | str) -> Path:
    """Absolute, without resolving symbolic links."""
    return _intern_path(os.path.dirname(os.path.abspath(path)))


def get_relative_path(path: Path, directory: Path) -> str:
    """`path` relative to `directory`, with forward slashes. A path on another Windows drive is returned absolute."""
    absolute = os.path.abspath(path)
    try:
        return os.path.relpath(absolute, directory).replace(os.sep, "/")
    except ValueError:
        return absolute.replace(os.sep, "/")


def walk_paths(directory: Path, max_depth: int | None = None) -> Iterator[Path | OSError]:
    """Yield every entry that is neither hidden nor in .gitignore. An unreadable entry yields its error."""
    walker = rignore.walk(directory, require_git=False, max_depth=max_depth)
    while True:
        try:
            if (path := next(walker, None)) is None:
                return
            yield path
        except OSError as error:
            yield error
