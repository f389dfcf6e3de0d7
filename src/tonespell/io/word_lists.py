"""Read and edit the user's word lists: one entry per line, with # starting a comment line."""

import re
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

from tonespell.errors import TonespellError
from tonespell.io.files import read_text, write_atomically
from tonespell.text.segmentation import LINE_PATTERN

INVALID_TERM_MESSAGE = "a term is text on one line, and does not start with #"
_write_lock = Lock()


def _read_entries(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(LINE_PATTERN.finditer(read_text(path)), 1):
        if (entry := line[1].strip()) and not entry.startswith("#"):
            yield number, entry


def _parse_term(entry: str) -> str:
    """Anything after a tab, such as a frequency, is ignored."""
    return entry.strip().partition("\t")[0].rstrip()


def read_allowed_terms(path: Path) -> list[str]:
    return [_parse_term(entry) for _, entry in _read_entries(path)]


def read_replacements(path: Path) -> dict[str, str]:
    """Read `wrong right` lines, split at a tab or spaces. pycorrector's third column, a frequency, is ignored."""
    replacements = {}
    for number, entry in _read_entries(path):
        fields = [field.strip() for field in entry.split("\t" if "\t" in entry else None) if field.strip()]
        if len(fields) != 2 and not (len(fields) == 3 and fields[2].isdecimal()):
            raise TonespellError(f"{path}:{number}: expected wrong and right, tab-separated if either has a space")
        replacements[fields[0]] = fields[1]
    return replacements


def is_valid_term(term: str) -> bool:
    return re.fullmatch(r"(?!#)[^\0-\x1f\x7f\ud800-\udfff]+", term.strip()) is not None


def add_allowed_term(path: Path, term: str) -> None:
    if not is_valid_term(term := term.strip()):
        raise TonespellError(INVALID_TERM_MESSAGE)
    with _write_lock:
        text = read_text(path) if path.exists() else ""
        if text and term in read_allowed_terms(path):
            return
        terminator = "\r\n" if "\r\n" in text else "\n"
        with write_atomically(path) as file:
            file.write((text + terminator * (text[-1:] not in "\r\n") + term + terminator).encode())


def remove_allowed_term(path: Path, term: str) -> None:
    """Remove every line that lists `term`. The other lines, with their terminators, are unchanged."""
    with _write_lock:
        if path.exists() and (term := term.strip()) in read_allowed_terms(path):
            lines = [line[0] for line in LINE_PATTERN.finditer(read_text(path)) if _parse_term(line[1]) != term]
            with write_atomically(path) as file:
                file.write("".join(lines).encode())
