"""Adapting into a directory loses nothing, and exposes nothing that its inputs do not."""

import json
import os
import shutil
import stat
import sys
from itertools import count
from pathlib import Path

import pytest

from tests.conftest import FORMAT_1
from tonespell import TonespellError
from tonespell.adaptation import installation
from tonespell.adaptation.installation import check_output_directory, check_replaceable, install_model, restore_backup
from tonespell.inference.adapted_directory import AdaptedDirectory
from tonespell.inference.model_directory import BUNDLED_DIRECTORY, ModelDirectory
from tonespell.inference.stored_model import write_directory

STORED = FORMAT_1 / "adapted"
SUBJECTS = ["Kỹ thuật viên", "Nhân viên kho", "Tổ bảo trì", "Ca đêm", "Đội lắp ráp"]
VERBS = ["đã kiểm tra", "sẽ thay", "cần lau sạch", "vừa tháo", "phải bàn giao"]
OBJECTS = ["bộ sử lý Kovo", "băng tải chính", "hộp giảm tốc", "tủ điện phụ", "máy nén khí"]
TEXT = "".join(f"{subject} {verb} {noun}.\n" for subject in SUBJECTS for verb in VERBS for noun in OBJECTS)


def create_model(path, content, network_files=()):
    manifest = {"format": 1, "language": "vi", "base": "network" if network_files else "fast", "units": 1}
    write_directory(path / "adapted.json", manifest, {"counts.zst": content, "slips.json": content})
    (path / "terms.txt").write_text("term\n")
    if network_files:
        manifest = json.loads((BUNDLED_DIRECTORY / "vi-fast/model.json").read_bytes())
        write_directory(path / "network/model.json", manifest, dict.fromkeys(network_files, content))
    return path


def read_tree(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def read_verified_contents(path):
    model = AdaptedDirectory.from_path(path)
    parts = [model, model.base] if model.base.path.is_relative_to(path) else [model]
    return {part.read_file(name) for part in parts for name in part.checksums}


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX modes")
def test_a_model_is_as_private_as_its_text_and_keeps_its_term_list(run, tmp_path):
    (tmp_path / "manual.txt").write_text(TEXT, encoding="utf-8")
    (tmp_path / "manual.txt").chmod(0o600)
    output = shutil.copytree(STORED, tmp_path / "model")
    (output / "terms.txt").write_text("# Reviewed in May\nchia sẽ\n", encoding="utf-8")
    for name in ("model", "new"):
        assert run("adapt", "manual.txt", "--model", "fast", "--output", name).returncode == 0
        assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / name).iterdir()} == {0o600}
    assert (output / "terms.txt").read_text(encoding="utf-8").startswith("# Reviewed in May\nchia sẽ\n")


def test_a_model_of_the_other_language_is_not_replaced(run, tmp_path):
    (tmp_path / "manual.txt").write_text("".join(f"他第{index}次去公园。\n" for index in range(120)), encoding="utf-8")
    shutil.copytree(STORED, tmp_path / "model")
    expected = read_tree(tmp_path)
    result = run("adapt", "manual.txt", "--model", "fast", "--output", "model")
    assert result.returncode == 2
    assert b"has a model for vi, not for zh" in result.stderr
    assert read_tree(tmp_path) == expected


def test_a_stored_network_is_replaced_only_by_itself_or_a_tuned_one(tmp_path):
    output = create_model(tmp_path / "output", b"old", ["weights"])
    copy = ModelDirectory.from_path(shutil.copytree(output / "network", tmp_path / "copy"))
    other = ModelDirectory.from_path(create_model(tmp_path / "other", b"new", ["weights"]) / "network")
    check_replaceable(output, "vi", copy, is_tuned=False)
    check_replaceable(output, "vi", other, is_tuned=True)
    for network in (None, other):
        with pytest.raises(TonespellError, match="would be lost"):
            check_replaceable(output, "vi", network, is_tuned=False)


def test_installing_removes_only_the_earlier_models_files(tmp_path):
    output = create_model(tmp_path / "output", b"old", ["weights", "obsolete"])
    (output / "network/notes.txt").write_bytes(b"mine")
    new = create_model(tmp_path / "new", b"new", ["weights"])
    install_model(new, output, ())
    assert read_tree(output) == read_tree(new) | {Path("network/notes.txt"): b"mine"}


@pytest.mark.parametrize("old_network_files", [None, (), ("weights", "obsolete")])
@pytest.mark.parametrize("is_killed", [False, True])
def test_an_interruption_at_any_rename_leaves_the_earlier_model(tmp_path, monkeypatch, old_network_files, is_killed):
    new = create_model(tmp_path / "new", b"new", ["weights"])
    for failing_index in count():
        output, indices = tmp_path / str(failing_index), count()
        expected = None if old_network_files is None else read_tree(create_model(output, b"old", old_network_files))

        def rename_or_fail(source, target, indices=indices, failing_index=failing_index, replace=os.replace):
            if next(indices) == failing_index:
                raise KeyboardInterrupt
            replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", rename_or_fail)
            patch.setattr(os, "rename", rename_or_fail)
            if is_killed:
                patch.setattr(installation, "restore_backup", lambda _: None)
            try:
                install_model(new, output, ())
                break
            except KeyboardInterrupt:
                pass
        check_output_directory(output)
        if expected:
            assert read_verified_contents(output) == {b"old"}
            if is_killed:
                restore_backup(output)
            assert read_tree(output) == expected
    assert failing_index > 4
    assert read_tree(output) == read_tree(new)
