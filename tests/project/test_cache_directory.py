import os
import stat
import subprocess

import pytest

from tonespell.project.cache.directory import get_default_root, load_secret, prepare_directory
from tonespell.project.cache.store import CacheStore


@pytest.fixture
def default_root(tmp_path, monkeypatch):
    monkeypatch.delenv("TONESPELL_CACHE_DIR")
    monkeypatch.delenv("TONESPELL_CACHE_SECRET")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    return tmp_path / "xdg/tonespell"


def test_files_are_private_under_any_umask(default_root):
    previous_umask = os.umask(0)
    try:
        CacheStore().write_entries({b"key": b"value"})
    finally:
        os.umask(previous_umask)
    paths = [default_root, *default_root.rglob("*")]
    assert {path.name for path in paths if path.is_file()} == {"secret", "entries.sqlite", ".gitignore", "CACHEDIR.TAG"}
    assert all(stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600) for path in paths)
    assert CacheStore().read_entries([b"key"]) == {b"key": b"value"}


def test_mode_of_a_restored_directory_is_restricted():
    (directory := prepare_directory(b"secret")).chmod(0o755)
    assert stat.S_IMODE(prepare_directory(b"secret").stat().st_mode) == 0o700
    assert prepare_directory(b"other secret") != directory


def test_relative_xdg_directory_is_ignored(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", ".cache")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert get_default_root().is_relative_to(tmp_path)


@pytest.mark.parametrize("defect", ["readable", "truncated", "link"])
def test_untrusted_secret_is_replaced(default_root, tmp_path, defect):
    secret, path = load_secret(), default_root / "secret"
    assert load_secret() == secret
    if defect == "readable":  # As git checks a file out.
        path.chmod(0o644)
    elif defect == "truncated":
        path.write_bytes(b"")
    else:
        path.symlink_to(path.rename(tmp_path / "target"))
    assert load_secret() == load_secret() not in (secret, b"")
    assert defect != "link" or (tmp_path / "target").read_bytes() == secret


@pytest.mark.parametrize("root", ["link", "link/cache"])
@pytest.mark.parametrize("variable", ["TONESPELL_CACHE_DIR", "XDG_CACHE_HOME"])
@pytest.mark.usefixtures("default_root")
def test_link_in_the_checkout_is_not_followed(tmp_path, monkeypatch, variable, root):
    (target := tmp_path / "target").mkdir()
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / "link").symlink_to(target)
    monkeypatch.chdir(checkout)
    monkeypatch.setenv(variable, str(checkout / root))
    CacheStore().write_entries({b"key": b"value"})
    assert list(target.iterdir()) == []


def test_links_within_the_cache_are_not_followed(cache_root, tmp_path):
    (target := tmp_path / "target").write_bytes(b"content")
    (directory := prepare_directory(load_secret())).joinpath(".gitignore").unlink()
    for name in (".gitignore", "entries.sqlite", "entries.sqlite-journal"):
        (directory / name).symlink_to(target)
    CacheStore().write_entries({b"key": b"value"})
    assert CacheStore().read_entries([b"key"]) == {b"key": b"value"}
    directory.rename(cache_root / "moved")
    directory.symlink_to(tmp_path)
    CacheStore().write_entries({b"key": b"value"})
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == b"content"


def test_cache_in_a_repository_is_ignored_and_changes_nothing_else(write_files, tmp_path, monkeypatch):
    write_files({"a.txt": "text", ".tonespell-cache-notes/b.txt": "text"})
    monkeypatch.setenv("TONESPELL_CACHE_DIR", ".")
    subprocess.run(["git", "init", "-q"], check=True)
    CacheStore().write_entries({b"key": b"value"})
    assert list(tmp_path.glob("*/entries.sqlite"))
    status = subprocess.run(["git", "status", "--porcelain"], capture_output=True, text=True, check=True).stdout
    assert status == "?? .tonespell-cache-notes/\n?? a.txt\n"
