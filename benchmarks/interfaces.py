"""Time each interface of tonespell: python -m benchmarks.interfaces DATA [LANGUAGE-MODEL...] [--formats | --http]

Every interface gets the same news text. Commands are timed with their start-up, and servers after a warm-up request.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.clients import time_requests
from benchmarks.commands import measure_command
from benchmarks.contender import read_peak_memory_mb, time_call
from benchmarks.files import create_files, join_into_paragraphs
from benchmarks.speed import format_latencies, format_ratios
from benchmarks.texts import load_news
from tonespell import Checker
from tonespell.inference.onnx_runtime import count_available_cores
from tools.http_client import start_server
from tools.lsp_client import start_editor

#: Enough text to occupy each model for several seconds.
CHARACTER_COUNTS = {"zh-default": 70_000, "zh-fast": 400_000, "vi-default": 500_000, "vi-fast": 2_000_000}
LATENCY_SAMPLE_COUNT = 200
CLIENT_COUNT = 16
ROUND_COUNT = 7
FILE_COUNT = 1_000
SENTENCES_PER_REQUEST = (30, 100)
BUFFER_SENTENCE_COUNT = 100
BUFFER_EDIT_COUNT = 20
CHECK_COMMAND = ("check", "--no-cache")


class Measurement(NamedTuple):
    title: str
    characters_per_second: float | None = None
    latencies: Sequence[float] = ()
    peak_memory_mb: float | None = None


def compute_throughput(texts, seconds):
    return sum(map(len, texts)) / seconds


class InterfaceBenchmark:
    """Each `measure_*` method yields the `Measurement`s of one interface."""

    def __init__(self, model, sentences, directory):
        self._warmup_sentence, *self._sentences = sentences
        self._model, self._directory = model, directory
        self._options = ("--model", model, "--threads", str(count_available_cores()))

    def measure_library(self):
        checker, sentences = Checker(model=self._model), self._sentences
        checker.check(self._warmup_sentence)
        yield Measurement("`check_many`", compute_throughput(sentences, time_call(list, checker.check_many(sentences))))
        seconds = time_call(checker.check, "\n".join(join_into_paragraphs(sentences)))
        yield Measurement("`check`, all as one text", compute_throughput(sentences, seconds))
        sample = sentences[:LATENCY_SAMPLE_COUNT]
        latencies = [time_call(checker.check, sentence) for sentence in sample]
        yield Measurement("`check`, a sentence", compute_throughput(sample, sum(latencies)), latencies)

    def measure_commands(self):
        sentences = self._sentences
        small_path, tree, corpus_path = (self._directory / name for name in ("small.txt", "tree", "corpus.jsonl"))
        small_path.write_text(sentences[0], encoding="utf-8")
        tree.mkdir()
        for index in range(FILE_COUNT):
            (tree / f"{index}.txt").write_text("\n".join(sentences[index::FILE_COUNT]), encoding="utf-8")
        corpus_path.write_text("".join(json.dumps({"text": sentence}) + "\n" for sentence in sentences))
        latencies, peaks_mb = zip(
            *(measure_command(*CHECK_COMMAND, small_path, *self._options) for _ in range(3)), strict=True
        )
        yield Measurement("CLI, a file of one sentence", None, latencies, max(peaks_mb))
        yield self._measure_command(f"CLI, {FILE_COUNT:,} files", *CHECK_COMMAND, tree)
        yield self._measure_command("`batch`", "batch", corpus_path, self._directory / "out.jsonl", "--column", "text")

    def measure_formats(self):
        for extension, content in create_files(self._sentences).items():
            (path := self._directory / f"book{extension}").write_bytes(content)
            column_option = ["--column", "text"] if extension == ".csv" else []
            yield self._measure_command(f"CLI, one `{extension}`", *CHECK_COMMAND, path, *column_option)

    def measure_http(self):
        sentences = self._sentences
        yield self._measure_clients("HTTP, 1 client, a sentence", 1, sentences[:LATENCY_SAMPLE_COUNT])
        for size in SENTENCES_PER_REQUEST:
            texts = ["\n".join(sentences[start : start + size]) for start in range(0, len(sentences), size)]
            yield self._measure_clients(f"HTTP, {CLIENT_COUNT} clients, {size} sentences", CLIENT_COUNT, texts)

    def compare_http_with_library(self):
        """Return the throughputs of `check_many` and of HTTP with a sentence per request, for each round.

        Each round has new sentences, which are the same for both. A first round only warms up, and is not returned.
        """
        checker, rounds = Checker(model=self._model), []
        with start_server(self._directory, *self._options) as server:
            for index in range(1 + ROUND_COUNT):
                sentences = self._sentences[index :: 1 + ROUND_COUNT]
                library_seconds = time_call(list, checker.check_many(sentences))
                http_seconds = time_call(time_requests, server, sentences, CLIENT_COUNT)
                rounds.append([compute_throughput(sentences, seconds) for seconds in (library_seconds, http_seconds)])
        return rounds[1:]

    def measure_editor(self):
        title = f"editor, an edit among {BUFFER_SENTENCE_COUNT} sentences"
        yield Measurement(title, latencies=asyncio.run(self._time_buffer_edits()))

    def _measure_command(self, title, *arguments):
        seconds, peak_memory_mb = measure_command(*arguments, *self._options)
        return Measurement(title, compute_throughput(self._sentences, seconds), (), peak_memory_mb)

    def _measure_clients(self, title, client_count, texts):
        with start_server(self._directory, *self._options) as server:
            server.check(self._warmup_sentence)
            start_time = time.perf_counter()
            latencies = time_requests(server, texts, client_count)
            throughput = compute_throughput(texts, time.perf_counter() - start_time)
            return Measurement(title, throughput, latencies, read_peak_memory_mb(server.process.pid))

    async def _time_buffer_edits(self):
        lines, latencies = self._sentences[:BUFFER_SENTENCE_COUNT], []
        async with start_editor(self._directory, "utf-16", *self._options) as editor:
            editor.open("draft.md", "\n\n".join(lines))
            await editor.receive_underlines()
            for index, sentence in enumerate(self._sentences[BUFFER_SENTENCE_COUNT:][:BUFFER_EDIT_COUNT]):
                lines[index], start_time = sentence, time.perf_counter()
                editor.replace_text("\n\n".join(lines))
                await editor.published.get()
                latencies.append(time.perf_counter() - start_time)
        return latencies


def print_rows(name, measurements):
    """Relative throughput is against the first measurement."""
    print(f"\n| {name} | characters/s | of `check_many` | latency, ms | peak MB |\n|---|---:|---:|---:|---:|")
    baseline = None
    for title, throughput, latencies, peak_memory_mb in measurements:
        baseline = baseline or throughput
        cells = [f"{throughput:,.0f}", f"{throughput / baseline:.0%}"] if throughput else ["", ""]
        cells += [format_latencies(latencies) if latencies else "", f"{peak_memory_mb:.0f}" if peak_memory_mb else ""]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def print_http_comparison(name, rounds):
    library_throughput, http_throughput = map(median, zip(*rounds, strict=True))
    ratios = format_ratios([http / library for library, http in rounds], ".0%")
    print(
        f"\n{name}, {CLIENT_COUNT} HTTP clients with a sentence per request: {ratios} of `check_many`; "
        f"{http_throughput:,.0f} and {library_throughput:,.0f} characters/s",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", default=list(CHARACTER_COUNTS))
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--formats", action="store_true", help="also time a file of each format")
    group.add_argument(
        "--http", action="store_true", help="only compare concurrent one-sentence requests to check_many"
    )
    parser.add_argument("--times", type=int, default=1, help="multiply the amount of text by this")
    arguments = parser.parse_args()
    for name in arguments.models:
        language, model = name.split("-")
        sentences = load_news(arguments.data, language, arguments.times * CHARACTER_COUNTS[name])
        with tempfile.TemporaryDirectory() as directory:
            benchmark = InterfaceBenchmark(model, sentences, Path(directory))
            methods = [benchmark.measure_library, benchmark.measure_commands]
            methods += [benchmark.measure_formats] if arguments.formats else []
            methods += [benchmark.measure_http, benchmark.measure_editor]
            if not arguments.http:
                print_rows(name, (measurement for method in methods for measurement in method()))
            print_http_comparison(name, benchmark.compare_http_with_library())


if __name__ == "__main__":
    main()
