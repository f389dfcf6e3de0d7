"""Measure how the time and peak memory of `batch` grow with the row count: python -m benchmarks.scale DATA"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import measure_command
from benchmarks.texts import load_clauses

ROW_COUNTS = (100_000, 1_000_000)


def main(data_directory):
    clauses = load_clauses(data_directory, "zh", ROW_COUNTS[-1])
    print("| rows | characters | seconds | peak MB |\n|---:|---:|---:|---:|")
    for row_count in ROW_COUNTS:
        texts = clauses[:: len(clauses) // row_count]
        with tempfile.TemporaryDirectory() as directory:
            input_path, output_path = Path(directory, "in.jsonl"), Path(directory, "out.jsonl")
            input_path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
            seconds, peak_mb = measure_command("batch", input_path, output_path, "--column", "text", "--model", "fast")
        print(f"| {len(texts):,} | {sum(map(len, texts)):,} | {seconds:.1f} | {peak_mb:.0f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
