"""Read test sets and system outputs, as sentence pairs or in the formats of the SIGHAN bake-off."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tonespell.checker import Checker
from tonespell.errors import TonespellError
from tonespell.io.files import read_lines
from tonespell.io.pairs import Pair, read_numbered_lines, read_pairs

_SIGHAN_CORRECTIONS = re.compile(r"([\w-]+)\s*,\s*(?:0|((?:\d{1,4}\s*,\s*[^\s,]\s*(?:,\s*|$))+))")
_SIGHAN_SENTENCE = re.compile(r"\(pid=([\w-]+)\)\s+(.*)")
_PLACEHOLDER = "□"


class Sample(NamedTuple):
    """The fields are the JSON keys of `eval --misses`. `name` is a line number or a SIGHAN passage ID."""

    name: str
    source: str
    target: str
    output: str


def _is_sighan(path: Path) -> bool:
    _, first_line = next(read_numbered_lines(path), (0, ""))
    return bool(_SIGHAN_CORRECTIONS.fullmatch(first_line.strip()))


def _match_lines(path: Path, pattern: re.Pattern[str], example: str) -> Iterator[re.Match[str]]:
    for number, line in read_numbered_lines(path):
        if not (match := pattern.fullmatch(line.strip())):
            raise TonespellError(f"{path}:{number}: expected a SIGHAN line such as {example}")
        yield match


def _read_corrections(path: Path) -> dict[str, dict[int, str]]:
    """Return the target characters of each passage, keyed by one-based position."""
    return {
        match[1]: {int(position): target for position, target in re.findall(r"(\d+)\s*,\s*(\S)", match[2] or "")}
        for match in _match_lines(path, _SIGHAN_CORRECTIONS, "'A2-0023-1, 10, 友' or 'A2-0023-2, 0'")
    }


def _apply_corrections(corrections: dict[int, str], sentence: str, location: str) -> str:
    if not all(1 <= position <= len(sentence) for position in corrections):
        raise TonespellError(f"{location}: a position is outside the sentence")
    return "".join(corrections.get(position, source) for position, source in enumerate(sentence, 1))


def _require_passages(expected: Iterable[str], actual: Container[str], path: Path | None) -> None:
    if missing := [name for name in expected if name not in actual]:
        raise TonespellError(f"{path}: has no line for {missing[0]}")


def read_test_set(path: Path, sentences: Path | None, predictions: Path | None) -> dict[str, Pair]:
    """Read pairs, or a SIGHAN truth file. `sentences` is optional for the latter if `predictions` is SIGHAN too."""
    if not _is_sighan(path):
        return read_pairs(path)
    truth = _read_corrections(path)
    if sentences:
        sources = {match[1]: match[2] for match in _match_lines(sentences, _SIGHAN_SENTENCE, "'(pid=A2-0011-1) 你好'")}
    elif predictions and _is_sighan(predictions):
        predicted = _read_corrections(predictions)
        sources = {name: _PLACEHOLDER * max([1, *truth[name], *predicted.get(name, ())]) for name in truth}
    else:
        raise TonespellError(f"{path}: a SIGHAN truth file contains no sentences: name their file with --sentences")
    _require_passages(truth, sources, sentences)
    targets = {name: _apply_corrections(truth[name], sources[name], f"{path}: {name}") for name in truth}
    return {name: Pair(sources[name], target) for name, target in targets.items()}


def read_outputs(path: Path, pairs: dict[str, Pair]) -> list[str]:
    """Read another system's output: a SIGHAN result file, or one corrected sentence per pair."""
    if _is_sighan(path):
        predicted = _read_corrections(path)
        _require_passages(pairs, predicted, path)
        return [_apply_corrections(predicted[name], pair.source, f"{path}: {name}") for name, pair in pairs.items()]
    outputs = list(read_lines(path))
    if len(outputs) != len(pairs):
        outputs = [line for line in outputs if line.strip()]
    if len(outputs) != len(pairs):
        raise TonespellError(f"{path}: has {len(outputs)} lines for {len(pairs)} pairs: expected one line per pair")
    return outputs


def build_samples(pairs: dict[str, Pair], outputs: Sequence[str]) -> list[Sample]:
    return [Sample(name, *pair, output) for (name, pair), output in zip(pairs.items(), outputs, strict=True)]


def correct_pairs(checker: Checker, pairs: dict[str, Pair]) -> list[Sample]:
    results = checker.check_many(pair.source for pair in pairs.values())
    return build_samples(pairs, [result.corrected for result in results])
