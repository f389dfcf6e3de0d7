"""Time tonespell and its peers: python -m benchmarks.speed DATA [--ratios | --plot FILE] [--rounds N]

In each round every contender runs once, in a new process, on the same sentences and cores. Interleaving them spreads
any drift in the machine's speed over all of them. The tables have the median over the rounds.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks import peers
from benchmarks.commands import ENVIRONMENT
from benchmarks.texts import WORKLOAD_NAMES, load_workload
from tonespell.languages import LANGUAGES

CONTENDER_SCRIPT = Path(__file__).with_name("contender.py")
LATENCY_SAMPLE_COUNT = 50


class Comparison(NamedTuple):
    model: str
    peer: str
    #: Throughput ratios, latencies and tokens per second are measured on it.
    workload: str
    #: With --ratios, runs per round. A run of under a second is noisier than one of a minute.
    repeat_count: int


COMPARISONS = {
    "zh": Comparison("default", "pycorrector", "documents", 1),
    "vi": Comparison("fast", "symspellpy", "few errors", 3),
}
TITLES = {"zh": ("pycorrector", "plain int8 BERT", "default", "fast"), "vi": ("symspellpy", "default", "fast")}


def prepare_command(title):
    """Install what the contender `title` needs, and return the command that times it."""
    match title:
        case "pycorrector":
            return [peers.install_pycorrector(), CONTENDER_SCRIPT, "pycorrector", peers.BERT]
        case "plain int8 BERT":
            return [sys.executable, CONTENDER_SCRIPT, "plain_int8", peers.export_plain_int8()]
        case "symspellpy":
            return [sys.executable, CONTENDER_SCRIPT, "symspellpy", peers.write_syllable_frequencies()]
    return [sys.executable, CONTENDER_SCRIPT, "tonespell", title]


def run_rounds(titles, workloads, latency_sentences, round_count):
    """Return the measurements of each contender, by title and round."""
    commands, runs = {title: prepare_command(title) for title in titles}, {title: [] for title in titles}
    for _ in range(round_count):
        for title, command in commands.items():
            job = json.dumps({"start_time": time.time(), "workloads": workloads, "sentences": latency_sentences})
            process = subprocess.run(command, input=job, stdout=subprocess.PIPE, text=True, check=True, env=ENVIRONMENT)
            runs[title].append(json.loads(process.stdout.splitlines()[-1]))
    return runs


def format_latencies(latencies):
    """Format the median and the 99th percentile in ms. `latencies` is in seconds."""
    percentiles = quantiles(latencies, n=100, method="inclusive")
    return f"{percentiles[49] * 1000:,.1f} / {percentiles[98] * 1000:,.1f}"


def format_ratios(ratios, format_spec=".3g"):
    return f"{median(ratios):{format_spec}} ({min(ratios):{format_spec}} to {max(ratios):{format_spec}})"


def compute_throughput(runs, workload_name):
    return median(run["throughputs"][workload_name] for run in runs)


def format_contender_row(language, title, runs, sentences):
    """`sentences` is the workload of the language's comparison."""
    token_count = sum(len(LANGUAGES[language].tokenize(sentence)) for sentence in sentences)
    token_rate = compute_throughput(runs, COMPARISONS[language].workload) * token_count / sum(map(len, sentences))
    cells = (
        *(
            f"{compute_throughput(runs, name):,.0f}" if name in runs[0]["throughputs"] else ""
            for name in WORKLOAD_NAMES
        ),
        f"{token_rate:,.0f}",
        format_latencies([latency for run in runs for latency in run["latencies"]]),
        f"{median(run['startup_seconds'] for run in runs):.2f}",
        f"{median(run['peak_memory_mb'] for run in runs):,.0f}",
    )
    return f"| {language} {title} | {' | '.join(cells)} |"


def format_comparison_row(language, runs_by_title):
    """Each ratio is between runs of the same round."""
    model, peer, workload, _ = COMPARISONS[language]
    pairs = list(zip(runs_by_title[model], runs_by_title[peer], strict=True))
    throughput = [run["throughputs"][workload] / peer_run["throughputs"][workload] for run, peer_run in pairs]
    latency = [median(peer_run["latencies"]) / median(run["latencies"]) for run, peer_run in pairs]
    return f"| {language} {model} over {peer}, {workload} | {format_ratios(throughput)} | {format_ratios(latency)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--ratios", action="store_true", help="run only what the table of ratios needs")
    group.add_argument("--plot", type=Path, help="also plot accuracy against speed")
    parser.add_argument("--language", choices=COMPARISONS, help="run only this language")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print(f"| corrector | {' | '.join(WORKLOAD_NAMES)} | tokens/s | latency, ms | start-up, s | peak MB |")
    print("|---|" + "---:|" * (len(WORKLOAD_NAMES) + 4))
    comparison_rows, throughputs = [], {}
    for language in [arguments.language] if arguments.language else COMPARISONS:
        model, peer, workload, repeat_count = COMPARISONS[language]
        titles, names, round_count = TITLES[language], (workload, *WORKLOAD_NAMES), arguments.rounds
        if arguments.ratios:
            titles, names, round_count = (peer, model), (workload,), repeat_count * round_count
        workloads = {name: load_workload(arguments.data, language, name) for name in dict.fromkeys(names)}
        runs_by_title = run_rounds(titles, workloads, workloads[workload][:LATENCY_SAMPLE_COUNT], round_count)
        for title, runs in runs_by_title.items():
            print(format_contender_row(language, title, runs, workloads[workload]), flush=True)
            throughputs[language, title] = compute_throughput(runs, workload)
        comparison_rows.append(format_comparison_row(language, runs_by_title))
    print("\n| times faster: median (range) | throughput | one sentence |\n|---|---:|---:|", *comparison_rows, sep="\n")
    if arguments.plot:
        from benchmarks.trade_off import plot_trade_off

        plot_trade_off(arguments.data, throughputs, arguments.plot)


if __name__ == "__main__":
    main()
