"""Print the adaptation table: python -m benchmarks.adaptation DATA RUNS [DOMAIN...] [--minutes N]

`tonespell adapt` writes each model under RUNS. It is scored through the public API with the default options.
"""

import argparse
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.accuracy import ECSPELL_SETS
from tonespell import Checker
from tonespell.evaluation.metrics import compute_primary_score
from tonespell.evaluation.samples import correct_pairs
from tonespell.io.pairs import read_pairs


class Domain(NamedTuple):
    language: str
    training_sets: list[str]
    test_sets: list[str]
    #: Whether `adapt` gets only the target side of the training pairs, as plain text.
    targets_only: bool = False


DOMAINS = {
    "mcsc": Domain("zh", ["mcsc"], ["mcsc_pycorrector1000"], targets_only=True),
    "ecspell": Domain("zh", ECSPELL_SETS, ECSPELL_SETS),
    "vilexnorm": Domain("vi", ["vilexnorm"], ["vilexnorm"]),
}
METRICS = {"zh": "strict", "vi": "syllable"}
GENERAL_TEST_SETS = {"zh": "cscd_ns", "vi": "vsec_first1000"}


def adapt_model(data_directory, runs_directory, domain_name, minutes):
    """Return the adapted model's directory, and the seconds that `adapt` took."""
    domain = DOMAINS[domain_name]
    paths = [data_directory / domain.language / f"adapt/{name}.tsv" for name in domain.training_sets]
    if domain.targets_only:
        text_path = runs_directory / f"{domain_name}.txt"
        targets = (pair.target for path in paths for pair in read_pairs(path).values())
        text_path.write_text("\n".join(targets), encoding="utf-8")
        paths = [text_path]
    model_directory = runs_directory / f"{domain_name}-{minutes or 0:g}"
    command = [sys.executable, "-m", "tonespell", "adapt", *paths, "--output", model_directory]
    start_time = time.monotonic()
    subprocess.run(command + (["--minutes", str(minutes)] if minutes else []), stdout=sys.stderr, check=True)
    return model_directory, time.monotonic() - start_time


@cache
def score_model(data_directory, language, model, test_set):
    pairs = read_pairs(data_directory / language / f"test/{test_set}.tsv")
    return compute_primary_score(METRICS[language], correct_pairs(Checker(model=model), pairs))


def compare_with_default(data_directory, language, model_directory, test_sets):
    before, after = (
        mean(score_model(data_directory, language, model, test_set) for test_set in test_sets)
        for model in ("default", model_directory)
    )
    return f"{before:.1f} → {after:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("domains", nargs="*", default=list(DOMAINS))
    parser.add_argument("--minutes", type=float)
    data_directory, runs_directory, domain_names, minutes = vars(parser.parse_args()).values()
    runs_directory.mkdir(parents=True, exist_ok=True)
    print("| domain | seconds | MB | F1 in the domain | F1 on general text |\n|---|---:|---:|---|---|")
    for name in domain_names:
        domain = DOMAINS[name]
        model_directory, seconds = adapt_model(data_directory, runs_directory, name, minutes)
        size_mb = sum(path.stat().st_size for path in model_directory.rglob("*") if path.is_file()) / 1e6
        in_domain, general = (
            compare_with_default(data_directory, domain.language, model_directory, test_sets)
            for test_sets in (domain.test_sets, [GENERAL_TEST_SETS[domain.language]])
        )
        print(f"| {name} | {seconds:.0f} | {size_mb:.1f} | {in_domain} | {general} |", flush=True)


if __name__ == "__main__":
    main()
