"""Plot accuracy against speed, for speed.py."""

from statistics import mean
from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.accuracy import PYCORRECTOR_SETS
from benchmarks.contender import load_symspellpy, load_tonespell
from benchmarks.peers import write_syllable_frequencies
from tonespell.evaluation.metrics import compute_primary_score
from tonespell.evaluation.samples import build_samples
from tonespell.io.pairs import read_pairs


class Panel(NamedTuple):
    title: str
    test_sets: list[str]
    metric: str
    y_label: str


#: The figure that pycorrector publishes. The speed benchmark does not load its weights.
MACBERT_F1 = 39.9
PANELS = {
    "zh": Panel("Chinese", PYCORRECTOR_SETS, "official", "official F1, mean of pycorrector's three sets"),
    "vi": Panel("Vietnamese", ["vsec_first1000"], "syllable", "syllable F1 on VSEC"),
}


def score_corrector(data_directory, language, title):
    if title == "pycorrector":
        return MACBERT_F1
    panel, scores = PANELS[language], []
    correct_sentences = (
        load_symspellpy(write_syllable_frequencies()) if title == "symspellpy" else load_tonespell(title)
    )
    for name in panel.test_sets:
        pairs = read_pairs(data_directory / language / f"test/{name}.tsv")
        outputs = correct_sentences([pair.source for pair in pairs.values()])
        scores.append(compute_primary_score(panel.metric, build_samples(pairs, outputs)))
    return mean(scores)


def plot_trade_off(data_directory, throughputs, plot_path):
    """`throughputs` maps (language, corrector title) to characters per second."""
    figure = Figure((9, 3.6), layout="constrained")
    axes_by_language = dict(zip(PANELS, figure.subplots(1, 2), strict=True))
    for (language, title), throughput in throughputs.items():
        if title == "plain int8 BERT":  # It is not trained to correct, so it has no accuracy.
            continue
        axes, score = axes_by_language[language], score_corrector(data_directory, language, title)
        axes.scatter(throughput, score, color="tab:blue" if title in ("default", "fast") else "tab:gray", zorder=2)
        offset = (0, -28 if title == "fast" else 7)
        axes.annotate(f"{title}\n{score:.1f}", (throughput, score), offset, textcoords="offset points", ha="center")
    for language, axes in axes_by_language.items():
        axes.set(title=PANELS[language].title, xlabel="characters per second", ylabel=PANELS[language].y_label)
        axes.set(xscale="log", xlim=(100, 2e6), ylim=(0, 110))
        axes.grid(alpha=0.3)
    figure.savefig(plot_path, dpi=110)
