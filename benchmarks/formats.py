"""CPU time through each format, and through an English tree: python -m benchmarks.formats DATA [--times N]

Each file is checked with the fast model on one thread, and compared with `check_many` on the prose that it holds.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.files import create_files
from benchmarks.texts import load_news
from tonespell.formats.segments import BOUNDARY
from tonespell.project.workspace import Target, Workspace

CHARACTER_COUNTS = {"zh": 20_000, "vi": 100_000}
REPEAT_COUNT = 2
TREE_FILE_COUNT, FILES_PER_DIRECTORY = 20_000, 20
SETTINGS = {"model": "fast", "threads": 1}


def measure_cpu_seconds(function):
    start_time = time.process_time()
    function()
    return time.process_time() - start_time


def measure_relative_throughput(workspace, target):
    [file], checker = workspace.check_files([target]), workspace.get_checker(target)
    texts = file.document.prose.text.split(BOUNDARY)
    functions = (lambda: list(checker.check_many(texts)), lambda: list(workspace.check_files([target])))
    runs = [list(map(measure_cpu_seconds, functions)) for _ in range(REPEAT_COUNT)]
    baseline_seconds, file_seconds = map(min, zip(*runs, strict=True))
    return baseline_seconds / file_seconds


def measure_formats(sentences, directory):
    workspace, ratios = Workspace(SETTINGS), {}
    for extension, content in create_files(sentences).items():
        (path := directory / f"book{extension}").write_bytes(content)
        ratios[extension] = measure_relative_throughput(workspace, Target(path, path))
    return ratios


def measure_english_tree(directory):
    """The tree repeats the modules of the standard library's asyncio package."""
    sources = [path.read_bytes() for path in sorted(Path(argparse.__file__).with_name("asyncio").glob("*.py"))]
    for index in range(TREE_FILE_COUNT):
        path = directory / str(index // FILES_PER_DIRECTORY) / f"{index}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(sources[index % len(sources)])

    def reject_model(_):
        raise SystemExit("the English tree loaded a model")

    start_time, workspace = time.process_time(), Workspace(SETTINGS, model_wrapper=reject_model)
    files = workspace.check_files(workspace.find_targets([directory], None, force_exclude=False))
    megabytes = sum(len(file.data) for file in files) / 1e6
    print(f"{TREE_FILE_COUNT:,} English files, {megabytes:.0f} MB: {time.process_time() - start_time:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--times", type=int, default=1, help="multiply the amount of text by this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        measure_english_tree(Path(directory))
        columns = [
            measure_formats(load_news(arguments.data, language, arguments.times * count), Path(directory))
            for language, count in CHARACTER_COUNTS.items()
        ]
    print("| format |", *(f"{language} |" for language in CHARACTER_COUNTS), "\n|---|---:|---:|")
    for extension in columns[0]:
        print(f"| `{extension}` |", *(f"{ratios[extension]:.0%} |" for ratios in columns))


if __name__ == "__main__":
    main()
