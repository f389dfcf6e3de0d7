import re

import pytest

from tonespell.evaluation.metrics import METRICS, compute_primary_score, score_edits_by_kind
from tonespell.evaluation.samples import Sample, build_samples, read_outputs, read_test_set


def create_samples(*rows):
    return [Sample(str(index), *row) for index, row in enumerate(rows)]


MIXED_SAMPLES = create_samples(
    ("公圆", "公园", "公园"),  # True positive.
    ("公圆", "公园", "公元"),  # Detected, but wrongly corrected.
    ("公圆", "公园", "公圆"),  # False negative.
    ("公园", "公园", "工园"),  # False positive.
    ("公园", "公园", "公园"),
)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("strict", {"correction precision": 100 / 3, "correction recall": 100 / 3, "detection F1": 200 / 3}),
        (
            "official",
            {"correction precision": 50, "correction F1": 40, "detection F1": 200 / 3, "correction accuracy": 40},
        ),
        ("edit", {"correction F1": 100 / 3, "detection precision": 200 / 3}),
        ("false-alarms", {"rate": 50}),
        ("character-errors", {"before": 30, "after": 30, "fall": 0}),
    ],
)
def test_metric_has_the_expected_scores(metric, expected):
    scores = METRICS[metric](MIXED_SAMPLES)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_strict_excludes_targets_of_unequal_length_but_not_such_outputs():
    true_positive = ("公圆", "公园", "公园")
    assert compute_primary_score("strict", create_samples(true_positive, ("工师", "工程师", "工师"))) == 100
    samples = create_samples(true_positive, ("工师", "工师", "工程师"))
    assert compute_primary_score("strict", samples) == pytest.approx(200 / 3)


def test_syllable_f1_ignores_case_punctuation_and_tone_style():
    samples = create_samples(
        ("Hoà binh, nhé", "hòa bình nhé!", "Hoà bình, nhé"), ("họcsinh ngoan", "học sinh ngoan", "họcsinh ngoãn")
    )
    assert compute_primary_score("syllable", samples) == 50


def test_bleu_splits_at_spaces_only():
    samples = create_samples(("", "a b c d e.", "a b c d e"))
    assert compute_primary_score("bleu", samples) == pytest.approx(100 * (1 / 5) ** 0.25)


def test_the_uncorrected_paper_test_set_has_its_known_bleu(data):
    pairs = read_test_set(data / "vi/test/paper6000.tsv", None, None)
    samples = build_samples(pairs, [pair.source for pair in pairs.values()])
    assert compute_primary_score("bleu", samples) == pytest.approx(69.12, abs=0.005)


@pytest.mark.parametrize("bake_off", ["SIGHAN15", "CLP14"])
def test_the_official_toy_evaluations_are_reproduced(data, bake_off):
    truth, result, report = (
        data / f"zh/sighan-official/{bake_off}_Toy_{suffix}.txt" for suffix in ("Truth", "Result", "Evaluation")
    )
    pairs = read_test_set(truth, None, result)
    samples = build_samples(pairs, read_outputs(result, pairs))
    scores = METRICS["official"](samples)
    actual = [compute_primary_score("false-alarms", samples)]
    for level in ("detection", "correction"):
        actual += [scores[f"{level} {name}"] for name in ("accuracy", "precision", "recall", "F1")]
    expected = re.findall(r"(?:Rate|Accuracy|Precision|Recall|F1-Score) = ([\d.]+)", report.read_text(encoding="utf-8"))
    assert actual == pytest.approx([100 * float(score) for score in expected], abs=0.02)


def test_edits_are_scored_by_kind():
    samples = create_samples(
        ("公圆", "公园", "公园"), ("工师", "工程师", "工师"), ("书书馆", "书馆", "书馆"), ("你好", "你好", "好")
    )
    assert score_edits_by_kind(samples) == pytest.approx({"replaced F1": 100, "missing F1": 0, "extra F1": 200 / 3})
