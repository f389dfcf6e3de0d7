"""Start a real language server on stdio, and drive it with a minimal client."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, directory, encoding):
        self.client, self.directory, self.encoding = LanguageClient("test", "1"), directory, encoding
        self.published, self.messages, self.version = asyncio.Queue(), asyncio.Queue(), 0
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.put_nowait(params.message))

    def open(self, name, text, language=""):
        self.uri, self.text = name if ":" in name else (self.directory / name).as_uri(), text
        item = types.TextDocumentItem(self.uri, language, self.version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def replace_text(self, text):
        self.text, self.version = text, self.version + 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def get_offset(self, position):
        lines = self.text.encode().splitlines(keepends=True)
        codec, size = CODECS[self.encoding]
        prefix = lines[position.line].decode().encode(codec)[: size * position.character].decode(codec)
        return len(b"".join(lines[: position.line]).decode()) + len(prefix)

    async def receive_underlines(self):
        self.last_published = await asyncio.wait_for(self.published.get(), 60)
        assert self.last_published.version in (self.version, None)
        ranges = (diagnostic.range for diagnostic in self.last_published.diagnostics)
        return [self.text[self.get_offset(item.start) : self.get_offset(item.end)] for item in ranges]

    async def request_actions(self, selection, only=None):
        params = types.CodeActionParams(
            types.TextDocumentIdentifier(self.uri), selection, types.CodeActionContext([], only)
        )
        return await self.client.text_document_code_action_async(params)

    def apply_action(self, action):
        text = self.text
        for edit in reversed(action.edit.changes[self.uri]):
            text = text[: self.get_offset(edit.range.start)] + edit.new_text + text[self.get_offset(edit.range.end) :]
        return text


@asynccontextmanager
async def start_editor(directory, encoding="utf-16", *arguments):
    editor = Editor(directory, encoding)
    client = editor.client
    await client.start_io(
        sys.executable, "-W", "error::DeprecationWarning", "-m", "tonespell", "lsp", "--threads", "1", *arguments
    )
    capabilities = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=[encoding]))
    await client.initialize_async(types.InitializeParams(capabilities, root_uri=directory.as_uri()))
    client.initialized(types.InitializedParams())
    try:
        yield editor
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await asyncio.wait_for(client.stop(), 30)
