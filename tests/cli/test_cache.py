import os
import subprocess
import sys
from pathlib import Path

import pytest

from tonespell.cli.job import Job
from tonespell.cli.options import SharedOptions

SOURCE, TARGET = "他每天早上都去公圆跑步。", "他每天早上都去公园跑步。"
OPTIONS = SharedOptions(model="fast", threads=1)

pytestmark = pytest.mark.usefixtures("fast")  # Keeps the models loaded between jobs.


def list_replacements(paths, options=OPTIONS):
    return [edit.replacement for file in Job(paths, options).check_files() for edit in file.prose_edits]


def test_second_run_loads_no_model_and_no_counts(write_files, tmp_path):
    write_files({"a.md": SOURCE, "b.txt": "Cảm ơn bạn đã chia sẽ.", "c.py": "# English"})
    assert list_replacements([tmp_path]) == ["园", "sẻ"]
    script = """
import atexit, sys
from tonespell import __main__, loading
from tonespell.languages import ngrams
del loading._build_model, ngrams._read_counts
atexit.register(lambda: print("onnxruntime" in sys.modules))
__main__.main()
"""
    arguments = ["fix", "--write", "--model", "fast", "."]
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
    assert result.stdout.strip() == b"False"
    assert (tmp_path / "a.md").read_text(encoding="utf-8") == TARGET
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.md", "b.txt", "c.py"]


def test_changed_word_list_takes_effect(write_files, tmp_path):
    write_files({"a.txt": SOURCE})
    assert list_replacements([tmp_path]) == ["园"]
    write_files({"tonespell-words.txt": "公圆\n"})
    assert list_replacements([tmp_path]) == []


def test_no_cache_creates_nothing(run, write_files, cache_root):
    write_files({"a.txt": SOURCE})
    assert run("fix", "--no-cache", "--model", "fast", "a.txt").out == TARGET
    assert not cache_root.exists()


@pytest.mark.parametrize("name", ["-", "/dev/fd/{}"])
def test_stream_is_not_cached(name, cache_root, monkeypatch):
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, SOURCE.encode())
    os.close(write_descriptor)
    with open(read_descriptor, encoding="utf-8") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert list_replacements([Path(name.format(read_descriptor))]) == ["园"]
    assert not cache_root.exists()


def test_cache_in_the_tree_is_never_checked(write_files, tmp_path, monkeypatch):
    write_files({"a.txt": SOURCE})
    monkeypatch.setenv("TONESPELL_CACHE_DIR", "cache")
    assert list_replacements([tmp_path]) == ["园"]
    job = Job([tmp_path, *tmp_path.glob("cache/*/*")], OPTIONS)
    assert [target.path.name for target in job.targets] == ["a.txt"]
    assert len(job.skipped_targets) == 3
