import asyncio
import json
import shutil
import subprocess
import unicodedata

import pytest
from lsprotocol import types

from tools.lsp_client import CODECS, start_editor

VI = "Cảm ơn bạn đã chia sẽ."


@pytest.mark.parametrize("encoding", CODECS)
def test_positions_and_fixes_in_each_encoding(tmp_path, encoding):
    source, target = (unicodedata.normalize("NFD", text) for text in ("sẽ", "sẻ"))
    text = f"\ufeff😀 {VI}\r\n\f\u2028\r\n👨‍👩‍👧 {unicodedata.normalize('NFD', VI)}\r\n"

    async def main():
        async with start_editor(tmp_path, encoding) as editor:
            editor.open("a.txt", text)
            assert await editor.receive_underlines() == ["sẽ", source]
            first, *_, fix_all = await editor.request_actions(editor.last_published.diagnostics[1].range)
            assert (editor.apply_action(first), first.is_preferred) == (text.replace(source, target), True)
            assert editor.apply_action(fix_all) == text.replace(source, target).replace("sẽ", "sẻ")
            clean_range = types.Range(types.Position(1, 0), types.Position(1, 0))
            assert list(await editor.request_actions(clean_range)) == []
            assert list(await editor.request_actions(clean_range, ["source.fixAll"])) == [fix_all]

    asyncio.run(main())


def test_diagnostics_follow_formats_changes_and_close(tmp_path):
    async def main():
        async with start_editor(tmp_path) as editor:
            editor.open("a.md", f"```\n{VI}\n```\n\n我**以经**到家了。\n")
            assert await editor.receive_underlines() == ["以"]
            editor.open("untitled:1", f"`{VI}`", "markdown")
            assert await editor.receive_underlines() == []
            editor.open("a.json", f'{{"{VI}": "')
            assert await editor.receive_underlines() == []
            for value in ("Cảm", "Cảm ơn bạn đã chia se", VI):
                editor.replace_text(f'{{"{VI}": "{value}"}}')
            assert await editor.receive_underlines() == ["sẽ"]
            editor.client.text_document_did_close(
                types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(editor.uri))
            )
            assert await editor.receive_underlines() == []
            assert editor.messages.empty()

    asyncio.run(main())


def test_dictionary_and_config_are_reloaded(tmp_path):
    config = tmp_path / "tonespell.toml"
    config.write_text("")

    async def main():
        async with start_editor(tmp_path) as editor:
            editor.open("a.txt", f"{VI}\nTôi đang hocj tiếng Việt.")
            assert await editor.receive_underlines() == ["sẽ", "hocj"]
            actions = await editor.request_actions(editor.last_published.diagnostics[0].range)
            assert 'Add "chia sẽ" to the dictionary' in [action.title for action in actions]
            params = types.ExecuteCommandParams("tonespell.addToDictionary", [editor.uri, "chia sẽ"])
            await editor.client.workspace_execute_command_async(params)
            assert await editor.receive_underlines() == ["hocj"]
            assert (tmp_path / "tonespell-words.txt").read_text("utf-8") == "chia sẽ\n"
            config.write_text("treshold = 1")
            assert "did you mean 'threshold'" in await asyncio.wait_for(editor.messages.get(), 60)
            assert await editor.receive_underlines() == []
            config.write_text('replace = { "Tôi" = "Mình" }')
            assert await editor.receive_underlines() == ["Tôi", "hocj"]
            config.write_text('exclude = ["a.txt"]')
            assert await editor.receive_underlines() == []

    asyncio.run(main())


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim 0.11 or later")
def test_neovim_fixes_a_file(tmp_path, command):
    file = tmp_path / "a.md"
    file.write_bytes(f"hocj tiếng Việt\r\n\r\n😀 {VI}\r\n".encode())
    (tmp_path / "init.lua").write_text(f"""
        local cmd = vim.json.decode([[{json.dumps([*command, "lsp"])} ]])
        vim.lsp.config("tonespell", {{ cmd = cmd, filetypes = {{ "markdown" }} }})
        vim.lsp.enable("tonespell")
        vim.cmd.edit("a.md")
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 2 end))
        vim.lsp.buf.code_action({{ filter = function(action) return action.command end, apply = true }})
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 1 end))
        vim.lsp.buf.code_action({{ context = {{ only = {{ "source.fixAll" }} }}, apply = true }})
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end))
        vim.cmd.write()
    """)
    subprocess.run(["nvim", "--clean", "--headless", "-c", "luafile init.lua", "-c", "qa!"], cwd=tmp_path, timeout=150)
    assert file.read_bytes() == "hocj tiếng Việt\r\n\r\n😀 Cảm ơn bạn đã chia sẻ.\r\n".encode()


def test_terms_come_from_the_prose_and_are_saved_in_the_root(tmp_path):
    async def main():
        async with start_editor(tmp_path) as editor:
            for name, text in (
                ("docs/a.json", json.dumps([VI])),
                ("docs/a.html", VI.replace("ẽ", "&#7869;")),
                ("docs/a.md", VI.replace(" sẽ", "\n*sẽ*")),
            ):
                editor.open(name, text)
                await editor.receive_underlines()
                titles = [
                    action.title for action in await editor.request_actions(editor.last_published.diagnostics[0].range)
                ]
                assert {'"sẽ" → "sẻ"', 'Add "chia sẽ" to the dictionary'} <= {*titles}
            params = types.ExecuteCommandParams("tonespell.addToDictionary", [editor.uri, "chia sẽ"])
            await editor.client.workspace_execute_command_async(params)
            assert [await editor.receive_underlines() for _ in range(3)] == [[], [], []]
            assert (tmp_path / "tonespell-words.txt").is_file()

    asyncio.run(main())


def test_unsafe_edit_does_not_block_other_edits(tmp_path):
    (tmp_path / "tonespell.toml").write_text('replace = { "tphcm" = "Quận 1, Sài Gòn" }', encoding="utf-8")

    async def main():
        async with start_editor(tmp_path) as editor:
            editor.open("a.md", text := f"{VI}\n\nTôi ở tp**hcm**.\n")
            assert await editor.receive_underlines() == ["sẽ", "tp**hcm"]
            safe, unsafe = editor.last_published.diagnostics
            assert ["no automatic fix" in diagnostic.message for diagnostic in (safe, unsafe)] == [False, True]
            [fix_all] = await editor.request_actions(unsafe.range, ["source.fixAll"])
            assert editor.apply_action(fix_all) == text.replace("sẽ", "sẻ")
            assert editor.messages.empty()

    asyncio.run(main())


def test_unsaved_buffer_of_code_gets_no_fix(tmp_path):
    async def main():
        async with start_editor(tmp_path) as editor:
            for language_id, is_report_only in (("ruby", True), ("plaintext", False)):
                editor.open(f"untitled:{language_id}", VI, language_id)
                assert await editor.receive_underlines() == ["sẽ"]
                assert ("no automatic fix" in editor.last_published.diagnostics[0].message) == is_report_only

    asyncio.run(main())
