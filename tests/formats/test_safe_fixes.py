"""What `check` and `fix` leave unchanged, and how they say so."""

import json
import ntpath
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from lsprotocol import types

from tonespell import Edit
from tonespell.formats import FORMAT_BY_EXTENSION
from tonespell.formats.prose import UnsafeEdit
from tonespell.project import paths
from tonespell.serving.lsp.buffers import resolve_target
from tonespell.serving.lsp.diagnostics import FIX_ALL, BufferReport
from tools.pdf_builder import create_pdf, stack_lines

SOURCE = "他每天早上都去公圆跑步。\n"
TARGET = SOURCE.replace("圆", "园")
FAST = ("--model", "fast")


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content, encoding="utf-8")


def read_files(directory, names):
    return {name: (directory / name).read_text(encoding="utf-8") for name in names}


def test_files_without_a_reader_are_checked_but_not_rewritten(run, tmp_path):
    names = "a.rb a.sh a.xyz Makefile Jenkinsfile .env CMakeLists.txt"
    files = dict.fromkeys(names.split(), SOURCE) | {"deploy": "#!/bin/sh\n" + SOURCE}
    write_files(tmp_path, files | {"README": SOURCE})
    result = run("fix", "--write", "--quiet", *FAST, "README", *files)
    assert read_files(tmp_path, [*files, "README"]) == files | {"README": TARGET}
    assert result.returncode == 0
    assert [line.split(": ")[1] for line in result.err.splitlines()] == list(files)
    rows = [json.loads(line) for line in run("check", "--format", "json", *FAST, *files).out.splitlines()]
    assert [(row["path"], "no reader" in row["reason"]) for row in rows] == [(name, True) for name in files]


def test_an_unsafe_edit_is_reported_and_does_not_block_the_others(run, tmp_path):
    write_files(tmp_path, {"tonespell.toml": 'replace = { "北大" = "北大🏫" }'})
    (tmp_path / "a.txt").write_bytes(f"他从北大毕业。\n{SOURCE}".encode("gbk"))
    options = ("a.txt", "--encoding", "gbk", *FAST)
    results = json.loads(run("check", "--format", "sarif", *options).out)["runs"][0]["results"]
    assert [len(result["fixes"]) for result in results] == [0, 1]
    result = run("fix", "--write", *options)
    assert (tmp_path / "a.txt").read_bytes() == f"他从北大毕业。\n{TARGET}".encode("gbk")
    assert result.returncode == 0
    assert result.err.startswith('tonespell: a.txt:1:3: left unchanged: "北大" → "北大🏫": gbk cannot encode')


def test_a_heading_that_another_file_links_to_is_left(run, tmp_path):
    write_files(tmp_path, {"README.md": f"[a](docs/a.md#{SOURCE[:-2]})", "docs/a.md": f"# {SOURCE}\n{SOURCE}"})
    result = run("fix", "docs/a.md", *FAST)
    assert result.out == f"# {SOURCE}\n{TARGET}"
    assert "a link refers to this heading" in result.err
    (tmp_path / "README.md").unlink()
    assert run("fix", "docs/a.md", *FAST).out == f"# {TARGET}\n{TARGET}"


def test_a_title_that_another_file_references_by_name_is_left(run, tmp_path):
    title = f"{SOURCE}{'=' * 60}\n\n"
    write_files(tmp_path, {"index.rst": f":ref:`a:{SOURCE.strip()}`", "a.rst": title + SOURCE})
    assert run("fix", "a.rst", *FAST).out == title + TARGET


@pytest.mark.parametrize(
    ("name", "source", "expected", "counts"),
    [
        ("a.md", f"[a](#北大)\n# 北大\n{SOURCE}", f"[a](#北大)\n# 北大\n{TARGET}", ["1", "1"]),
        ("a.rb", SOURCE, SOURCE, ["0", "1"]),
        ("Dockerfile", SOURCE, SOURCE, ["0", "1"]),
    ],
)
def test_the_api_applies_only_safe_edits(server, name, source, expected, counts):
    response = server.http.post("/api/fix", params={"name": name}, content=source.encode())
    assert response.text == expected
    assert [response.headers[header] for header in ("Tonespell-Edits", "Tonespell-Unsafe-Edits")] == counts


@pytest.mark.parametrize(("name", "message"), [("a.doc", "(.doc) is not supported"), ("a.txt", "Rich Text Format")])
def test_the_api_refuses_an_unsupported_type(server, name, message):
    response = server.http.post("/api/fix", params={"name": name}, content=rb"{\rtf1 a}")
    assert (response.status_code, message in response.json()["detail"]) == (415, True)


def test_the_api_annotates_a_pdf(server):
    response = server.http.post("/api/fix?name=a.pdf", content=create_pdf([stack_lines(SOURCE.strip()), []]))
    assert [response.headers[header] for header in ("Tonespell-Edits", "Tonespell-Annotated")] == ["1", "true"]
    assert "page 2" in response.headers["Tonespell-Warning"]
    assert b"/Highlight" in response.content


