"""Copy a file's permissions, and restrict an output to the users who can read its sources."""

import errno
import os
import stat
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

_ACL_ATTRIBUTE = "system.posix_acl_access"
#: Entry tags of a POSIX ACL, from Linux's <linux/posix_acl.h>.
_ACL_USER, _ACL_GROUP_OBJ, _ACL_GROUP = 0x02, 0x04, 0x08


def read_extended_attributes(path: Path) -> dict[str, bytes]:
    """Return the extended attributes, which include the ACL. Python exposes them only on Linux."""
    if sys.platform != "linux":
        return {}
    try:
        return {name: os.getxattr(path, name) for name in os.listxattr(path)}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}


def copy_metadata(source: Path, target: Path) -> bool:
    """Give `target` exactly the owner, group, mode, ACL and extended attributes of `source`.

    Return False if the platform or the process's privileges do not allow that.
    """
    if sys.platform != "linux":
        return False
    status = source.stat()
    try:
        os.chown(target, status.st_uid, status.st_gid)
        expected, actual = read_extended_attributes(source), read_extended_attributes(target)
        for name in actual.keys() - expected.keys():
            os.removexattr(target, name)
        # The ACL comes last: it can revoke the write permission that setting another attribute needs.
        for name, value in sorted(expected.items() - actual.items(), key=lambda item: item[0] == _ACL_ATTRIBUTE):
            os.setxattr(target, name, value)
        target.chmod(stat.S_IMODE(status.st_mode))
    except OSError:
        return False
    return True


def restrict_to_readers(path: Path, sources: Iterable[Path]) -> None:
    """Clear the group and other bits of `path` where they could admit a user who cannot read every source.

    The group bits of a file with an ACL are its mask, so clearing them disables every named entry too.
    """
    mode = restricted_mode = stat.S_IMODE(path.stat().st_mode)
    group_class = _read_group_class(path)
    for source in sources:
        source_class, others_can_read = _read_group_class(source), source.stat().st_mode & stat.S_IROTH
        if others_can_read and all(source_class.values()):
            continue
        # Group membership is unknown, so permissions are comparable only between identical users and groups.
        is_comparable = source_class.keys() == group_class.keys()
        if not is_comparable or any(can_read and not source_class[key] for key, can_read in group_class.items()):
            restricted_mode &= ~stat.S_IRWXG
        restricted_mode &= ~stat.S_IRWXO
    if restricted_mode != mode:
        path.chmod(restricted_mode)


def _read_group_class(path: Path) -> dict[tuple[int, int], bool]:
    """Return whether the owning group, and each user and group in the ACL, can read. Keys are (tag, ID)."""
    status = path.stat()
    mask_allows_read = bool(status.st_mode & stat.S_IRGRP)
    group_class = {(_ACL_GROUP_OBJ, status.st_gid): mask_allows_read}
    entries = read_extended_attributes(path).get(_ACL_ATTRIBUTE, b"")[4:]  # The header is a version number.
    for tag, permissions, identifier in struct.iter_unpack("<HHI", entries):
        if tag in (_ACL_USER, _ACL_GROUP_OBJ, _ACL_GROUP):
            key = tag, status.st_gid if tag == _ACL_GROUP_OBJ else identifier
            group_class[key] = mask_allows_read and bool(permissions & os.R_OK)
    return group_class
