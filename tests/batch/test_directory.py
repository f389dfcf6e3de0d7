"""`batch` on a directory: settings, skipped paths and permissions."""

import gzip
import json
import stat
import sys

import pytest

from tests.batch.jobs import SOURCE, TARGET, read_json_lines, run_batch
from tonespell import TonespellError
from tonespell.batch.plan import get_rejects_path
from tonespell.io.work_directory import get_work_directory

ROW = json.dumps({"text": SOURCE}) + "\n"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and symbolic links")


def write_files(directory, contents):
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read_corrections(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): read_json_lines(path)[0]["text_corrected"] for path in paths}


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_directory_is_mirrored(tmp_path):
    write_files(tmp_path / "in", {"day/a.jsonl.gz": gzip.compress(ROW.encode()), "b.txt": SOURCE, "part-0": SOURCE})
    run_batch(tmp_path / "in", tmp_path / "out")
    assert read_corrections(tmp_path / "out") == dict.fromkeys(
        ["day/a.jsonl.gz", "b.txt.jsonl", "part-0.jsonl"], TARGET
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_each_file_has_the_settings_that_check_would_use(tmp_path):
    config = """
        exclude = ["vendor/"]
        include = ["*.log"]
        columns = ["text"]
        overrides = [{ paths = ["b*"], ignore = ["tone"] }, { paths = ["wide.jsonl"], encoding = "utf-16-be" }]
    """
    contents = {
        "tonespell.toml": config,
        "nested/tonespell.toml": 'columns = ["text"]\nreplace = { "bạn" = "anh" }',
        "terms/tonespell-words.txt": "chia sẽ\n",
        "wide.jsonl": ROW.encode("utf-16-be"),
        "run.log": SOURCE,
    } | dict.fromkeys(["a.jsonl", "b.jsonl", "c.jsonl", "nested/a.jsonl", "terms/a.jsonl", "vendor/a.jsonl"], ROW)
    write_files(tmp_path / "in", contents)
    run_batch(tmp_path / "in", tmp_path / "out", None)
    assert read_corrections(tmp_path / "out") == {
        **dict.fromkeys(["a.jsonl", "c.jsonl", "wide.jsonl", "run.log.jsonl"], TARGET),
        **dict.fromkeys(["b.jsonl", "terms/a.jsonl"], SOURCE),
        "nested/a.jsonl": TARGET.replace("bạn", "anh"),
    }


@posix_only
def test_symbolic_links_are_followed_and_every_skipped_path_is_reported(run, tmp_path):
    skipped_names = ["LICENSE", "b.md", "_drafts/a.jsonl", ".hidden.jsonl", "old.jsonl"]
    write_files(tmp_path / "in", dict.fromkeys(skipped_names, ROW))
    write_files(tmp_path, {"shared/a.jsonl": ROW, "tonespell.toml": 'exclude = ["old.*"]'})
    (tmp_path / "in/link").symlink_to(tmp_path / "shared")
    (tmp_path / "shared/loop").symlink_to(tmp_path / "in")
    process = run("batch", "in", "out", "--column", "text", "--model", "fast")
    assert (process.returncode, read_corrections(tmp_path / "out")) == (0, {"link/a.jsonl": TARGET})
    assert sorted(process.err.splitlines()) == [
        "tonespell: 1 skipped (excluded): in/old.jsonl",
        "tonespell: 1 skipped (symbolic link cycle): in/link/loop",
        "tonespell: 2 skipped (name begins with . or _): in/.hidden.jsonl, in/_drafts",
        "tonespell: 2 skipped (unsupported format): in/LICENSE, in/b.md",
    ]


@posix_only
@pytest.mark.parametrize(("link_target", "message"), [("missing", "broken symbolic link"), (".", "within the input")])
def test_unusable_symbolic_link_is_an_error(tmp_path, link_target, message):
    write_files(tmp_path, {"in/a.jsonl": ROW})
    (tmp_path / "in/link").symlink_to(tmp_path / link_target)
    with pytest.raises(TonespellError, match=message):
        run_batch(tmp_path / "in", tmp_path / "out")


@posix_only
@pytest.mark.parametrize(("private_name", "mode"), [("in", 0o700), ("in/day", 0o700), ("in/day/a.jsonl", 0o600)])
def test_outputs_are_no_more_readable_than_inputs(tmp_path, private_name, mode):
    write_files(tmp_path, {"in/a.jsonl": ROW, "in/day/a.jsonl": ROW + "malformed\n"})
    (tmp_path / private_name).chmod(mode)
    run_batch(tmp_path / "in", output := tmp_path / "out")
    assert get_mode(tmp_path / private_name.replace("in", "out")) == mode
    assert get_mode(output / "day/a.jsonl") == get_mode(get_rejects_path(output)) == 0o600


@posix_only
def test_journal_is_private(tmp_path):
    def interrupt_job(chunk_checker, chunks):
        yield chunk_checker(next(chunks))
        raise KeyboardInterrupt

    write_files(tmp_path, {"in.jsonl": ROW})
    with pytest.raises(KeyboardInterrupt):
        run_batch(tmp_path / "in.jsonl", output := tmp_path / "out.jsonl", executor=interrupt_job)
    assert (get_mode(get_work_directory(output)), get_mode(get_work_directory(output) / "journal")) == (0o700, 0o600)


@posix_only
def test_existing_output_keeps_its_mode_and_symbolic_link(tmp_path):
    write_files(tmp_path, {"in.jsonl": ROW, "private.jsonl": "old"})
    (tmp_path / "private.jsonl").chmod(0o600)
    (output := tmp_path / "out.jsonl").symlink_to("private.jsonl")
    run_batch(tmp_path / "in.jsonl", output)
    assert (output.is_symlink(), get_mode(output)) == (True, 0o600)
    assert read_json_lines(tmp_path / "private.jsonl")[0]["text_corrected"] == TARGET
