"""Golden edits and confidences of every stored model, on model-written sentences with generated errors.

Loading drops an unknown feature silently, so only these outputs show that a stored name has changed. After retraining a
bundled model or changing the decoder, record them again: `python -m tests.test_golden [NAME...]`.
"""

import sys
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from tests.conftest import FORMAT_1
from tonespell import Checker

TESTS = Path(__file__).parent
#: Each golden file's language, model and number of input lines; None for all.
MODELS = {
    "zh-default": ("zh", "default", None),
    "zh-fast": ("zh", "fast", None),
    "vi-default": ("vi", "default", None),
    "vi-fast": ("vi", "fast", None),
    "spellbert": ("zh", TESTS.parent / "models/spellbert", None),
    "bert-fused": ("vi", TESTS.parent / "models/bert-fused", 60),
    "transformer": ("vi", TESTS.parent / "models/transformer", 60),
    "format-1": ("zh", FORMAT_1 / "model", 60),
    "format-1-local": ("zh", FORMAT_1 / "model-local", 60),
    "format-1-shortcuts": ("zh", FORMAT_1 / "model-shortcuts", 60),
    "format-1-adapted": ("vi", FORMAT_1 / "adapted", None),
    "format-1-adapted-tuned": ("zh", FORMAT_1 / "adapted-tuned", 60),
}
BERT = "google-bert/bert-base-multilingual-cased"
THRESHOLD = 0.05
# Another processor rounds floating-point steps differently, which can move a quantized activation.
TOLERANCE, MIN_AGREEMENT = 0.03, 0.95


def compute_rows(name):
    """Return a row for each edit: line number, start, original, replacement, kind and confidence."""
    language, model, line_count = MODELS[name]
    lines = (TESTS / f"golden/inputs-{language}.tsv").read_text(encoding="utf-8").splitlines()[:line_count]
    inputs = [(number, *line.split("\t")) for number, line in enumerate(lines, 1)]
    checkers = {source: Checker(language, model, THRESHOLD, source) for _, source, _ in inputs}
    rows = []
    for source, checker in checkers.items():
        texts = {number: text for number, error_source, text in inputs if error_source == source}
        for number, result in zip(texts, checker.check_many(texts.values()), strict=True):
            rows += [(number, e.start, e.original, e.replacement, e.kind, e.confidence) for e in result.edits]
    return ["\t".join(map(str, row)) for row in sorted(rows)]


def parse_confidences(rows):
    return {edit: float(confidence) for edit, _, confidence in (row.rpartition("\t") for row in rows)}


@pytest.mark.parametrize("name", MODELS)
def test_model_gives_its_golden_edits(name):
    if name == "bert-fused" and not isinstance(try_to_load_from_cache(BERT, "model.safetensors"), str):
        pytest.skip(f"needs {BERT}, which the first `tonespell check --model models/bert-fused` downloads")
    expected = parse_confidences((TESTS / f"golden/{name}.tsv").read_text(encoding="utf-8").splitlines())
    actual = parse_confidences(compute_rows(name))
    edits = expected.keys() | actual.keys()
    differences = {edit: abs(expected.get(edit, THRESHOLD) - actual.get(edit, THRESHOLD)) for edit in edits}
    mismatches = sorted(edit for edit in edits if differences[edit] > TOLERANCE)
    assert len(expected) >= 20
    assert len(mismatches) <= (1 - MIN_AGREEMENT) * len(edits), mismatches


if __name__ == "__main__":
    for name in sys.argv[1:] or MODELS:
        (TESTS / f"golden/{name}.tsv").write_bytes("".join(f"{row}\n" for row in compute_rows(name)).encode())
