"""Settings from the nearest tonespell.toml or pyproject.toml above each file. docs/configuration.md lists them."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tonespell.edits import SEVERITIES
from tonespell.errors import TonespellError, add_error_context
from tonespell.inference.model_directory import BUNDLED_NAMES
from tonespell.io.files import read_text
from tonespell.options import OPTION_NAMES
from tonespell.project.paths import get_parent_directory, get_relative_path

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CONFIG_FILE, WORDS_FILE = "tonespell.toml", "tonespell-words.txt"
OPTION_NAME_BY_KEY = {name.replace("_", "-"): name for name in OPTION_NAMES}
#: The values of `fail-on`, each with the severities that make `check` exit with 1.
FAILING_SEVERITIES = {severity: SEVERITIES[index:] for index, severity in enumerate(SEVERITIES)} | {"never": ()}

_WORD_LIST_KEYS = ("allow-files", "replace-files")
#: The TOML type of each key. The thread count depends on the machine, so it is not a setting of a project.
_FILE_SCHEMA: dict[str, type] = {
    **{key: str for key in (*OPTION_NAME_BY_KEY, "encoding", "fail-on") if key != "threads"},
    **dict.fromkeys(("columns", "ignore", "allow", *_WORD_LIST_KEYS), list),
    "threshold": float,
    "strings": bool,
    "replace": dict,
}
_PROJECT_SCHEMA = _FILE_SCHEMA | {"exclude": list, "include": list, "baseline": str}
_OVERRIDE_SCHEMA = _FILE_SCHEMA | {"paths": list}
_TYPE_NAMES = {
    bool: "true or false",
    str: "a string",
    list: "a list of strings",
    float: "a number",
    dict: "a table of strings",
}

type Settings = dict[str, Any]
#: None if there are no patterns.
type Patterns = GitIgnoreSpec | None


def merge_settings(base: Settings, overrides: Settings) -> Settings:
    """Allowed terms and replacements accumulate. For any other key, `overrides` wins."""
    merged = base | overrides
    for key in base.keys() & overrides.keys():
        if key in ("allow", *_WORD_LIST_KEYS):
            merged[key] = [*base[key], *overrides[key]]
        elif key == "replace":
            merged[key] = base[key] | overrides[key]
    return merged


@dataclass(frozen=True, eq=False)
class Config:
    #: None if there is no config file. Patterns and paths are relative to its directory.
    path: Path | None = None
    settings: Settings = field(default_factory=dict)
    overrides: tuple[tuple[Patterns, Settings], ...] = ()
    exclude: Patterns = None
    include: Patterns = None
    baseline: Path | None = None

    def matches(self, patterns: Patterns, path: Path) -> bool:
        if self.path is None or patterns is None:
            return False
        return patterns.match_file(get_relative_path(path, self.path.parent) + "/" * path.is_dir())

    def list_internal_files(self) -> list[Path]:
        """The config file, its baseline and its word lists."""
        tables = (self.settings, *(table for _, table in self.overrides))
        word_lists = [path for table in tables for key in _WORD_LIST_KEYS for path in table.get(key, ())]
        return [path for path in (self.path, self.baseline, *word_lists) if path]

    def find_override_indices(self, path: Path) -> tuple[int, ...]:
        return tuple(index for index, (patterns, _) in enumerate(self.overrides) if self.matches(patterns, path))

    def resolve_settings(self, override_indices: tuple[int, ...]) -> Settings:
        return reduce(merge_settings, (self.overrides[index][1] for index in override_indices), self.settings)

    def get_fail_on(self, path: Path) -> str:
        return str(self.resolve_settings(self.find_override_indices(path)).get("fail-on", "info"))


class ConfigFinder:
    """Finds and caches the nearest config and word list above a directory, and detects when they change."""

    def __init__(self, config_path: Path | None = None) -> None:
        """If `config_path` is set, it is the config of every directory."""
        self._config_path = config_path
        self._file_versions: dict[Path, tuple[int, int, int] | None] = {}
        #: The real paths of the configs that have been read, and of the files that they refer to.
        self.internal_files: set[str] = set()
        self.get_config, self.get_words_file = cache(self._find_config), cache(self._find_words_file)

    def watch_file(self, path: Path) -> Path:
        """Record the version of `path`, or its absence, for `is_stale`. Call it before reading the file."""
        self._file_versions.setdefault(path, _get_file_version(path))
        return path

    def is_stale(self) -> bool:
        return any(_get_file_version(path) != version for path, version in self._file_versions.copy().items())

    def _find_config(self, directory: Path) -> Config:
        is_root = directory.parent == directory
        if self._config_path:
            if not is_root:  # Every directory shares the root's cache entry.
                return self.get_config(Path(directory.anchor))
            if not (config := self._load_config(self.watch_file(self._config_path))):
                raise TonespellError(f"{self._config_path}: has no [tool.tonespell]")
            return config
        for name in (CONFIG_FILE, "pyproject.toml"):
            if self.watch_file(directory / name).is_file() and (config := self._load_config(directory / name)):
                return config
        return Config() if is_root else self.get_config(directory.parent)

    def _load_config(self, path: Path) -> Config | None:
        if config := read_config(path):
            self.internal_files.update(map(os.path.realpath, config.list_internal_files()))
        return config

    def _find_words_file(self, directory: Path) -> Path | None:
        if self.watch_file(directory / WORDS_FILE).is_file():
            return directory / WORDS_FILE
        return None if directory.parent == directory else self.get_words_file(directory.parent)


def _get_file_version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_config(path: Path) -> Config | None:
    """Return None for a pyproject.toml that has no [tool.tonespell]."""
    text = read_text(path)
    if path.name == "pyproject.toml" and "tonespell" not in text:
        return None
    with add_error_context(path):
        try:
            table = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise TonespellError(f"not valid TOML: {error}") from error
        if path.name == "pyproject.toml" and (table := table.get("tool", {}).get("tonespell")) is None:
            return None
        directory = get_parent_directory(path)
        tables = table.pop("overrides", [])
        if not isinstance(tables, list) or not all(isinstance(item, dict) and "paths" in item for item in tables):
            raise TonespellError("each [[overrides]] must be a table with paths")
        override_settings = [_parse_table(item, _OVERRIDE_SCHEMA, directory) for item in tables]
        settings = _parse_table(table, _PROJECT_SCHEMA, directory)
        exclude, include = (_compile_patterns(settings.pop(key, [])) for key in ("exclude", "include"))
        baseline = directory / settings.pop("baseline") if "baseline" in settings else None
        overrides = tuple((_compile_patterns(item.pop("paths")), item) for item in override_settings)
        return Config(directory / path.name, settings, overrides, exclude, include, baseline)


def validate_fail_on(value: str | None) -> None:
    if value is not None and value not in FAILING_SEVERITIES:
        raise TonespellError(f"unknown fail-on value {value!r}: use {', '.join(FAILING_SEVERITIES)}")


def _compile_patterns(lines: list[str]) -> Patterns:
    if not lines:
        return None
    from pathspec import GitIgnoreSpec  # Slow to import.

    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise TonespellError(str(error)) from error


def _parse_table(table: Settings, schema: Mapping[str, type], directory: Path) -> Settings:
    """Validate `table` against `schema`, and resolve its paths against `directory`."""
    for key, value in table.items():
        if key not in schema:
            similar_keys = get_close_matches(key, [*schema, "overrides"], 1)
            hint = f"did you mean {similar_keys[0]!r}?" if similar_keys else f"use {', '.join(schema)}"
            raise TonespellError(f"unknown key {key!r}: {hint}")
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        expected_types = (int, float) if schema[key] is float else (schema[key],)
        if type(value) not in expected_types or not all(isinstance(item, str) for item in items):
            raise TonespellError(f"{key} must be {_TYPE_NAMES[schema[key]]}")
    validate_fail_on(table.get("fail-on"))
    word_lists = {key: [directory / name for name in table[key]] for key in _WORD_LIST_KEYS if key in table}
    model_path = {"model": directory / table["model"]} if table.get("model", "default") not in BUNDLED_NAMES else {}
    return table | word_lists | model_path
