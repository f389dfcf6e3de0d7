"""Load the server, and compare every response with the library's: python -m benchmarks.load DATA [--clients N]

Each client sends texts of one to three sentences in a closed loop. Each text has a unique id, so none is a cache
hit, and a response that reaches the wrong client is detected.
"""

import argparse
import asyncio
import itertools
import statistics
import tempfile
import time
from pathlib import Path
from random import Random

import httpx
import psutil

from benchmarks.texts import TEST_SETS
from tonespell import Checker
from tonespell.io.pairs import read_pairs
from tools.http_client import start_server

_DIGITS_TO_LETTERS = str.maketrans("0123456789", "ABCDEFGHKL")


async def run_load(server, sentences, client_count, seconds):
    """Return a (text, response, latency) for each request, and ten samples of the server's resident memory."""
    request_ids, records, memory_mb, deadline = itertools.count(), [], [], time.monotonic() + seconds

    async def run_client(rng):
        async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=120) as http:
            while (start_time := time.monotonic()) < deadline:
                request_id = str(next(request_ids)).translate(_DIGITS_TO_LETTERS)
                text = "\n".join(f"X{request_id}: {sentence}" for sentence in rng.sample(sentences, rng.randint(1, 3)))
                response = await http.post("/api/check", json={"text": text})
                records.append((text, response.raise_for_status().json(), time.monotonic() - start_time))

    async def sample_memory():
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            memory_mb.append(psutil.Process(server.process.pid).memory_info().rss >> 20)

    await asyncio.gather(sample_memory(), *(run_client(Random(seed)) for seed in range(client_count)))
    return records, memory_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=60)
    data_directory, client_count, seconds = vars(parser.parse_args()).values()
    sentences = [
        pair.source for name in TEST_SETS.values() for pair in list(read_pairs(data_directory / name).values())[:1000]
    ]
    with tempfile.TemporaryDirectory() as directory, start_server(Path(directory)) as server:
        records, memory_mb = asyncio.run(run_load(server, sentences, client_count, seconds))
    texts, responses, latencies = zip(*records, strict=True)
    start_time, mismatch_count = time.monotonic(), 0
    for response, result in zip(responses, Checker(threads=1).check_many(texts), strict=True):
        edits = [(edit["start"], edit["replacement"], edit["confidence"]) for edit in response["edits"]]
        expected = [(edit.start, edit.replacement, edit.confidence) for edit in result.edits]
        mismatch_count += (response["corrected"], edits) != (result.corrected, expected)
    percentiles = statistics.quantiles(latencies, n=100)
    library_seconds = time.monotonic() - start_time
    print(f"{len(records):,} successful requests of {client_count} clients, {mismatch_count} differ from the library")
    print(f"the library took {library_seconds:.0f} s for them, and the server {seconds + percentiles[49]:.0f} s")
    print(f"latency: median {percentiles[49]:.2f} s, 99th percentile {percentiles[98]:.2f} s")
    print(f"the server's memory, MB: {' '.join(map(str, memory_mb))}")


if __name__ == "__main__":
    main()
