"""Severities, groups and unknown words in `check` and `fix`."""

import json
import os
from pathlib import Path

import pytest

from tests.cli.conftest import STUB_EDITS
from tonespell.formats import open_document
from tools.docx_builder import create_docx, create_paragraph, create_run

ERROR, WARNING, INFO, UNKNOWN = "去公圆。", "我以经到了。", "他跑的快。", "Tôi nghiêg đầu."


def read_file(name):
    return Path(name).read_text(encoding="utf-8")


def test_every_format_has_the_severity(write_files, invoke_stub):
    write_files({"a.txt": ERROR + WARNING + INFO})
    text, rows, sarif, github = (
        invoke_stub("check", "a.txt", "--format", name).out for name in ("text", "json", "sarif", "github")
    )
    assert [line.split()[-1] for line in text.splitlines()[::3]] == ["[error]", "[warning]", "[info]"]
    assert [json.loads(row)["severity"] for row in rows.splitlines()] == ["error", "warning", "info"]
    assert [item["level"] for item in json.loads(sarif)["runs"][0]["results"]] == ["error", "warning", "note"]
    assert [line.split()[0] for line in github.splitlines()] == ["::error", "::warning", "::notice"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [1, 1, 1]),
        (["--fail-on", "warning"], [1, 1, 0]),
        (["--fail-on", "error"], [1, 0, 0]),
        (["--fail-on", "never"], [0, 0, 0]),
    ],
)
def test_fail_on_changes_only_the_exit_code(write_files, invoke_stub, options, expected):
    write_files({"0.txt": ERROR, "1.txt": WARNING, "2.txt": INFO})
    results = [invoke_stub("check", f"{index}.txt", *options) for index in range(3)]
    assert [result.returncode for result in results] == expected
    assert all("→" in result.out for result in results)
    assert invoke_stub("check", "missing.txt", *options).returncode == 2


def test_fail_on_option_overrides_the_config_and_its_overrides(write_files, invoke_stub):
    config = 'fail-on = "error"\n[[overrides]]\npaths = ["b.txt"]\nfail-on = "warning"\n'
    write_files({"tonespell.toml": config, "a.txt": WARNING, "b.txt": WARNING})
    arguments = [["a.txt"], ["b.txt"], ["a.txt", "--fail-on", "info"]]
    assert [invoke_stub("check", *items).returncode for items in arguments] == [0, 1, 1]


@pytest.mark.parametrize(("config", "options"), [('fail-on = "all"', []), ("", ["--fail-on", "all"])])
def test_invalid_fail_on_is_an_error(write_files, invoke_stub, config, options):
    write_files({"tonespell.toml": config, "a.txt": ""})
    result = invoke_stub("check", "a.txt", *options)
    assert (result.returncode, "'all': use info, warning, error, never" in result.err) == (2, True)


def test_summary_groups_by_correction_in_the_prose(write_files, invoke_stub):
    write_files({"a.md": INFO * 4 + "\n\n去**公圆**。", "b.json": json.dumps([ERROR, "看花圆。"])})
    assert invoke_stub("check", ".", "--format", "summary").out.splitlines()[:3] == [
        '3 × "圆" → "园" (sound) [error] in 2 files: 公圆 ×2, 花圆 ×1',
        "    a.md:3:5: 去公【圆】。",
        '4 × "的" → "得" (particle) [info] in 1 file: 跑的快 ×4',
    ]


@pytest.mark.parametrize(
    ("responses", "expected"),
    [
        ("g y n", "园以园园"),
        ("g n y", "圆已圆圆"),
        ("g 1 y", "元已元元"),
        ("n y g y", "圆已园园"),
        ("g b y n n y", "园以圆园"),
        ("g n a", "圆已圆圆"),
        ("Y g", "园以圆圆"),
        ("g", "圆以圆圆"),
    ],
)
def test_response_for_a_group_applies_to_its_remaining_findings(write_files, invoke_stub, responses, expected):
    write_files({"a.txt": "公圆以经公圆", "b.json": json.dumps(["花圆"])})
    result = invoke_stub("fix", "--interactive", ".", stdin=responses.replace(" ", "\n") + "\n")
    assert "[g]roup of 3" in result.err
    assert read_file("a.txt") + json.loads(read_file("b.json"))[0] == "公{}{}经公{}花{}".format(*expected)


