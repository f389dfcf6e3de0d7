"""From paths to findings: walk directories, and check each file in its format with the settings that apply to it."""

import os
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import groupby
from pathlib import Path
from threading import Lock

from tonespell.checker import Checker, ModelWrapper
from tonespell.edits import Edit, Result, exclude_spans, remove_overlaps
from tonespell.errors import NotTextError, TonespellError, add_error_context
from tonespell.formats import BINARY_FORMATS, FORMAT_BY_EXTENSION, TECHNICAL_FORMATS, detect_format, open_document
from tonespell.formats.document import Document, UnparsedDocument
from tonespell.formats.prose import UnsafeEdit
from tonespell.formats.segments import BOUNDARY
from tonespell.formats.unsupported import UnsupportedFileError, reject_unsupported_extension
from tonespell.io.files import MAX_FILE_BYTES, STANDARD_STREAM, format_path, read_bytes, strip_compression_extension
from tonespell.io.word_lists import read_allowed_terms, read_replacements
from tonespell.loading import open_stored_model
from tonespell.project.config import OPTION_NAME_BY_KEY, WORDS_FILE, Config, ConfigFinder, Settings, merge_settings
from tonespell.project.generated import has_generated_header, has_generated_path
from tonespell.project.internal_files import InternalFiles
from tonespell.project.links import LinkIndex
from tonespell.project.paths import get_parent_directory, walk_paths
from tonespell.project.prefilter import could_contain_language, could_file_contain_language
from tonespell.project.suppression import find_suppressed_spans

_MAX_CACHED_CHECKERS, _MAX_CACHED_DIRECTORIES = 32, 4096
#: The prose on each side of an edit in source code or configuration, in which its language must be evident.
_EVIDENCE_CHARACTERS = 80

#: The settings of one request, as hashable (key, value) pairs. They take precedence over all others.
type Overrides = tuple[tuple[str, Hashable], ...]


@dataclass(frozen=True)
class Target:
    """A file to check."""

    path: Path
    #: Determines the format and the settings. It differs from `path` for standard input.
    logical_path: Path
    #: Whether it was found by walking a directory, rather than named by the user.
    is_discovered: bool = False

    @cached_property
    def directory(self) -> Path:
        return get_parent_directory(self.logical_path)

    @property
    def extension(self) -> str:
        return self.logical_path.suffix.lower()


@dataclass(frozen=True)
class CheckedFile:
    target: Target
    data: bytes
    document: Document
    #: Maps each edit of the document's text to the corresponding edit of its prose.
    prose_edits: dict[Edit, Edit]

    @property
    def safe_edits(self) -> list[Edit]:
        return [edit for edit in self.prose_edits if not isinstance(edit, UnsafeEdit)]

    @property
    def unsafe_edits(self) -> list[UnsafeEdit]:
        return [edit for edit in self.prose_edits if isinstance(edit, UnsafeEdit)]

    def serialize(self, edits: Sequence[Edit]) -> bytes:
        """Without edits, return exactly the bytes that were read."""
        return self.document.serialize(edits) if edits else self.data


def _has_evidence(prose: str, edit: Edit) -> bool:
    """Many identifiers and abbreviations are also Vietnamese syllables without diacritics."""
    before = prose[max(0, edit.start - _EVIDENCE_CHARACTERS) : edit.start].rpartition(BOUNDARY)[2]
    after = prose[edit.end : edit.end + _EVIDENCE_CHARACTERS].partition(BOUNDARY)[0]
    return edit.kind in ("dictionary", "term") or could_contain_language(before + edit.original + after)


def _raise_error(error: TonespellError) -> None:
    raise error


