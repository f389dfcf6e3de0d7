"""Locate and create the cache's private directory.

The directory's name derives from a secret, so no file that a checkout supplies is ever opened.
"""

import hmac
import os
import secrets
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkstemp

DIRECTORY_VARIABLE, SECRET_VARIABLE = "TONESPELL_CACHE_DIR", "TONESPELL_CACHE_SECRET"
DIRECTORY_PREFIX = ".tonespell-cache-"
_SECRET_BYTES, _NAME_DIGITS = 32, 24
#: Git, and backup programs that follow https://bford.info/cachedir/, skip a directory with these files.
_MARKER_FILES = {".gitignore": b"*\n", "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n"}


def get_default_root() -> Path:
    """Return tonespell's directory within the user's cache directory."""
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    if not os.path.isabs(base):
        raise OSError("the user has no home directory")
    return _reject_checkout_links(Path(base, "tonespell"))


def load_secret() -> bytes:
    """Return the secret in `SECRET_VARIABLE`, or else the user's own, which is created at first use."""
    if secret := os.environ.get(SECRET_VARIABLE):
        return os.fsencode(secret)
    path = get_default_root() / "secret"
    with suppress(FileNotFoundError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size == _SECRET_BYTES and _is_private(status):
            return path.read_bytes()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor, temporary_file = mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(secrets.token_bytes(_SECRET_BYTES))
        os.replace(temporary_file, path)
    finally:
        Path(temporary_file).unlink(missing_ok=True)
    return path.read_bytes()  # A concurrent run may have replaced it.


def prepare_directory(secret: bytes) -> Path:
    """Return the directory of the cache for `secret`, creating it if needed. Raises OSError if it is unusable."""
    root = _get_root()
    directory = root / (DIRECTORY_PREFIX + hmac.digest(secret, b"directory", "sha256").hex()[:_NAME_DIGITS])
    root.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        directory.mkdir(0o700)
        for other in root.glob(DIRECTORY_PREFIX + "[0-9a-f]" * _NAME_DIGITS):
            if other != directory:  # It is unreadable without its secret, and would otherwise never be evicted.
                shutil.rmtree(other, ignore_errors=True)
    if not stat.S_ISDIR(directory.lstat().st_mode):
        raise NotADirectoryError(directory)
    if not _is_private(directory.lstat()):
        directory.chmod(0o700)  # Some archives do not restore modes.
    if not _is_private(directory.lstat()):
        raise PermissionError(f"{directory}: other users have access")
    for name, content in _MARKER_FILES.items():
        ensure_private_file(directory / name, content)
    return directory


def ensure_private_file(path: Path, content: bytes = b"") -> None:
    """Create `path` with mode 0600, unless it is a regular file that is at least as long as `content`."""
    with suppress(FileNotFoundError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size >= len(content):
            return
        path.unlink()
    with suppress(FileExistsError), open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)


def _get_root() -> Path:
    if not (value := os.environ.get(DIRECTORY_VARIABLE)):
        return get_default_root()
    root = Path(os.path.abspath(os.path.expanduser(value)))
    if root.is_symlink():
        raise OSError(f"{DIRECTORY_VARIABLE} is a symbolic link")
    return _reject_checkout_links(root)


def _reject_checkout_links(root: Path) -> Path:
    """A checkout controls the paths below the working directory. Other links, such as ~/.cache, are the user's."""
    working_directory = Path.cwd()
    is_checkout = not Path(os.path.expanduser("~")).is_relative_to(working_directory)
    if is_checkout and any(path.is_symlink() for path in (root, *root.parents) if working_directory in path.parents):
        raise OSError(f"{root}: passes through a symbolic link")
    return root


def _is_private(status: os.stat_result) -> bool:
    """Windows has no modes. There, `mkdir` with mode 0700 sets a private ACL."""
    return sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)