def test_group_is_listed_and_each_of_its_terms_is_allowed(write_files, invoke_stub):
    write_files({"a.txt": ERROR * 2, "b.txt": "看花圆。"})
    result = invoke_stub("fix", "--interactive", ".", stdin="g\nd\n")
    assert "    b.txt:1:3: 看花【圆】。\n" in result.err
    assert result.err.count("[q]uit") == 1
    assert (read_file("tonespell-words.txt"), read_file("a.txt")) == ("公圆\n花圆\n", ERROR * 2)


def test_unknown_word_is_reported_without_a_fix(write_files, invoke_stub):
    write_files({"a.txt": UNKNOWN})
    message, inode = 'unknown word "nghiêg": did you mean "nghiêng", "nghiêm"?', os.stat("a.txt").st_ino
    (result,) = json.loads(invoke_stub("check", "a.txt", "--format", "sarif").out)["runs"][0]["results"]
    assert (result["message"]["text"], result["fixes"]) == (message, [])
    assert f"a.txt:1:5: left unchanged: {message}" in invoke_stub("fix", "--write", "a.txt").err
    assert invoke_stub("fix", "--diff", "a.txt").out == ""
    assert os.stat("a.txt").st_ino == inode


@pytest.mark.parametrize(("responses", "expected"), [("y\n", "nghiêg"), ("a\n", "nghiêg"), ("2\n", "nghiêm")])
def test_unknown_word_changes_only_to_a_chosen_alternative(write_files, invoke_stub, responses, expected):
    write_files({"a.txt": UNKNOWN})
    assert "[y]es" not in invoke_stub("fix", "--interactive", "a.txt", stdin=responses).err
    assert read_file("a.txt") == f"Tôi {expected} đầu."


def test_unknown_word_in_a_word_document_is_commented_once(write_files, invoke_stub):
    write_files({"a.docx": (before := create_docx(create_paragraph(create_run(UNKNOWN))))})
    invoke_stub("fix", "--write", "a.docx")
    after, inode = Path("a.docx").read_bytes(), os.stat("a.docx").st_ino
    assert after != before
    assert open_document(after, ".docx").text == open_document(before, ".docx").text
    invoke_stub("fix", "--write", "a.docx")
    assert os.stat("a.docx").st_ino == inode


def test_severity_is_coloured_for_a_terminal(write_files, invoke_stub, monkeypatch):
    write_files({"a.txt": WARNING})
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;33m [warning]" in invoke_stub("check", "a.txt").out


def test_failure_to_add_a_term_keeps_the_earlier_responses(write_files, invoke_stub):
    write_files({"a.txt": ERROR + WARNING})
    os.mkdir("tonespell-words.txt")
    result = invoke_stub("fix", "--interactive", "a.txt", stdin="y\nd\ny\n")
    assert "tonespell: " in result.err.partition("tonespell-words.txt")[0]
    assert read_file("a.txt") == "去公园。我已经到了。"


def test_accepting_all_does_not_apply_the_default_that_a_group_rejected(write_files, invoke_stub, monkeypatch):
    monkeypatch.setitem(STUB_EDITS, "[公花](圆)", ("园", 0.99, "sound", ("𠀀",)))
    write_files({"tonespell.toml": '[[overrides]]\npaths = ["b.txt"]\nencoding = "gbk"', "a.txt": ERROR + WARNING})
    write_files({"b.txt": ERROR.encode("gbk")})
    invoke_stub("fix", "--interactive", "a.txt", "b.txt", stdin="g\n1\na\n")
    assert (read_file("a.txt"), Path("b.txt").read_text("gbk")) == ("去公𠀀。我已经到了。", ERROR)
