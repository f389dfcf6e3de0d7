"""The protocol-independent part of the server: check texts and files with the project's settings."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tonespell.edits import Result
from tonespell.formats import BINARY_FORMATS, detect_format
from tonespell.formats.document import Document
from tonespell.io.word_lists import (
    INVALID_TERM_MESSAGE,
    add_allowed_term,
    is_valid_term,
    read_allowed_terms,
    remove_allowed_term,
)
from tonespell.project.config import Settings
from tonespell.project.findings import suggest_allowed_term
from tonespell.project.workspace import CheckedFile, LiveWorkspace, Overrides, Target, Workspace
from tonespell.serving.cancellation import run_cancellable
from tonespell.serving.coalescing import RequestCoalescer
from tonespell.serving.http.access import AccessPolicy
from tonespell.serving.http.limits import MAX_SHORT_TEXT_CHARACTERS, CapacityLimiter, Limits
from tonespell.serving.http.metrics import Metrics
from tonespell.serving.http.responses import HttpError
from tonespell.serving.http.uploads import Upload, convert_read_errors
from tonespell.serving.scheduler import BatchScheduler

_CACHE_SIZE = 20_000
_WARMUP_TEXT = "他每天早上都去公圆跑步。\nCảm ơn bạn đã chia sẽ."
#: Separate from the default executor, so that file processing cannot starve the requests for texts.
_text_executor = ThreadPoolExecutor(thread_name_prefix="text")


async def offload_if_large[T](size: int, function: Callable[[], T]) -> T:
    """Run `function` in a thread if an input of `size` characters would block the event loop."""
    return await run_cancellable(_text_executor, function) if size > MAX_SHORT_TEXT_CHARACTERS else function()


class Service:
    def __init__(self, settings: Settings, config: Path | None, access: AccessPolicy, limits: Limits) -> None:
        self.access, self.limits, self.metrics = access, limits, Metrics()
        self._scheduler = BatchScheduler(limits.max_requests, _CACHE_SIZE)
        self._backlog_limiter = CapacityLimiter(limits.max_backlog_characters)
        self._workspace = LiveWorkspace(lambda: Workspace(settings, config, model_wrapper=self._scheduler.wrap_model))
        self._coalescer = RequestCoalescer[tuple[Target, Overrides]](
            self._scheduler, lambda key: self._workspace.get_current().get_checker(*key)
        )
        self._directory = Path.cwd()
        self._text_target = self._create_target()  # Reused, because a new path is slow to hash.
        # An invalid setting fails at startup, and the first request does not wait for models and tables to load.
        result = self._workspace.get_current().get_checker(self._create_target()).check(_WARMUP_TEXT)
        for edit in result.edits:
            suggest_allowed_term(result.text, edit)

    async def check_texts(self, texts: Sequence[str], overrides: Overrides) -> list[Result]:
        return await self._run_check(texts, self._text_target, overrides)

    async def detect_languages(self, text: str, overrides: Overrides, extension: str = "") -> list[str]:
        checker = self._workspace.get_current().get_checker(self._create_target(extension), overrides)
        return await offload_if_large(len(text), lambda: checker.detect_languages(text))

    async def open_document(self, upload: Upload) -> Document:
        workspace, target = self._workspace.get_current(), self._create_target(upload.extension)
        # An invalid config raises here, and is not attributed to the file.
        await asyncio.to_thread(workspace.get_reader_options, target)
        with convert_read_errors():
            is_text = detect_format(upload.data, target.extension) not in BINARY_FORMATS
            if is_text and len(upload.data) > self.limits.max_text_file_bytes:
                raise HttpError(413, f"the file is larger than {self.limits.max_text_file_bytes:,} bytes")
            return await asyncio.to_thread(workspace.open_document, target, upload.data, upload.encoding)

    async def check_file(self, upload: Upload, overrides: Overrides) -> CheckedFile:
        """The stages that process the file run on the default executor, which has one thread: see runner.py."""
        workspace, target = self._workspace.get_current(), self._create_target(upload.extension)
        document = await self.open_document(upload)
        [result] = await self._run_check([document.prose.text], target, overrides)
        prose_edits = await asyncio.to_thread(workspace.locate_edits, target, document, result, "the file")
        return CheckedFile(target, upload.data, document, prose_edits)

    def list_terms(self) -> list[str]:
        return list(dict.fromkeys(read_allowed_terms(path))) if (path := self._get_words_file()).exists() else []

    def add_term(self, term: str) -> None:
        if not is_valid_term(term):
            raise HttpError(400, INVALID_TERM_MESSAGE, "invalid_term")
        add_allowed_term(self._get_words_file(), term)

    def remove_term(self, term: str) -> None:
        remove_allowed_term(self._get_words_file(), term)

    def _get_words_file(self) -> Path:
        if not self.access.is_local_only:
            message = "a remotely reachable server does not expose its dictionary: send terms in 'allow'"
            raise HttpError(403, message, "private_dictionary")
        return self._workspace.get_current().get_words_file(self._create_target())

    async def _run_check(self, texts: Sequence[str], target: Target, overrides: Overrides) -> list[Result]:
        size, max_size = sum(map(len, texts)), self.limits.max_characters
        if size > max_size:
            raise HttpError(413, f"the text has {size:,} characters, and the limit is {max_size:,}")
        with self._backlog_limiter.acquire(size if size > MAX_SHORT_TEXT_CHARACTERS else 0):
            results = await self._coalescer.check_texts(texts, (target, overrides))
        self.metrics.characters.inc(size)
        for kind, count in Counter(edit.kind for result in results for edit in result.edits).items():
            self.metrics.edits.labels(kind).inc(count)
        return results

    def _create_target(self, extension: str = "") -> Target:
        """A request gets the settings of a file in the server's working directory."""
        path = self._directory / f"request{extension}"
        return Target(path, path)
