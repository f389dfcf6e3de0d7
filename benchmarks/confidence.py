"""Plot the default models' calibration and precision-recall curves: python -m benchmarks.confidence DATA PLOT"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tonespell.inference.model_directory import ModelDirectory
from tonespell.loading import load_model
from tonespell.training.recipe import read_recipe
from tools.calibrate import check_dev_sets, count_differences, label_edits

RECIPE_DIRECTORY = Path(__file__).parent.parent / "recipes"
LANGUAGE_NAMES = {"zh": "Chinese", "vi": "Vietnamese"}
BIN_EDGES = np.array([0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 1.001])
#: Precision over fewer edits than this is too noisy to plot.
MIN_EDIT_COUNT = 20


def plot_precision_recall(axes, label, labeled_confidences, expected_edit_count, threshold):
    """`labeled_confidences` holds a (confidence, is_correct) pair for each predicted edit."""
    confidences, is_correct = np.array(sorted(labeled_confidences, reverse=True)).T
    true_positives = is_correct.cumsum()
    recall, precision = true_positives / expected_edit_count, true_positives / np.arange(1, len(is_correct) + 1)
    (curve,) = axes.plot(recall[MIN_EDIT_COUNT:], precision[MIN_EDIT_COUNT:], label=label)
    threshold_index = (confidences >= threshold).sum() - 1
    axes.plot(recall[threshold_index], precision[threshold_index], "o", color=curve.get_color())


def plot_calibration(axes, language, labeled_confidences):
    confidences, is_correct = np.array(labeled_confidences).T
    counts, confidence_sums, correct_counts = (
        np.histogram(confidences, BIN_EDGES, weights=weights)[0] for weights in (None, confidences, is_correct)
    )
    precision = correct_counts / counts
    axes.plot([0, 1], [0, 1], color="lightgray")
    axes.plot(confidence_sums / counts, precision, "o-")
    axes.set(title=f"{LANGUAGE_NAMES[language]}: {len(confidences):,} edits", xlabel="confidence", ylabel="precision")
    print(f"{language}: of {counts[-2]} edits from {BIN_EDGES[-3]} to {BIN_EDGES[-2]}, {precision[-2]:.1%} are correct")


def plot_language(language, data_directory, calibration_axes, curve_axes):
    model = load_model(ModelDirectory.from_name("default", language), None)
    recipe = read_recipe(RECIPE_DIRECTORY / f"{language}-default.toml")
    all_labeled_confidences = []
    for dev_set, pairs, edits in check_dev_sets(recipe, data_directory, model):
        labeled = [(edit.confidence, is_correct) for edit, is_correct in label_edits(language, pairs, edits)]
        all_labeled_confidences += labeled
        if expected_edit_count := sum(count_differences(language, *pair) for pair in pairs.values()):
            label = Path(dev_set.file).stem
            plot_precision_recall(curve_axes, label, labeled, expected_edit_count, model.settings.threshold)
    plot_calibration(calibration_axes, language, all_labeled_confidences)
    curve_axes.set(title="a dot marks the default threshold", xlabel="recall", ylabel="precision")
    curve_axes.legend(fontsize="small", loc="lower left")


def main(data_directory, plot_path):
    figure = Figure((9, 7), layout="constrained")
    for row, language in zip(figure.subplots(2, 2), LANGUAGE_NAMES, strict=True):
        plot_language(language, data_directory, *row)
        for axes in row:
            axes.set(xlim=(0, 1), ylim=(0, 1.02))
            axes.grid(alpha=0.3)
    figure.savefig(plot_path, dpi=100)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
