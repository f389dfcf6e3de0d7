"""Input and output for the table builders."""

import json
import lzma
from collections.abc import Iterator
from pathlib import Path

from tonespell.languages.tables import get_table_path


def read_corpus_files(language_directory: Path, name: str = "text") -> Iterator[str]:
    for path in sorted(language_directory.glob(f"{name}/*.txt.xz")):
        yield lzma.decompress(path.read_bytes()).decode()


def read_resource_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def write_table(package: str, name: str, content: object) -> None:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    get_table_path(package, name).write_bytes(lzma.compress(text.encode()))
