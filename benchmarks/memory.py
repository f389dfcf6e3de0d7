"""Peak memory of checking a file, above the loaded model's, as a multiple of its size, at 1 and 10 times a size.

python -m benchmarks.memory [--kilobytes 1000] [NAME...]

Linux only. The figures include one batch of inference, 10 to 30 MB whatever the size, so only the larger size is
compared with MAX_RATIO.
"""

import argparse
import ctypes
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.contender import read_peak_memory_mb
from benchmarks.files import PACKAGE_EXTENSIONS, TEMPLATES, create_wrapped_pdf, fill_template, format_record
from tonespell.project.workspace import Target, Workspace
from tools.office_builder import create_document

MAX_RATIO = 20
SENTENCE = "我们吃完晚饭以后去公园散步，今天天气很好。"
#: For each input: its extension, its header, the record that is repeated, and its footer.
INPUTS = {
    "text": (".txt", "", f"{SENTENCE}\n", ""),
    "numeric-text": (".txt", "", "12 34\n", ""),
    "markdown": (".md", "", f"## 标题\n\n**{SENTENCE}** [链接](a.md) `code`\n\n", ""),
    "markdown-table": (".md", "|a|b|\n|-|-|\n", "|1|2|\n", ""),
    "markdown-list": (".md", "", "- 1\n", ""),
    "mdx": (".mdx", "", f"<Note a={{1}}>\n  {SENTENCE}\n</Note>\n\n", ""),
    "html": (".html", "", f'<p class="a"><b>{SENTENCE}</b></p>\n', ""),
    "html-table": (".html", "<table>", "<tr><td>1<td>2\n", "</table>"),
    "srt": (".srt", "", f"1\n00:00:01,000 --> 00:00:02,000\n{SENTENCE}\n\n", ""),
    "webvtt": (".vtt", "WEBVTT\n\n", f"00:01.000 --> 00:02.000\n<c>1</c>{SENTENCE}\n\n", ""),
    "ass": (".ass", "[Events]\n", f"Dialogue: 0,0:00:01.00,0:00:02.00,a,,0,0,0,,{{\\b1}}{SENTENCE}\n", ""),
    "gettext": (".po", "", f'msgid "a"\nmsgstr "{SENTENCE}"\n\n', ""),
    "csv": (".csv", "id,text\n", f"1,{SENTENCE}\n", ""),
    "numeric-csv": (".csv", "a,b,c\n", "1,2,3\n", ""),
    "numeric-tsv": (".tsv", "a\tb\tc\n", "1\t2\t3\n", ""),
    "json": (".json", "[", f'{{"text": "{SENTENCE}"}},\n', "0]"),
    "numeric-json": (".json", "[", '[1,2.5,"3"],', "0]"),
    "jsonl": (".jsonl", "", f'{{"id": 1, "text": "{SENTENCE}"}}\n', ""),
}
NAMES = (*INPUTS, *TEMPLATES, *PACKAGE_EXTENSIONS, ".pdf")


def measure_peak_bytes(path):
    """Loading a model has a peak of its own, which would hide a small file's, so the peak is reset after that."""
    workspace, target = Workspace({"model": "fast", "threads": 1}), Target(path, path)
    workspace.get_checker(target).check(f"{SENTENCE}\nCảm ơn bạn.")
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    model_memory_mb = read_peak_memory_mb(os.getpid())
    list(workspace.check_files([target]))
    return (read_peak_memory_mb(os.getpid()) - model_memory_mb) * 2**20


def write_input_file(directory, name, size):
    path = directory / f"input-{size}{INPUTS[name][0] if name in INPUTS else name}"
    path.write_bytes(create_content(name, size))
    return path


def create_content(name, size):
    """For a package, which is compressed, or a PDF, `size` is that of its text."""
    if name in INPUTS:
        _, header, record, footer = INPUTS[name]
        return (header + record * (size // len(record.encode())) + footer).encode()
    if name in TEMPLATES:
        record_size = len(format_record(TEMPLATES[name][1], 10_000, SENTENCE).encode())
        return fill_template(name, [SENTENCE] * (size // record_size)).encode()
    paragraphs = [f"{index}：{SENTENCE * 5}" for index in range(size // len(SENTENCE.encode() * 5))]
    return create_wrapped_pdf(paragraphs) if name == ".pdf" else create_document(name, paragraphs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=NAMES, metavar="NAME")
    parser.add_argument("--kilobytes", type=int, default=1000)
    arguments = parser.parse_args()
    sizes = [1000 * arguments.kilobytes * factor for factor in (1, 10)]
    failures = []
    with tempfile.TemporaryDirectory() as directory, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print("| input |", *(f"{size / 1e6:g} MB |" for size in sizes), "\n|---|---|---|")
        for name in arguments.names or NAMES:
            peaks = pool.map(measure_peak_bytes, [write_input_file(Path(directory), name, size) for size in sizes])
            ratios = [peak / size for peak, size in zip(peaks, sizes, strict=True)]
            print(f"| {name} |", *(f"{ratio:.1f} |" for ratio in ratios), flush=True)
            failures += [name] * (ratios[-1] > MAX_RATIO)
    if failures:
        raise SystemExit(f"above {MAX_RATIO} times the file's size: {', '.join(failures)}")


if __name__ == "__main__":
    main()
