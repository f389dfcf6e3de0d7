"""Print the accuracy table: python -m benchmarks.accuracy DATA [--model NAME]... [--language zh|vi]"""

import argparse
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from tonespell import Checker
from tonespell.evaluation.metrics import compute_primary_score, score_edits_by_kind
from tonespell.evaluation.samples import correct_pairs
from tonespell.io.pairs import read_pairs

LEMON_SETS = ["lemon_car", "lemon_gam", "lemon_mec", "lemon_new"]
ECSPELL_SETS = ["ecspell_law", "ecspell_med", "ecspell_odw"]
PYCORRECTOR_SETS = ["sighan15_pycorrector707", "ecspell_law", "mcsc_pycorrector1000"]
DIACRITICS_SETS = ["diacritics_business55", "diacritics_conv300", "diacritics_formal72", "diacritics_udvtb800"]
METRIC_TITLES = {
    "strict": "strict F1",
    "official": "official F1",
    "edit": "edit F1",
    "syllable": "syllable F1",
    "bleu": "BLEU",
    "syllable-accuracy": "syllable accuracy",
    "character-errors": "character error reduction, %",
    "false-alarms": "false-positive rate, %",
    "sentences-fixed": "sentences fixed, %",
}


class Benchmark(NamedTuple):
    title: str
    language: str
    set_names: list[str]
    metric: str
    error_source: str = "typing"
    split: str = "test"
    by_edit_kind: bool = False


BENCHMARKS = [
    Benchmark("SIGHAN15", "zh", ["sighan15"], "strict"),
    Benchmark("SIGHAN15, Traditional", "zh", ["sighan15_trad"], "strict"),
    Benchmark("CSCD-NS", "zh", ["cscd_ns"], "strict"),
    Benchmark("LEMON (car, gam, mec, new)", "zh", LEMON_SETS, "strict"),
    Benchmark("ECSpell (law, med, odw)", "zh", ECSPELL_SETS, "strict"),
    Benchmark("pycorrector's sets (SIGHAN15, law, MCSC)", "zh", PYCORRECTOR_SETS, "official"),
    Benchmark("FASPell OCR", "zh", ["faspell_ocr"], "edit", "ocr"),
    Benchmark("AISHELL", "zh", ["aishell_asr"], "character-errors", "speech"),
    Benchmark("CCTC (replaced, missing, extra)", "zh", ["cctc_wide"], "edit", by_edit_kind=True),
    Benchmark("People's Daily, clean", "zh", ["clean_rmrb"], "false-alarms"),
    Benchmark("technical docs, typos", "zh", ["docs_typos"], "sentences-fixed", split="dev"),
    Benchmark("technical docs, clean", "zh", ["clean_docs"], "false-alarms", split="dev"),
    Benchmark("technical docs, clean Traditional", "zh", ["clean_docs_trad"], "false-alarms", split="dev"),
    Benchmark("paper6000", "vi", ["paper6000"], "bleu"),
    Benchmark("VSEC", "vi", ["vsec_first1000"], "syllable"),
    Benchmark("Viwiki", "vi", ["viwiki"], "syllable"),
    Benchmark("no diacritics (business, conv, formal, udvtb)", "vi", DIACRITICS_SETS, "syllable-accuracy"),
    Benchmark("HCMUS OCR", "vi", ["ocr_hcmus"], "syllable", "ocr"),
    Benchmark("VSEC, clean", "vi", ["clean_vsec"], "false-alarms"),
    Benchmark("technical docs, typos", "vi", ["docs_typos"], "sentences-fixed", split="dev"),
    Benchmark("technical docs, clean", "vi", ["clean_docs"], "false-alarms", split="dev"),
]


@cache
def get_checker(model, error_source, thread_count):
    return Checker(model=model, source=error_source, threads=thread_count)


def compute_score(metric, samples):
    if metric == "sentences-fixed":
        return 100 * mean(sample.output == sample.target for sample in samples)
    return compute_primary_score(metric, samples)


def score_benchmark(benchmark, checker, data_directory):
    """Return a table cell: the mean over the sets and, in parentheses, the score of each set or edit kind."""
    directory = data_directory / benchmark.language / benchmark.split
    sample_sets = [correct_pairs(checker, read_pairs(directory / f"{name}.tsv")) for name in benchmark.set_names]
    scores = [compute_score(benchmark.metric, samples) for samples in sample_sets]
    breakdown = score_edits_by_kind(sample_sets[0]).values() if benchmark.by_edit_kind else scores
    suffix = f" ({', '.join(f'{score:.1f}' for score in breakdown)})" if len(breakdown) > 1 else ""
    return f"{mean(scores):.{2 if benchmark.metric == 'bleu' else 1}f}{suffix}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", help="repeat it for one column per model (default: default)")
    parser.add_argument("--language", choices=["zh", "vi"], help="only this language's rows")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    models = arguments.model or ["default"]
    print("| language | set | metric |", *(f"`{model}` |" for model in models))
    print("|---|---|---|" + "---:|" * len(models))
    for benchmark in BENCHMARKS:
        if arguments.language in (None, benchmark.language):
            checkers = (get_checker(model, benchmark.error_source, arguments.threads) for model in models)
            cells = (score_benchmark(benchmark, checker, arguments.data) for checker in checkers)
            title = f"dev: {benchmark.title}" if benchmark.split == "dev" else benchmark.title
            row = (benchmark.language, title, METRIC_TITLES[benchmark.metric], *cells)
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