@pytest.mark.parametrize(
    ("language_id", "expected_format"),
    [
        ("plaintext", "text"),
        ("python", "python"),
        ("typescriptreact", "tsx"),
        ("yaml", "yaml"),
        ("jproperties", "properties"),
        ("restructuredtext", "rst"),
        ("mdx", "markdown"),
        ("ruby", None),
    ],
)
def test_an_unsaved_buffer_has_the_format_of_its_language(tmp_path, language_id, expected_format):
    assert FORMAT_BY_EXTENSION.get(resolve_target("untitled:1", language_id, tmp_path).extension) == expected_format


def test_the_pre_commit_hook_covers_every_format():
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    assert [extension for extension in FORMAT_BY_EXTENSION if not re.search(hook["files"], f"a{extension}")] == [""]


def test_the_language_server_offers_no_fix_for_an_unsafe_edit():
    edits = [UnsafeEdit(1, 2, "圆", "园", 1.0, "sound", (), "a reason"), Edit(3, 4, "以", "已", 1.0, "sound")]
    review = BufferReport("file:///a.md", 1, "公圆，以经", "公圆，以经", {edit: edit for edit in edits}, "utf-16")
    assert ["a reason" in diagnostic.message for diagnostic in review.build_diagnostics().diagnostics] == [True, False]
    selection = types.Range(types.Position(0, 0), types.Position(0, 5))
    params = types.CodeActionParams(
        types.TextDocumentIdentifier("file:///a.md"), selection, types.CodeActionContext([])
    )
    fixes = [action for action in review.list_actions(params, versioned=False) if action.edit]
    assert [[change.new_text for change in fix.edit.changes["file:///a.md"]] for fix in fixes] == [["已"], ["已"]]
    assert fixes[-1].kind == FIX_ALL


@pytest.mark.parametrize("is_named", [False, True])
def test_own_files_are_neither_checked_nor_rewritten(run, tmp_path, is_named):
    data = json.dumps([SOURCE], ensure_ascii=False)
    files = {
        "docs/tonespell.toml": f'# {SOURCE}allow-files = ["../allowed.txt"]',
        "allowed.txt": f"# {SOURCE}",
        "tonespell-words.txt": f"# {SOURCE}",
        "known.json": f'{{"format": 1, "files": {{"a.txt": [{data}]}}}}',
        "adapted/adapted.json": '{"format": 1, "language": "zh"}',
        "adapted/slips.json": data,
        "trained/model.json": '{"format": 1, "language": "zh"}',
        "trained/README.md": SOURCE,
        "runs/a/log.jsonl": '{"stage": "a", "tokens": 1}',
        "runs/a/samples/a.txt": SOURCE,
        "out.csv.tonespell-partial/0.json": data,
    }
    other_files = {"docs/a.txt": SOURCE, "web/model.json": data}
    write_files(tmp_path, files | other_files)
    assert run("fix", "--write", *FAST, *([*files, *other_files] if is_named else ["."])).returncode == 0
    assert read_files(tmp_path, files) == files
    assert all("园" in content for content in read_files(tmp_path, other_files).values())


def test_an_own_file_on_standard_input_is_printed_unchanged(run):
    assert run("fix", "-", "--stdin-filename", "tonespell-words.txt", stdin=SOURCE).out == SOURCE


def test_the_documented_baseline_recipe_passes(run, tmp_path):
    write_files(tmp_path, {"a.txt": SOURCE + "Cam on ban da chia se kinh nghiem cho moi nguoi.\n"})
    arguments = ("check", ".", "--baseline", "tonespell-baseline.json", *FAST)
    assert run(*arguments, "--update-baseline").returncode == 0
    result = run(*arguments)
    assert (result.returncode, result.out) == (0, "")


def test_outputs_are_no_more_readable_than_their_input(run, tmp_path):
    write_files(tmp_path, {"a.txt": SOURCE})
    (tmp_path / "a.txt").chmod(0o600)
    run("fix", "a.txt", "--output", "b.txt", *FAST, umask=0o022)
    run("check", "a.txt", "--baseline", "b.json", "--update-baseline", *FAST, umask=0o022)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("b.txt", "b.json")] == [0o600, 0o600]


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert paths.get_relative_path(Path("D:/docs/a.md"), Path("C:/project")) == "D:/docs/a.md"
    assert paths.get_relative_path(Path("C:/project/docs/a.md"), Path("C:/project")) == "docs/a.md"


@pytest.mark.parametrize(
    ("error", "message"), [("MemoryError", "out of memory"), ("ValueError('a\\nb')", "unexpected ValueError: a b")]
)
def test_an_unexpected_exception_is_one_line_and_exit_2(error, message):
    script = (
        "from unittest.mock import patch; from tonespell.__main__ import main\n"
        f"with patch('tonespell.cli.check.Job', side_effect={error}): main()"
    )
    result = subprocess.run([sys.executable, "-c", script, "check", "-"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (2, f"tonespell: {message}\n")


def test_markdown_tags_and_fences_in_html_blocks_are_unchanged(run, tmp_path):
    unchanged = f"#{SOURCE}\n<details><summary>a</summary>\n```sh\n{SOURCE}```\n"
    write_files(tmp_path, {"a.md": unchanged + SOURCE})
    assert run("fix", "a.md", *FAST).out == unchanged + TARGET
