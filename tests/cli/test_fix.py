import os
import subprocess
from pathlib import Path

import pytest

from tests.cli.conftest import SOURCE, TARGET
from tonespell.cli.output import save_file
from tonespell.errors import TonespellError
from tonespell.io.files import write_atomically
from tonespell.project.workspace import Workspace

SENTENCE = "他每天早上都去公圆跑步。\n"


def test_fix_changes_only_the_errors_in_any_locale(run):
    result = run(
        "fix", "-", stdin=SOURCE.encode("utf-8-sig"), env={**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    )
    assert result.stdout == TARGET.encode("utf-8-sig")


def test_write_keeps_permissions_and_links(run, source_file, tmp_path):
    source_file.chmod(0o640)
    (tmp_path / "link").symlink_to(source_file)
    assert run("fix", "--write", "link").returncode == 0
    assert source_file.read_bytes() == TARGET.encode("utf-8-sig")
    assert source_file.stat().st_mode & 0o777 == 0o640
    assert (tmp_path / "link").is_symlink()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a b.txt", "link"]


def test_failed_write_leaves_the_file_unchanged(source_file, tmp_path):
    def write_to_full_disk():
        with write_atomically(source_file) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")

    with pytest.raises(TonespellError, match="No space left"):
        write_to_full_disk()
    assert source_file.read_bytes() == SOURCE.encode("utf-8-sig")
    assert list(tmp_path.iterdir()) == [source_file]


def test_output_option_leaves_the_input_unchanged(run, source_file, tmp_path):
    run("fix", source_file.name, "--output", "out.txt")
    assert [path.read_bytes().decode("utf-8-sig") for path in (source_file, tmp_path / "out.txt")] == [SOURCE, TARGET]


def test_diff_applies_with_git(run, source_file, tmp_path):
    diff = run("fix", "--diff", source_file.name).stdout
    subprocess.run(["git", "apply", "-p0", "-"], input=diff, cwd=tmp_path, check=True, capture_output=True)
    assert source_file.read_bytes() == TARGET.encode("utf-8-sig")


@pytest.mark.parametrize(
    ("responses", "expected"), [("what\nn\ny\n", SOURCE.replace("sẽ", "sẻ")), ("a\n", TARGET), ("", SOURCE)]
)
def test_interactive_applies_only_the_accepted_edits(run, source_file, responses, expected):
    run("fix", "--interactive", source_file.name, stdin=responses)
    assert source_file.read_bytes().decode("utf-8-sig") == expected


def test_term_added_interactively_is_saved_and_allowed(run, write_files, tmp_path):
    write_files({"docs/a.txt": SENTENCE * 2, "tonespell.toml": ""})
    assert run("fix", "--interactive", "docs", stdin="d\n").err.count("[q]uit") == 1
    assert (tmp_path / "tonespell-words.txt").read_text(encoding="utf-8") == "公圆\n"
    result = run("check", "docs/a.txt")
    assert (result.returncode, result.out) == (0, "")


def test_file_that_changed_since_it_was_read_is_not_overwritten(write_files):
    write_files({"a.txt": SENTENCE})
    workspace = Workspace({})
    (checked,) = workspace.check_files(workspace.find_targets([Path("a.txt")], None, force_exclude=False))
    write_files({"a.txt": "newer"})
    with pytest.raises(TonespellError, match="changed while"):
        save_file(Path("a.txt"), checked, checked.safe_edits)
    assert Path("a.txt").read_text() == "newer"


def test_file_without_edits_is_not_rewritten(run, write_files):
    write_files({"a.txt": "今天天气很好。"})
    before = os.stat("a.txt")
    run("fix", "--write", ".")
    assert (os.stat("a.txt").st_ino, os.stat("a.txt").st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_diff_applies_with_patch_in_the_file_encoding(run, write_files):
    text = (SENTENCE + "今天天气很好。\n" * 9) * 2
    write_files({"a b/c.txt": text.replace("\n", "\r\n").encode("gb18030")})
    subprocess.run(["patch", "-p0"], input=run("fix", "--diff", "a b").stdout, check=True, capture_output=True)
    assert Path("a b/c.txt").read_bytes() == text.replace("圆", "园").replace("\n", "\r\n").encode("gb18030")


def test_terminal_gets_no_control_characters(command, write_files):
    write_files({"a.txt": "\x1b]0;title\x07" + SENTENCE})
    controller_fd, terminal_fd = os.openpty()
    subprocess.run([*command, "fix", "a.txt"], stdout=terminal_fd, check=True)
    assert os.read(controller_fd, 999).decode() == " ]0;title 他每天早上都去公园跑步。\r\n"
