import io
import re
import sys
from types import SimpleNamespace

import pytest

from tonespell import Edit, Result, checker, cli
from tonespell.project.workspace import Workspace

SOURCE = "第一行。\r\n🏃他每天早上都去公圆跑步。\nCảm ơn bạn đã chia sẽ."
TARGET = SOURCE.replace("圆", "园").replace("sẽ", "sẻ")


@pytest.fixture
def source_file(tmp_path):
    path = tmp_path / "a b.txt"
    path.write_bytes(SOURCE.encode("utf-8-sig"))
    return path


@pytest.fixture
def invoke_cli(write_files, capsys, monkeypatch):
    """Run the command line in this process. `stdin` has the responses to prompts."""

    def invoke_command(*arguments, stdin=None):
        monkeypatch.setattr(sys, "argv", ["tonespell", *arguments, "--model", "fast"])
        if stdin is not None:
            monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as raised:
            cli.run_app(cli.create_app())
        return SimpleNamespace(returncode=raised.value.code, **capsys.readouterr()._asdict())

    return invoke_command


@pytest.fixture
def invoke(invoke_cli, monkeypatch, fast):
    """`invoke_cli` with the fast models."""
    monkeypatch.setattr(checker, "load_model", lambda stored, _: fast[stored.language])
    return invoke_cli


#: A pattern whose group 1 is the span of an edit, and the edit's other fields.
STUB_EDITS = {
    "[公花](圆)": ("园", 0.99, "sound", ("元",)),
    "(以)经": ("已", 0.7, "sound", ()),
    "跑(的)": ("得", 0.99, "particle", ()),
    "(nghiêg)": ("nghiêg", 0.8, "unknown", ("nghiêng", "nghiêm")),
}


@pytest.fixture
def invoke_stub(invoke_cli, monkeypatch):
    """`invoke_cli` with the edits of `STUB_EDITS`, and no model."""

    def check_text(text):
        edits = (
            Edit(*match.span(1), match[1], *fields)
            for pattern, fields in STUB_EDITS.items()
            for match in re.finditer(pattern, text)
        )
        return Result(text, tuple(sorted(edits, key=lambda edit: edit.start)))

    stub_checker = SimpleNamespace(check_many=lambda texts: map(check_text, texts))
    monkeypatch.setattr(Workspace, "get_checker", lambda *_: stub_checker)
    return invoke_cli