class Workspace:
    def __init__(
        self,
        settings: Settings,
        config_path: Path | None = None,
        on_error: Callable[[TonespellError], None] = _raise_error,
        model_wrapper: ModelWrapper | None = None,
        checker_factory: Callable[..., Checker] = Checker,
    ) -> None:
        """`settings` override every config. `config_path` disables the search. Unreadable files go to `on_error`."""
        self._settings, self._on_error, self._model_wrapper = settings, on_error, model_wrapper
        self._checker_factory = checker_factory
        self._finder, self._internal_files, self._links = ConfigFinder(config_path), InternalFiles(), LinkIndex()
        self.get_config, self.is_stale = self._finder.get_config, self._finder.is_stale
        self._get_cached_checker = lru_cache(_MAX_CACHED_CHECKERS)(self._create_checker)
        self._resolve_directory = lru_cache(_MAX_CACHED_DIRECTORIES)(os.path.realpath)
        #: The files in directories that were not checked, counted by reason and extension.
        self.skipped_counts: Counter[tuple[str, str]] = Counter()

    def find_targets(
        self, paths: Iterable[Path], stdin_name: Path | None, *, force_exclude: bool, compressed: bool = False
    ) -> list[Target]:
        """`force_exclude` applies the exclusions to named files too. `compressed` also discovers compressed files."""
        unique: dict[str, Target] = {}
        for path in paths:
            if path == STANDARD_STREAM:
                targets = [Target(path, stdin_name or path)]
            elif os.path.isdir(path):
                targets = [Target(file, file, is_discovered=True) for file in self._discover_files(path, compressed)]
            else:
                targets = [Target(path, path)]
            for target in targets:
                if not force_exclude or not self.is_excluded(target.logical_path):
                    unique.setdefault(self._resolve_path(target.path), target)
        # Filtered last, because a config in one directory may refer to a word list in another.
        return [item for item in unique.values() if not (item.is_discovered and self.is_internal_file(item.path))]

    def check_files(self, targets: Iterable[Target]) -> Iterator[CheckedFile]:
        """Consecutive files with the same settings are checked together, which fills the batches."""
        for checker, group in groupby(targets, self.get_checker):
            pending: deque[tuple[Target, bytes, Document]] = deque()
            for result in checker.check_many(self._read_prose(group, pending)):
                target, data, document = pending.popleft()
                yield CheckedFile(
                    target, data, document, self.locate_edits(target, document, result, format_path(target.path))
                )

    def get_checker(self, target: Target, overrides: Overrides = ()) -> Checker:
        return self._get_checker_and_settings(target, overrides)[0]

    def get_reader_options(self, target: Target) -> Settings:
        settings = self._get_checker_and_settings(target)[1]
        return {key: settings[key] for key in ("encoding", "columns") if key in settings}

    def get_words_file(self, target: Target, root: Path | None = None) -> Path:
        """Return the file to add an allowed term to. `root` is the project's directory, by default the current one."""
        config_path = self.get_config(target.directory).path
        root = config_path.parent if config_path else root or Path.cwd()
        directory = root if target.directory.is_relative_to(root) else target.directory
        return self._finder.get_words_file(target.directory) or directory / WORDS_FILE

    def open_document(self, target: Target, data: bytes, encoding: str | None = None) -> Document:
        """Parse `data` as the content of `target`."""
        options: Settings = self.get_reader_options(target) | ({"encoding": encoding} if encoding else {})
        path = target.logical_path
        is_linked = partial(self._links.is_linked, path)
        options["check_strings"] = self._get_checker_and_settings(target)[1].get("strings", False)
        return open_document(data, path.suffix, **options, file_name=path.name, is_linked=is_linked)

    def extract_prose(self, target: Target, data: bytes) -> tuple[Document, str]:
        """Return the document and the prose to check. A discovered file in another language is not parsed."""
        name = detect_format(data, target.extension) if target.is_discovered else None
        if name is None or name in BINARY_FORMATS:
            return (document := self.open_document(target, data)), document.prose.text
        config = self.get_config(target.directory)
        if name in TECHNICAL_FORMATS and has_generated_header(data) and not config.matches(config.include, target.path):
            raise UnsupportedFileError("a generated file", "generated or vendored")
        is_prefiltered = self._is_prefiltered(target) and not self._has_replacements(target)
        if (
            is_prefiltered
            and "encoding" not in self.get_reader_options(target)
            and not could_file_contain_language(data)
        ):
            return UnparsedDocument(data), ""
        document = self.open_document(target, data)
        return document, document.prose.text if not is_prefiltered or could_contain_language(
            document.prose.text
        ) else ""

    def locate_edits(self, target: Target, document: Document, result: Result, name: str) -> dict[Edit, Edit]:
        """Return `CheckedFile.prose_edits`, without suppressed edits. `name` is for error messages."""
        if not result.edits:
            return {}
        needs_evidence = FORMAT_BY_EXTENSION.get(target.extension) in TECHNICAL_FORMATS and self._is_prefiltered(target)
        selected_edits = (edit for edit in result.edits if not needs_evidence or _has_evidence(result.text, edit))
        with add_error_context(name):
            prose_edits = {document.locate_edit(edit): edit for edit in selected_edits}
        edits = exclude_spans(find_suppressed_spans(document.text), remove_overlaps(prose_edits))
        return {edit: prose_edits[edit] for edit in edits}

    def is_excluded(self, path: Path) -> bool:
        return self._is_excluded_by_name(path) or self.is_internal_file(path)

    def is_internal_file(self, path: Path) -> bool:
        """Whether `path` is a config, a word list, a baseline, an errata table, or part of a model, run or job."""
        if path == STANDARD_STREAM:
            return False
        absolute_path, real_path = os.path.abspath(path), self._resolve_path(path)
        self.get_config(get_parent_directory(absolute_path))  # Reading a config registers the files that it refers to.
        is_registered = real_path in self._finder.internal_files
        return is_registered or any(alias in self._internal_files for alias in {absolute_path, real_path})

    def _is_excluded_by_name(self, path: Path) -> bool:
        config = self.get_config(get_parent_directory(path))
        # Word keeps a lock file, ~$name.docx, beside an open document.
        return path.name.startswith("~$") or config.matches(config.exclude, path)

    def _resolve_path(self, path: Path) -> str:
        """`os.path.realpath`, which resolves each directory only once."""
        directory, name = os.path.split(os.path.join(os.getcwd(), path))
        if name in ("", "..") or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self._resolve_directory(directory), name)

    def _discover_files(self, directory: Path, compressed: bool) -> list[Path]:
        """Symbolic links are not followed, so a fix never writes outside `directory`."""
        files = []
        for path in walk_paths(directory):
            if isinstance(path, OSError):
                self._on_error(TonespellError(f"{directory}: an entry cannot be read: {path}"))
            elif path.is_file() and not self._is_excluded_by_name(path):
                extension = (strip_compression_extension(path) if compressed else path).suffix.lower()
                if reason := self._find_skip_reason(path, extension, directory):
                    self.skipped_counts[reason, extension] += 1
                else:
                    files.append(path)
        return sorted(files, key=lambda file: file.parts)

    def _find_skip_reason(self, path: Path, extension: str, root: Path) -> str:
        if path.is_symlink():
            return "symbolic links"
        config = self.get_config(get_parent_directory(path))
        if config.matches(config.include, path):
            return ""
        # A .ts file over the size limit is an MPEG stream.
        if extension not in FORMAT_BY_EXTENSION or (extension == ".ts" and path.stat().st_size > MAX_FILE_BYTES):
            return "unsupported"
        return "generated or vendored" if has_generated_path("/".join(path.parts[len(root.parts) :])) else ""

    def _read_prose(self, targets: Iterable[Target], pending: deque[tuple[Target, bytes, Document]]) -> Iterator[str]:
        """Yield the prose of each readable file, and append the file to `pending`, where it awaits its result."""
        for target in targets:
            try:
                if target.extension not in FORMAT_BY_EXTENSION:  # Before reading: a video exceeds the size limit.
                    with add_error_context(format_path(target.path)):
                        reject_unsupported_extension(target.extension)
                data = read_bytes(target.path)
                with add_error_context(format_path(target.path)):
                    document, prose = self.extract_prose(target, data)
            except TonespellError as error:
                if target.is_discovered and isinstance(error, NotTextError):
                    cause = error.__cause__
                    reason = cause.reason if isinstance(cause, UnsupportedFileError) else "binary"
                    self.skipped_counts[reason, target.extension] += 1
                else:
                    self._on_error(error)
            else:
                pending.append((target, data, document))
                yield prose

    def _is_prefiltered(self, target: Target) -> bool:
        """With `language = "vi"`, text that is too short to identify is checked too."""
        return bool(self._get_checker_and_settings(target)[1].get("language") != "vi")

    def _has_replacements(self, target: Target) -> bool:
        """A replacement applies to text in any language."""
        settings = self._get_checker_and_settings(target)[1]
        return bool(settings.get("replace") or settings.get("replace-files"))

    def _get_checker_and_settings(self, target: Target, overrides: Overrides = ()) -> tuple[Checker, Settings]:
        config = self.get_config(target.directory)
        indices = config.find_override_indices(target.logical_path)
        return self._get_cached_checker(config, indices, self._finder.get_words_file(target.directory), overrides)

    def _create_checker(
        self, config: Config, override_indices: tuple[int, ...], words_file: Path | None, overrides: Overrides
    ) -> tuple[Checker, Settings]:
        settings = merge_settings(config.resolve_settings(override_indices), self._settings)
        settings = merge_settings(settings, dict(overrides))
        options = {name: settings[key] for key, name in OPTION_NAME_BY_KEY.items() if key in settings}
        # A custom model replaces the default of its language only, and a request may ask for the other language.
        language = str(dict(overrides).get("language", "auto"))
        if language != "auto" and open_stored_model(options.get("model", "default"), language).language != language:
            options["model"] = "default"
        allow = list(options.get("allow", ()))
        for path in (*settings.get("allow-files", ()), *filter(None, [words_file])):
            allow += read_allowed_terms(self._finder.watch_file(path))
        replace: dict[str, str] = {}
        for path in settings.get("replace-files", ()):
            replace |= read_replacements(self._finder.watch_file(path))
        options.update(allow=allow, replace=replace | options.get("replace", {}))
        try:
            checker = self._checker_factory(**options)
        except TonespellError as error:
            raise (TonespellError(f"{error} (with the settings of {config.path})") if config.path else error) from None
        checker.model_wrapper = self._model_wrapper
        return checker, settings


class LiveWorkspace:
    """For long-running processes: creates a new workspace whenever a config or a word list has changed."""

    def __init__(self, create_workspace: Callable[[], Workspace]) -> None:
        self._create_workspace, self._workspace, self._lock = create_workspace, create_workspace(), Lock()

    def get_current(self) -> Workspace:
        with self._lock:
            if self._workspace.is_stale():
                self._workspace = self._create_workspace()
            return self._workspace
