"""Keep each open buffer's diagnostics up to date, and serve its code actions."""

import asyncio
import os
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.io.word_lists import add_allowed_term
from tonespell.project.config import Settings
from tonespell.project.workspace import LiveWorkspace, Target, Workspace
from tonespell.serving.lsp.buffers import BufferParseError, check_buffer, resolve_target
from tonespell.serving.lsp.diagnostics import ADD_TO_DICTIONARY, FIX_ALL, BufferReport
from tonespell.serving.scheduler import BatchScheduler

_DEBOUNCE_SECONDS = 0.15
#: Config files are polled: not every editor watches files, and none watches those above its workspace root.
_POLL_INTERVAL_SECONDS = 1.0
_MAX_CONCURRENT_CHECKS, _CACHE_SIZE = 16, 200_000


class CheckManager:
    """Keeps one task for each open buffer: the check of its latest version."""

    def __init__(self, server: LanguageServer, settings: Settings, config: Path | None) -> None:
        self._server, self._scheduler = server, BatchScheduler(_MAX_CONCURRENT_CHECKS, _CACHE_SIZE)
        self._pending_errors: list[TonespellError] = []
        self._reported_messages: set[str] = set()
        self._live_workspace = LiveWorkspace(
            lambda: Workspace(settings, config, self._pending_errors.append, self._scheduler.wrap_model)
        )
        self._workspace = self._live_workspace.get_current()
        self._check_tasks: dict[str, asyncio.Task[BufferReport]] = {}
        self._poll_task: asyncio.Task[None] | None = None
        self.is_shut_down = False

    def start_polling(self) -> None:
        self._poll_task = asyncio.create_task(self._poll_config())

    def start_check(self, uri: str, delay_seconds: float = 0.0) -> None:
        self.cancel_check(uri)
        self._check_tasks[uri] = asyncio.create_task(self._run_check(uri, delay_seconds))

    def cancel_check(self, uri: str) -> None:
        if task := self._check_tasks.pop(uri, None):
            task.cancel()

    def shut_down(self) -> None:
        self.is_shut_down = True
        for task in filter(None, (self._poll_task, *self._check_tasks.values())):
            task.cancel()

    async def get_report(self, uri: str) -> BufferReport | None:
        """Return None if the buffer changes during the wait, since the request refers to the previous version."""
        if (task := self._check_tasks.get(uri)) is None:
            return None
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    def add_term(self, uri: str, term: str) -> None:
        try:
            add_allowed_term(self._workspace.get_words_file(self._get_target(uri), self._get_root()), term)
        except TonespellError as error:
            self._show_error(error)
        self._reload_if_stale()

    async def _poll_config(self) -> None:
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            self._reload_if_stale()

    def _reload_if_stale(self) -> None:
        if (workspace := self._live_workspace.get_current()) is not self._workspace:
            self._workspace = workspace
            self._reported_messages.clear()
            for uri in list(self._check_tasks):
                self.start_check(uri)

    def _get_target(self, uri: str) -> Target:
        return resolve_target(uri, self._server.workspace.get_text_document(uri).language_id, self._get_root())

    def _get_root(self) -> Path:
        return Path(self._server.workspace.root_path or Path.cwd())

    async def _run_check(self, uri: str, delay_seconds: float) -> BufferReport:
        await asyncio.sleep(delay_seconds)
        workspace, target = self._workspace, self._get_target(uri)
        buffer = self._server.workspace.get_text_document(uri)
        text, prose = buffer.source, ""
        edits: dict[Edit, Edit] = {}
        try:
            prose, edits = await self._scheduler.run_check(lambda: check_buffer(text, target, workspace))
        except BufferParseError as error:
            self._server.window_log_message(types.LogMessageParams(types.MessageType.Info, str(error)))
        except TonespellError as error:
            self._pending_errors.append(error)
        while self._pending_errors:
            if str(pending_error := self._pending_errors.pop()) not in self._reported_messages:
                self._reported_messages.add(str(pending_error))
                self._show_error(pending_error)
        encoding = types.PositionEncodingKind(self._server.workspace.position_encoding).value
        report = BufferReport(uri, buffer.version, text, prose, edits, encoding)
        self._server.text_document_publish_diagnostics(report.build_diagnostics())
        return report

    def _show_error(self, error: TonespellError) -> None:
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"tonespell: {error}"))


def create_server(settings: Settings, config: Path | None) -> LanguageServer:
    # pygls applies an incremental change with str.splitlines, which also splits at a form feed or U+2028.
    server = LanguageServer("tonespell", version("tonespell"), types.TextDocumentSyncKind.Full)
    manager = CheckManager(server, settings, config)

    @server.feature(types.INITIALIZED)
    def handle_initialized(_: types.InitializedParams) -> None:
        manager.start_polling()

    @server.feature(types.SHUTDOWN)
    def handle_shutdown(_: None) -> None:
        manager.shut_down()

    @server.feature(types.EXIT)
    def handle_exit(_: None) -> None:
        os._exit(0 if manager.is_shut_down else 1)  # stdio.py says why sys.exit is unsuitable.

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def handle_open(params: types.DidOpenTextDocumentParams) -> None:
        manager.start_check(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def handle_change(params: types.DidChangeTextDocumentParams) -> None:
        manager.start_check(params.text_document.uri, _DEBOUNCE_SECONDS)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def handle_close(params: types.DidCloseTextDocumentParams) -> None:
        manager.cancel_check(params.text_document.uri)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL]))
    async def list_code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        report = await manager.get_report(params.text_document.uri)
        capabilities = server.client_capabilities.workspace
        versioned = capabilities and capabilities.workspace_edit and capabilities.workspace_edit.document_changes
        return report.list_actions(params, versioned=bool(versioned)) if report else []

    @server.command(ADD_TO_DICTIONARY)
    def add_to_dictionary(uri: str, term: str) -> None:
        manager.add_term(uri, term)

    return server
