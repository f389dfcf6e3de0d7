"""The work directory in which a long job saves its progress, so that the same command resumes after a kill."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tonespell.errors import TonespellError


def get_work_directory(output: Path) -> Path:
    return Path(f"{os.path.abspath(output)}.tonespell-partial")


@contextmanager
def open_work_directory(output: Path) -> Iterator[Path]:
    """Create and lock a directory beside `output` that only its owner can enter. Remove it if the block succeeds."""
    directory = get_work_directory(output)
    directory.mkdir(0o700, parents=True, exist_ok=True)
    if (mode := stat.S_IMODE(directory.stat().st_mode)) & 0o077:
        directory.chmod(mode & ~0o077)
    try:
        with FileLock(directory / "lock", timeout=0):
            yield directory
    except Timeout:
        raise TonespellError(f"{output}: another run is writing it") from None
    shutil.rmtree(directory)
