"""Time `tonespell check` with its cache: python -m benchmarks.cache DATA [--model NAME] [--characters N]

The same Chinese news is checked as a tree of Markdown files and as one file. They have the same sentences, so the
tree's first run is the baseline of both. Times are wall-clock, with start-up, and each later run is the median of five.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.commands import COMMAND, ENVIRONMENT
from benchmarks.texts import load_news

FILE_COUNT, REPEAT_COUNT = 100, 5


def write_paragraphs(path, paragraphs):
    path.write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def time_check(path, cache_root, *options):
    """Return the seconds and the report of one run."""
    environment = ENVIRONMENT | {"TONESPELL_CACHE_DIR": str(cache_root), "TONESPELL_CACHE_SECRET": "benchmark"}
    start_time = time.perf_counter()
    result = subprocess.run([*COMMAND, "check", "--quiet", path, *options], stdout=subprocess.PIPE, env=environment)
    if result.returncode not in (0, 1):
        raise SystemExit(f"tonespell check failed with exit status {result.returncode}")
    return time.perf_counter() - start_time, result.stdout


def time_later_runs(run_check, expected_report, edited_file, new_sentences):
    """Return the seconds of an unchanged run, and of one after a paragraph of `edited_file` became a new sentence."""
    unchanged_seconds, reports = zip(*(run_check() for _ in range(REPEAT_COUNT)), strict=True)
    if set(reports) != {expected_report}:
        raise SystemExit("a cached run's report differs from the first run's")
    paragraphs, changed_seconds = edited_file.read_text(encoding="utf-8").rstrip("\n").split("\n\n"), []
    for sentence in new_sentences:
        paragraphs[len(paragraphs) // 2] = sentence
        write_paragraphs(edited_file, paragraphs)
        changed_seconds.append(run_check()[0])
    return median(unchanged_seconds), median(changed_seconds)


def measure_cache(directory, sentences, new_sentences, model):
    """Yield the title, and the seconds of the first, an unchanged and a changed run, for each layout."""
    tree, book, cache_root = directory / "tree", directory / "book.md", directory / "cache"
    tree.mkdir()
    for index in range(FILE_COUNT):
        start, end = (len(sentences) * position // FILE_COUNT for position in (index, index + 1))
        write_paragraphs(tree / f"{index:03}.md", sentences[start:end])
    write_paragraphs(book, sentences)
    time_check(tree / "000.md", directory / "warm-up", "--model", model)  # Compiles the bytecode, and reads the model.
    cold_seconds = None
    layouts = ((f"{FILE_COUNT} files", tree, tree / f"{FILE_COUNT // 2:03}.md"), ("one file", book, book))
    for index, (title, path, edited_file) in enumerate(layouts):

        def run_check(path=path):
            return time_check(path, cache_root, "--model", model)

        seconds, report = run_check()
        cold_seconds = cold_seconds or seconds
        yield (
            title,
            cold_seconds,
            *time_later_runs(run_check, report, edited_file, new_sentences[index :: len(layouts)]),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--characters", type=int, default=300_000)
    arguments = parser.parse_args()
    sentences = load_news(arguments.data, "zh", arguments.characters)
    new_sentences = load_news(arguments.data, "zh", arguments.characters + 10_000)[len(sentences) :][: 2 * REPEAT_COUNT]
    print("| layout | first run, s | unchanged, s | times faster | one sentence changed, s | times faster |")
    print("|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as directory:
        for title, cold, *later in measure_cache(Path(directory), sentences, new_sentences, arguments.model):
            print(f"| {title} | {cold:.1f} |", *(f"{seconds:.2f} | {cold / seconds:.0f} |" for seconds in later))
        size = sum(path.stat().st_size for path in Path(directory, "cache").glob("*/*"))
    print(f"\nThe cache takes {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
