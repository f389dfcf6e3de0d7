"""Read files, optionally compressed, within size limits, and replace files without losing data or metadata."""

import bz2
import gzip
import io
import lzma
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import zstd
from compression.zstd import CompressionParameter
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from tonespell.errors import TonespellError, add_error_context
from tonespell.io.encodings import decode
from tonespell.io.permissions import copy_metadata, restrict_to_readers

STANDARD_STREAM = Path("-")
TEMPORARY_PREFIX = ".tonespell-"
MAX_FILE_BYTES = 256 << 20
MAX_LINE_LENGTH = 1 << 24
#: The stream opener for each extension. The gzip header omits the file name and mtime, so output is reproducible.
_COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".zst": zstd.open,
}
#: Long matches only: short ones in near-random bytes cost more than they save.
#: A small window makes small blocks, each with an entropy code that suits its own bytes.
_INTEGER_ZSTD_OPTIONS: dict[int, int] = {
    CompressionParameter.compression_level: 1,
    CompressionParameter.min_match: 7,
    CompressionParameter.hash_log: 6,
    CompressionParameter.window_log: 15,
    CompressionParameter.checksum_flag: 1,
}


def format_path(path: Path) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def strip_compression_extension(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path


@contextmanager
def _open_input(path: Path) -> Iterator[IO[bytes]]:
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_STREAM else path.open("rb") as file:
            yield file
    except UnicodeDecodeError as error:
        raise _create_not_text_error(path) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        reason = getattr(error, "strerror", None) or error
        raise TonespellError(f"{format_path(path)}: cannot be read: {reason}") from error


def open_compressed(file: IO[bytes], name: Path, mode: str = "wb") -> AbstractContextManager[IO[bytes]]:
    """Wrap `file` in the compression stream that the extension of `name` selects, if any."""
    compression = _COMPRESSIONS.get(name.suffix.lower())
    return compression(file, mode) if compression else nullcontext(file)


def compress_integers(data: bytes) -> bytes:
    return zstd.compress(data, options=_INTEGER_ZSTD_OPTIONS)


@contextmanager
def open_decompressed(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Open `path`, and yield its raw stream and its decompressed stream."""
    with _open_input(path) as file, open_compressed(file, path, "rb") as content:
        yield file, content


def _create_not_text_error(path: Path) -> TonespellError:
    return TonespellError(f"{format_path(path)}: a binary file, or text that is not UTF-8: save it as UTF-8 text")


def read_bytes(path: Path) -> bytes:
    with _open_input(path) as file:
        return _read_within_limit(path, file, file)


def read_decompressed(path: Path) -> bytes:
    with open_decompressed(path) as (file, content):
        return _read_within_limit(path, file, content)


def _read_within_limit(path: Path, file: IO[bytes], content: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size
    data = b"" if size > MAX_FILE_BYTES else content.read(MAX_FILE_BYTES + 1)
    if max(len(data), size) > MAX_FILE_BYTES:
        raise TonespellError(f"{format_path(path)}: larger than {MAX_FILE_BYTES >> 20} MB: split it")
    return data


def read_text(path: Path) -> str:
    """Decode a recipe, a config or a word list, and strip its byte-order mark."""
    data = read_bytes(path)
    with add_error_context(format_path(path)):
        return decode(data, None)[0].removeprefix("\ufeff")


def read_lines(path: Path) -> Iterator[str]:
    """Stream the lines of a corpus, which may be compressed, without line terminators."""
    with open_decompressed(path) as (_, file):
        text = io.TextIOWrapper(file, encoding="utf-8-sig")
        while line := text.readline(MAX_LINE_LENGTH):
            if "\0" in line:
                raise _create_not_text_error(path)
            if len(line) == MAX_LINE_LENGTH:
                raise TonespellError(f"{format_path(path)}: a line is longer than {len(line):,} characters: split it")
            yield line.removesuffix("\n")


@contextmanager
def write_atomically(path: Path, *, sources: Sequence[Path] = ()) -> Iterator[IO[bytes]]:
    """Open a temporary file whose content becomes that of `path` if the block succeeds.

    An existing file keeps its owner, group, mode, ACL, extended attributes, and symbolic and hard links.

    Args:
        path: The output. A device or a pipe is written directly.
        sources: The files that the content derives from. The output loses the permissions of any user who might
            be unable to read one of them. Standard input and other streams are ignored.
    """
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        if target.is_symlink():
            raise TonespellError(f"{path}: cannot be written: its symbolic links form a loop")
        exists = target.exists()
        if exists and not os.access(target, os.W_OK):
            raise TonespellError(f"{path}: cannot be written: the file is read-only")
        sources = [source for source in select_regular_files(sources) if not (exists and source.samefile(target))]
        temporary_file = target.with_name(TEMPORARY_PREFIX + secrets.token_hex(8)) / "content"
        # On Windows a file keeps the ACL that it inherited at creation, so a new output needs an ordinary directory.
        temporary_file.parent.mkdir(0o777 if sys.platform == "win32" and not exists else 0o700)
        try:
            temporary_file.touch(0o600 if exists else 0o666)
            restrict_to_readers(temporary_file, sources)
            with temporary_file.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not exists or (target.stat().st_nlink == 1 and copy_metadata(target, temporary_file)):
                restrict_to_readers(temporary_file, sources)
                temporary_file.replace(target)
            else:
                restrict_to_readers(target, sources)
                _overwrite_in_place(target, temporary_file)
        finally:
            temporary_file.unlink(missing_ok=True)
            if not any(temporary_file.parent.iterdir()):
                temporary_file.parent.rmdir()
    except OSError as error:
        raise TonespellError(f"{path}: cannot be written: {error.strerror or error}") from error


def select_regular_files(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path != STANDARD_STREAM and path.is_file()]


def _overwrite_in_place(target: Path, temporary_file: Path) -> None:
    """Copy into the inode of `target`, when a rename would lose its hard links or metadata.

    The copy is not atomic, so the complete content stays in a recovery file until it ends.
    """
    old_size, new_size = target.stat().st_size, temporary_file.stat().st_size
    try:  # Allocating first makes a full disk fail before any byte changes.
        with target.open("ab") as output, temporary_file.open("rb") as content:
            content.seek(old_size)
            shutil.copyfileobj(content, output)
    except BaseException:
        os.truncate(target, old_size)
        raise
    recovery_file = temporary_file.rename(temporary_file.with_name("recovery"))
    try:
        with target.open("r+b") as output, recovery_file.open("rb") as content:
            shutil.copyfileobj(content, output)
            output.truncate(new_size)
            os.fsync(output.fileno())
    except OSError as error:
        raise TonespellError(f"{target}: partly written: {error.strerror}: restore it from {recovery_file}") from error
    recovery_file.unlink()
