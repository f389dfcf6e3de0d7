"""Recognize tonespell's internal files. They contain misspellings on purpose, and a correction would corrupt them."""

import os
import re
from functools import cache
from pathlib import Path

from tonespell.project.cache.directory import DIRECTORY_PREFIX
from tonespell.project.config import CONFIG_FILE, WORDS_FILE
from tonespell.project.errata_files import is_errata_file
from tonespell.project.paths import get_parent_directory

_FILE_NAMES = (CONFIG_FILE, WORDS_FILE, "tonespell-baseline.json")
_BASELINE_HEADER = re.compile(rb'\W*"format":\s*\d+,\s*"files":\s*\{\s*(?:\}|"(?:[^"\\]|\\.)*":\s*\[\s*\[)')
_MANIFEST_HEADER = re.compile(rb'\W*"format":\s*\d+,\s*"language":\s*"(?:zh|vi)"')
_LOG_HEADER = re.compile(rb'\{"stage": .*"tokens": ')
#: The manifest is written last, so these identify a model that is incomplete too.
_MODEL_FILES = ("network.onnx.zst", "triples.zst")
_ERRATA_EXTENSIONS = (".csv", ".xlsx", ".html", ".htm")
_HEADER_BYTES = 4096


def _matches_header(path: Path | str, pattern: re.Pattern[bytes]) -> bool:
    try:
        if not os.path.isfile(path):  # Reading a pipe would consume it.
            return False
        with open(path, "rb", buffering=0) as file:
            return pattern.match(file.read(_HEADER_BYTES)) is not None
    except OSError:
        return False


class InternalFiles:
    def __init__(self) -> None:
        self._is_in_internal_directory = cache(self._search_ancestors)

    def __contains__(self, path: str) -> bool:
        """`path` is absolute. A baseline may have any name, so it is recognized by its content."""
        return (
            os.path.basename(path) in _FILE_NAMES
            or path.endswith(".rejected.jsonl")
            or self._is_in_internal_directory(get_parent_directory(path))
            or _matches_header(path, _BASELINE_HEADER)
            or (path.lower().endswith(_ERRATA_EXTENSIONS) and is_errata_file(path))
        )

    def _search_ancestors(self, directory: Path) -> bool:
        """Whether `directory` is, or is inside, a model, a cache, a training run or the work directory of a job."""
        if directory.parent == directory:
            return False
        return (
            directory.name.endswith(".tonespell-partial")
            or directory.name.startswith(DIRECTORY_PREFIX)
            or any(_matches_header(directory / name, _MANIFEST_HEADER) for name in ("model.json", "adapted.json"))
            or any(os.path.isfile(directory / name) for name in _MODEL_FILES)
            or _is_training_run(directory)
            or self._is_in_internal_directory(directory.parent)
        )


def _is_training_run(directory: Path) -> bool:
    log = directory / "log.jsonl"
    return os.path.isfile(log) and (_matches_header(log, _LOG_HEADER) or any(directory.glob("*.pt")))
