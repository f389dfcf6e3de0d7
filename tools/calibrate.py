"""Fit a model's calibration on its recipe's dev sets: python -m tools.calibrate RECIPE DATA MODEL

It prints the tables for the recipe, and the dev scores that they give at several thresholds.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import torch

from tonespell import Checker
from tonespell.edits import apply_edits
from tonespell.evaluation.metrics import compute_primary_score, split_syllables
from tonespell.evaluation.samples import build_samples
from tonespell.inference.calibration import OTHER_KINDS, ModelSettings
from tonespell.inference.model_directory import ModelDirectory
from tonespell.io.pairs import read_pairs
from tonespell.loading import load_model
from tonespell.text.alignment import align_tokens
from tonespell.training.recipe import read_recipe

#: The L2 penalties that pull a slope and an intercept towards their prior, which matters for a kind with few edits.
L2_PENALTIES = (10.0, 2.0)
#: Each Vietnamese dev set has its own edit kinds, so coefficients per kind would only reflect that set's error rate.
PER_KIND_LANGUAGES = {"zh"}
#: Real text without diacritics matches the generated kind, so restoration needs no scaling. No dev set covers it.
FIXED_COEFFICIENTS = {("vi", "typing"): {"restoration": [1.0, 0.0]}}
MIN_CONFIDENCE = 0.03
THRESHOLDS = (0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7)


def check_dev_sets(recipe, data_directory, model):
    """Yield each dev set, its pairs, and the edits of each pair."""
    for dev_set in recipe.dev_sets:
        pairs = dict(islice(read_pairs(data_directory / dev_set.file).items(), dev_set.max_lines))
        checker = Checker(recipe.language, model, MIN_CONFIDENCE, dev_set.error_source)
        results = checker.check_batch([pair.source for pair in pairs.values()])
        yield dev_set, pairs, [result.edits for result in results]


def count_differences(language, source, target):
    tokenize = str if language == "zh" else split_syllables
    return len(align_tokens(tokenize(source), tokenize(target)))


def label_edits(language, pairs, edits_by_pair):
    """Yield each edit, and whether it reduces the distance to the target."""
    noisy_pairs = [pair for pair in pairs.values() if pair.source != pair.target]
    # Where they are not annotated, many confident deletions correct a real error, and so do insertions in noisy text.
    has_only_substitutions = all(len(source) == len(target) for source, target in noisy_pairs)
    unannotated_kinds = () if not has_only_substitutions else ("extra", "missing") if noisy_pairs else ("extra",)
    for (source, target), edits in zip(pairs.values(), edits_by_pair, strict=True):
        distance = count_differences(language, source, target)
        for edit in edits:
            if edit.kind not in unannotated_kinds:
                yield edit, count_differences(language, apply_edits(source, [edit]), target) < distance


def fit_platt_scaling(samples, prior=(1.0, 0.0)):
    """Return the slope and intercept of a logistic regression on the log-odds, from (confidence, is_correct) pairs."""
    confidences, labels = torch.tensor(samples, dtype=torch.float64).T.clamp(0.001, 0.999)
    prior, penalties = torch.tensor([prior, L2_PENALTIES], dtype=torch.float64)
    coefficients = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([coefficients], max_iter=100, line_search_fn="strong_wolfe")

    def compute_loss():
        optimizer.zero_grad()
        logits = coefficients[0] * confidences.logit() + coefficients[1]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
        loss = loss + penalties @ (coefficients - prior).square() / 2
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    return [round(value, 2) for value in coefficients.tolist()]


def fit_calibration(language, results):
    samples = defaultdict(lambda: defaultdict(list))
    for dev_set, pairs, edits_by_pair in results:
        for edit, is_correct in label_edits(language, pairs, edits_by_pair):
            samples[dev_set.error_source][edit.kind].append((edit.confidence, is_correct))
    calibration = {}
    for error_source, by_kind in samples.items():
        pooled = fit_platt_scaling(list(chain.from_iterable(by_kind.values())))
        kinds = sorted(by_kind) if language in PER_KIND_LANGUAGES else []
        fitted = {kind: fit_platt_scaling(by_kind[kind], pooled) for kind in kinds}
        fixed = FIXED_COEFFICIENTS.get((language, error_source), {})
        calibration[error_source] = fitted | fixed | {OTHER_KINDS: pooled}
    return calibration


def format_score(settings, dev_set, pairs, edits_by_pair):
    def is_accepted(edit):
        return settings.calibrate_probability(dev_set.error_source, edit.kind, edit.confidence) >= settings.threshold

    rows = zip(pairs.values(), edits_by_pair, strict=True)
    outputs = [apply_edits(pair.source, filter(is_accepted, edits)) for pair, edits in rows]
    return f"{Path(dev_set.file).stem} {compute_primary_score(dev_set.metric, build_samples(pairs, outputs)):.1f}"


def print_calibration(recipe, data_directory, model):
    results = list(check_dev_sets(recipe, data_directory, replace(model, settings=ModelSettings())))
    calibration = fit_calibration(recipe.language, results)
    for error_source, by_kind in calibration.items():
        print(f"[calibration.{error_source}]", *(f"{kind} = {values}" for kind, values in by_kind.items()), sep="\n")
        print()
    for threshold in THRESHOLDS:
        settings = ModelSettings(threshold, calibration)
        print(f"# {threshold}:", ", ".join(format_score(settings, *result) for result in results))


if __name__ == "__main__":
    recipe_path, data_directory, model_directory = map(Path, sys.argv[1:])
    model = load_model(ModelDirectory.from_path(model_directory), None)
    print_calibration(read_recipe(recipe_path), data_directory, model)
