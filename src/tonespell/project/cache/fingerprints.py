"""Digests of everything besides the text and the options that determines a result."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path

import numpy as np

from tonespell.inference.model_directory import BUNDLED_DIRECTORY, BUNDLED_NAMES
from tonespell.inference.stored_model import StoredModel, describe_damage
from tonespell.loading import open_stored_model

#: The libraries that compute a part of a result. Parsers are absent, because a key holds the prose that they extract.
_LIBRARY_METADATA = re.compile(
    r"(?:ahocorasick_rs|numpy|onnxruntime\w*|opencc|rapidfuzz|torch|transformers)-.*\.dist-info", re.IGNORECASE
)
#: A file in these formats ends with a checksum of its content, so its size and its tail identify it.
_CHECKSUMMED_EXTENSIONS, _TAIL_BYTES = (".zst", ".xz"), 4096


def compute_package_digest(directory: Path) -> str:
    """Digest the code, tables and models in `directory`. Neither a version number nor an mtime identifies them."""
    digest = sha256()
    for parent, directory_names, file_names in os.walk(directory, followlinks=True):
        directory_names[:] = sorted(set(directory_names) - {"__pycache__"})
        for path in (os.path.join(parent, name) for name in sorted(file_names) if not name.startswith(".")):
            with suppress(OSError), open(path, "rb", buffering=0) as file:
                size = os.fstat(file.fileno()).st_size
                if path.endswith(_CHECKSUMMED_EXTENSIONS):
                    file.seek(max(0, size - _TAIL_BYTES))
                digest.update(ascii((path.removeprefix(str(directory)), size)).encode() + file.readall())
    return digest.hexdigest()


@cache
def describe_runtime() -> str:
    """Identify tonespell, Python, the libraries, and the processor's instruction sets, which affect rounding."""
    libraries: list[str] = []
    for directory in sys.path:  # importlib.metadata would parse each library's metadata, which is slow.
        with suppress(OSError):
            libraries += sorted(filter(_LIBRARY_METADATA.fullmatch, os.listdir(directory)))
    instruction_sets = np.show_config("dicts").get("SIMD Extensions")
    package_digest = compute_package_digest(BUNDLED_DIRECTORY.parent)
    return ascii((package_digest, sys.platform, sys.version_info[:2], libraries, instruction_sets))


def describe_model(model: str | os.PathLike[str]) -> str:
    """Identify the `model` option. `describe_runtime` covers the content of the bundled models."""
    if model in BUNDLED_NAMES:
        return str(model)
    stored = open_stored_model(model, "auto")
    return ascii((stored.get_identity(), _hash_model_files(stored)))


def _hash_model_files(stored: StoredModel) -> list[str]:
    """A manifest's CRC-32 can be forged, so that one project's model would overwrite the entries of another's."""
    if stored.path.parent == BUNDLED_DIRECTORY:
        return []
    digests = []
    for path in (stored.path / name for name in sorted(stored.checksums)):
        try:
            if path.is_file():  # A missing file is reported when the model loads.
                with path.open("rb") as file:
                    digests.append(file_digest(file, sha256).hexdigest())
        except OSError as error:
            raise describe_damage(path) from error
    bases = (value for value in vars(stored).values() if isinstance(value, StoredModel))
    return digests + [digest for base in bases for digest in _hash_model_files(base)]
