"""Read files of source and target sentences."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tonespell.errors import TonespellError
from tonespell.io.files import read_lines


class Pair(NamedTuple):
    source: str
    target: str


def read_numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip())


def read_pairs(path: Path) -> dict[str, Pair]:
    """Read lines of source<TAB>target, keyed by line number. A header and a third column of labels are ignored."""
    pairs: dict[str, Pair] = {}
    for number, line in read_numbered_lines(path):
        fields = line.split("\t")
        if len(fields) not in (2, 3) or not fields[1]:
            raise TonespellError(f"{path}:{number}: expected a source and a target with one tab between them")
        if pairs or [field.strip().lower() for field in fields[:2]] != list(Pair._fields):
            pairs[str(number)] = Pair(*fields[:2])
    return pairs
