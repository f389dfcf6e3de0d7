"""The common format of stored models: a directory of data, and a manifest with a format version and checksums."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tonespell.errors import TonespellError


@dataclass(frozen=True)
class StoredModel:
    path: Path
    language: str
    checksums: dict[str, str]

    def read_file(self, name: str) -> bytes:
        """Read one of the model's files, and verify its checksum."""
        path = self.path / name
        if not path.is_file() or _compute_checksum(data := path.read_bytes()) != self.checksums.get(name):
            raise describe_damage(path)
        return data

    def get_identity(self) -> object:
        """Return everything that determines the model's results, which excludes its path."""
        values = (value for name, value in vars(self).items() if name != "path")
        return [value.get_identity() if isinstance(value, StoredModel) else value for value in values]


@contextmanager
def open_manifest(path: Path, version: int) -> Iterator[dict[str, Any]]:
    """Within the context, a missing key or a value of the wrong type is reported as damage."""
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != version:
            raise TonespellError(
                f"{path.parent}: the model has format {manifest['format']} and this version reads {version}: "
                "upgrade tonespell"
            )
        yield manifest
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise describe_damage(path) from error


def write_directory(path: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
    """Write `files` beside the manifest `path`. The manifest is last, so that a partial write is detected."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path.with_name(name).write_bytes(content)
    checksums = {name: _compute_checksum(content) for name, content in files.items()}
    path.write_bytes(json.dumps(manifest | {"crc32": checksums}, indent=2).encode() + b"\n")


def describe_damage(path: Path) -> TonespellError:
    return TonespellError(f"{path}: the model is damaged or incomplete: copy or install it again")


def encode_json(content: object) -> bytes:
    # A lone surrogate has no UTF-8 encoding, and its backslash form is a valid JSON escape.
    return json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")


def _compute_checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
