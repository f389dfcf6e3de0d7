"""Each metric maps samples to named percentages. The names are public, and docs/evaluation.md defines them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from rapidfuzz.distance import Levenshtein

from tonespell.evaluation.samples import Sample
from tonespell.extras import find_missing_modules, require_extra
from tonespell.languages.vietnamese.syllable import normalize_nfc, to_old_style
from tonespell.text.alignment import Change, align_tokens

type Scores = dict[str, float]


def _to_percent(count: float, total: float) -> float:
    return 100 * count / total if total else 0.0


def _compute_f1_scores(level: str, true_positives: int, predicted_count: int, expected_count: int) -> Scores:
    return {
        f"{level} precision": _to_percent(true_positives, predicted_count),
        f"{level} recall": _to_percent(true_positives, expected_count),
        f"{level} F1": _to_percent(2 * true_positives, predicted_count + expected_count),
    }


def _find_changed_spans(source: str, target: str) -> list[tuple[int, int]]:
    """Sentences of equal length are compared position by position, as in the SIGHAN bake-off."""
    if len(source) == len(target):
        return [(index, index + 1) for index in range(len(source)) if source[index] != target[index]]
    return [(start, end) for start, end, _ in align_tokens(source, target)]


def _count_true_positives(samples: Sequence[Sample]) -> dict[str, int]:
    """Count the sentences with errors whose output is exactly correct, at each level."""
    positives = [sample for sample in samples if sample.source != sample.target]
    detected_count = sum(
        _find_changed_spans(source, output) == _find_changed_spans(source, target)
        for _, source, target, output in positives
    )
    return {"detection": detected_count, "correction": sum(sample.output == sample.target for sample in positives)}


def _score_strict(samples: Sequence[Sample]) -> Scores:
    """Precision is over every changed sentence. Pairs of unequal length are excluded."""
    samples = [sample for sample in samples if len(sample.source) == len(sample.target)]
    positive_count = sum(sample.source != sample.target for sample in samples)
    changed_count = sum(sample.source != sample.output for sample in samples)
    scores: Scores = {}
    for level, true_positives in _count_true_positives(samples).items():
        scores |= _compute_f1_scores(level, true_positives, changed_count, positive_count)
    return scores


def _score_official(samples: Sequence[Sample]) -> Scores:
    """Only a changed clean sentence is a false positive. A wrong correction is only a false negative."""
    positive_count = sum(sample.source != sample.target for sample in samples)
    false_positives = sum(sample.source == sample.target != sample.output for sample in samples)
    true_negatives = len(samples) - positive_count - false_positives
    scores: Scores = {}
    for level, true_positives in _count_true_positives(samples).items():
        scores |= _compute_f1_scores(level, true_positives, true_positives + false_positives, positive_count)
        scores[f"{level} accuracy"] = _to_percent(true_positives + true_negatives, len(samples))
    return scores


def split_syllables(text: str) -> list[str]:
    """Return the words of `text`, ignoring case, punctuation and tone mark style."""
    return [to_old_style(word) for word in re.findall(r"\w+", normalize_nfc(text).lower())]


def _score_edits(
    tokenize: Callable[[str], Sequence[str]], samples: Sequence[Sample], is_included: Callable[[Change], bool] = bool
) -> Scores:
    detected_count = corrected_count = predicted_count = expected_count = 0
    for sample in samples:
        source = tokenize(sample.source)
        predicted = list(filter(is_included, align_tokens(source, tokenize(sample.output))))
        expected = list(filter(is_included, align_tokens(source, tokenize(sample.target))))
        predicted_count, expected_count = predicted_count + len(predicted), expected_count + len(expected)
        detected_count += (Counter(edit[:2] for edit in predicted) & Counter(edit[:2] for edit in expected)).total()
        corrected_count += (Counter(predicted) & Counter(expected)).total()
    detection_scores = _compute_f1_scores("detection", detected_count, predicted_count, expected_count)
    return detection_scores | _compute_f1_scores("correction", corrected_count, predicted_count, expected_count)


def score_edits_by_kind(samples: Sequence[Sample]) -> Scores:
    """Return the character-level correction F1 of substitutions, insertions and deletions."""
    filters: dict[str, Callable[[Change], bool]] = {
        "replaced": lambda change: change.start < change.end and bool(change.target),
        "missing": lambda change: change.start == change.end,
        "extra": lambda change: not change.target,
    }
    return {f"{kind} F1": _score_edits(str, samples, filters[kind])["correction F1"] for kind in filters}


def _score_bleu(samples: Sequence[Sample]) -> Scores:
    require_extra("eval", "the bleu metric")
    from sacrebleu.metrics import BLEU

    outputs, targets = [sample.output for sample in samples], [sample.target for sample in samples]
    return {"score": BLEU(tokenize="none", force=True).corpus_score(outputs, [targets]).score}


def _score_false_positive_rate(samples: Sequence[Sample]) -> Scores:
    negatives = [sample for sample in samples if sample.source == sample.target]
    return {"rate": _to_percent(sum(sample.output != sample.source for sample in negatives), len(negatives))}


def _score_character_error_rate(samples: Sequence[Sample]) -> Scores:
    before = sum(Levenshtein.distance(sample.source, sample.target) for sample in samples)
    after = sum(Levenshtein.distance(sample.output, sample.target) for sample in samples)
    length = sum(len(sample.target) for sample in samples)
    relative_reduction = _to_percent(before - after, before)
    return {"before": _to_percent(before, length), "after": _to_percent(after, length), "fall": relative_reduction}


def _score_syllable_accuracy(samples: Sequence[Sample]) -> Scores:
    pairs = [(split_syllables(sample.output), split_syllables(sample.target)) for sample in samples]
    length = sum(len(target) for _, target in pairs)
    return {"score": _to_percent(length - sum(Levenshtein.distance(*pair) for pair in pairs), length)}


METRICS: dict[str, Callable[[Sequence[Sample]], Scores]] = {
    "strict": _score_strict,
    "official": _score_official,
    "edit": partial(_score_edits, str),
    "syllable": partial(_score_edits, split_syllables),
    "bleu": _score_bleu,
    "false-alarms": _score_false_positive_rate,
    "character-errors": _score_character_error_rate,
    "syllable-accuracy": _score_syllable_accuracy,
}


def select_metrics(samples: Sequence[Sample]) -> list[str]:
    """Return the default metrics: syllable-level for space-delimited text, and character-level otherwise."""
    text = "".join(sample.target for sample in samples)
    if text.count(" ") > len(text) / 12:
        return ["syllable", *([] if find_missing_modules("eval") else ["bleu"]), "syllable-accuracy", "false-alarms"]
    return ["strict", "official", "edit", "character-errors", "false-alarms"]


def compute_primary_score(metric: str, samples: Sequence[Sample]) -> float:
    scores = METRICS[metric](samples)
    return next(scores[name] for name in ("correction F1", "fall", "rate", "score") if name in scores)
