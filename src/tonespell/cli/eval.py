"""tonespell eval"""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tonespell.checker import Checker
from tonespell.cli.options import MODEL_OPTIONS, SharedOptions, add_shared_options
from tonespell.cli.terminal import sanitize_text
from tonespell.errors import TonespellError
from tonespell.evaluation.metrics import METRICS, select_metrics
from tonespell.evaluation.samples import Sample, build_samples, correct_pairs, read_outputs, read_test_set
from tonespell.options import CheckerOptions


@add_shared_options(*MODEL_OPTIONS, **vars(CheckerOptions()))  # No config is read, so --help shows the defaults.
def run_command(
    options: SharedOptions,
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="Lines of source<TAB>target, or a SIGHAN truth file.")],
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Score this output: one sentence per line, or a SIGHAN result file.")
    ] = None,
    sentences: Annotated[Path | None, Option(metavar="FILE", help="The SIGHAN input file for a truth file.")] = None,
    metrics: Annotated[
        list[str] | None, Option("--measure", metavar="NAME", help=f"One of {', '.join(METRICS)}; may be repeated.")
    ] = None,
    list_misses: Annotated[bool, Option("--misses", help="List each output that differs from its target.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model, or another system's output, on a test set."""
    if unknown := [name for name in metrics or () if name not in METRICS]:
        raise TonespellError(f"unknown measure {unknown[0]!r}: use {', '.join(METRICS)}")
    if not (test_set := read_test_set(pairs, sentences, predictions)):
        raise TonespellError(f"{pairs}: has no pairs to score")
    signature = {"tonespell": version("tonespell"), "set": str(pairs), "sentences": len(test_set)}
    if predictions:
        samples = build_samples(test_set, read_outputs(predictions, test_set))
        signature["predictions"] = str(predictions)
    else:
        samples = correct_pairs(Checker(**options.settings), test_set)
        signature |= {key: options.settings.get(key, "default") for key in ("model", "language", "threshold", "source")}
    scores_by_metric = {name: METRICS[name](samples) for name in metrics or select_metrics(samples)}
    misses = [sample for sample in samples if sample.output != sample.target] if list_misses else []
    if as_json:
        miss_fields = {"misses": [sample._asdict() for sample in misses]} if list_misses else {}
        print(json.dumps({**signature, "measures": scores_by_metric, **miss_fields}, ensure_ascii=False))
        return
    for sample in misses:
        _print_miss(sample)
    print(" | ".join(f"{key}: {value}" for key, value in signature.items()))
    for metric, scores in scores_by_metric.items():
        _print_scores(metric, scores)


def _print_scores(metric: str, scores: dict[str, float]) -> None:
    """Print one row for each level. A label is an optional level and a statistic, such as "detection F1"."""
    cells_by_level: dict[str, list[str]] = {}
    for label, score in scores.items():
        level, _, statistic = label.rpartition(" ")
        cells_by_level.setdefault(level, []).append(f"{statistic} {score:6.2f}")
    for level, cells in cells_by_level.items():
        print(f"{metric + ' ' + level:22}{'  '.join(cells)}")


def _print_miss(sample: Sample) -> None:
    kind = "false alarm" if sample.source == sample.target else "missed" if sample.output == sample.source else "wrong"
    print(f"{sample.name}: {kind}")
    for field in ("source", "target", "output"):
        print(f"  {field}  {sanitize_text(getattr(sample, field))}")
