"""An output keeps the metadata of the file that it replaces, and is no more readable than its sources."""

import errno
import os
import shutil
import stat
import struct
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonespell.errors import TonespellError
from tonespell.io.files import write_atomically
from tonespell.io.permissions import read_extended_attributes
from tonespell.io.work_directory import open_work_directory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux ACLs and extended attributes")
requires_root = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="changes a file's owner")


@pytest.fixture(autouse=True)
def default_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


def create_file(path, mode=0o644, content=b"old content"):
    path.write_bytes(content)
    path.chmod(mode)
    return path


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def set_acl(path, *, user, group, other, kind="access"):
    """Set an ACL with the permission bits `user` for UID 1234."""
    entries = [(1, 7, -1), (2, user, 1234), (4, group, -1), (16, user | group, -1), (32, other, -1)]
    packed = b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(path, f"system.posix_acl_{kind}", struct.pack("<I", 2) + packed)


def write_file(path, *sources, content=b"new"):
    with write_atomically(path, sources=sources) as file:
        file.write(content)


def test_a_replaced_file_keeps_its_acl_and_extended_attributes(tmp_path):
    path = create_file(tmp_path / "a", 0o600)
    set_acl(path, user=6, group=0, other=0)
    os.setxattr(path, "user.origin", b"scanner")
    expected, inode = (get_mode(path), read_extended_attributes(path)), path.stat().st_ino
    write_file(path, path)
    assert (get_mode(path), read_extended_attributes(path)) == expected
    assert path.stat().st_ino != inode
    assert list(tmp_path.iterdir()) == [path]


def test_a_replaced_file_does_not_inherit_the_default_acl(tmp_path):
    path = create_file(tmp_path / "a", 0o640)
    set_acl(tmp_path, user=6, group=4, other=0, kind="default")
    write_file(path)
    assert get_mode(path) == 0o640
    assert "system.posix_acl_access" not in os.listxattr(path)


@requires_root
def test_a_replaced_file_keeps_its_owner_and_group(tmp_path):
    path = create_file(tmp_path / "a", 0o640)
    os.chown(path, 1234, 5678)
    write_file(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([0o600, 0o640, 0o604, 0o644, 0o444]), max_size=3), st.none() | st.integers(0, 0o77))
def test_an_output_is_no_more_readable_than_its_sources_or_its_old_version(tmp_path_factory, source_modes, old_mode):
    directory = tmp_path_factory.mktemp("modes")
    sources = [create_file(directory / str(index), mode) for index, mode in enumerate(source_modes)]
    output = directory / "output"
    initial_mode = 0o644 if old_mode is None else get_mode(create_file(output, 0o600 | old_mode))
    write_file(output, *sources)
    assert not get_mode(output) & ~initial_mode
    assert not any(get_mode(output) & 0o044 & ~mode for mode in source_modes)
    if all(mode & 0o044 == 0o044 for mode in source_modes):
        assert get_mode(output) == initial_mode


@pytest.mark.parametrize(("user", "group", "other", "expected"), [(4, 0, 0, 0o600), (0, 4, 4, 0o600), (6, 4, 4, 0o644)])
def test_the_acl_of_a_source_restricts_the_output(tmp_path, user, group, other, expected):
    source = create_file(tmp_path / "source")
    set_acl(source, user=user, group=group, other=other)
    write_file(tmp_path / "output", source)
    assert get_mode(tmp_path / "output") == expected


def test_the_default_acl_does_not_expose_a_source(tmp_path):
    source = create_file(tmp_path / "source", 0o640)
    set_acl(tmp_path, user=4, group=4, other=0, kind="default")
    write_file(tmp_path / "output", source)
    assert get_mode(tmp_path / "output") == 0o600


@requires_root
def test_group_permissions_carry_over_only_to_the_same_group(tmp_path):
    source = create_file(tmp_path / "source", 0o640)
    write_file(tmp_path / "same", source)
    os.chown(source, -1, 5678)
    write_file(tmp_path / "different", source)
    assert (get_mode(tmp_path / "same"), get_mode(tmp_path / "different")) == (0o640, 0o600)


def test_standard_input_does_not_restrict_the_output(tmp_path):
    write_file(tmp_path / "output", Path("-"))
    assert get_mode(tmp_path / "output") == 0o644


def test_temporary_files_and_work_directories_are_private(tmp_path):
    with write_atomically(tmp_path / "a"), open_work_directory(tmp_path / "b"):
        assert [get_mode(path) for path in tmp_path.iterdir()] == [0o700, 0o700]


@pytest.mark.parametrize("content", [b"", b"new", b"new content that is longer"])
def test_symbolic_and_hard_links_share_the_new_content(tmp_path, content):
    path = create_file(tmp_path / "a")
    (tmp_path / "hard").hardlink_to(path)
    (tmp_path / "symbolic").symlink_to(path)
    write_file(tmp_path / "symbolic", content=content)
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [content] * 3
    assert (tmp_path / "symbolic").is_symlink()


@pytest.mark.parametrize("failing_mode", ["ab", "rb+"])
def test_a_failed_overwrite_leaves_the_old_content_or_a_recovery_file(tmp_path, monkeypatch, failing_mode):
    def copy_and_fail(source, target):
        target.write(source.read(2))
        if target.mode == failing_mode:
            raise OSError(errno.ENOSPC, "No space left on device")

    path = create_file(tmp_path / "a", content=b"old")
    (tmp_path / "hard").hardlink_to(path)
    monkeypatch.setattr(shutil, "copyfileobj", copy_and_fail)
    with pytest.raises(TonespellError, match="No space left") as raised:
        write_file(path, content=b"new content")
    if failing_mode == "ab":
        assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"old"] * 2
    else:
        assert Path(str(raised.value).rpartition("restore it from ")[2]).read_bytes() == b"new content"


def test_a_loop_of_symbolic_links_is_reported(tmp_path):
    (tmp_path / "a").symlink_to("a")
    with pytest.raises(TonespellError, match="form a loop"):
        write_file(tmp_path / "a")
