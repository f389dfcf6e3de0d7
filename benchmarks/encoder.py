"""Measure the network's fraction of a check's time, and its matmul efficiency: python -m benchmarks.encoder DATA

Everything runs on one thread, so the network and the rest of the pipeline do not overlap.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from onnx import TensorProto

from benchmarks.contender import time_call
from benchmarks.interfaces import CHARACTER_COUNTS
from benchmarks.texts import load_news
from tonespell import Checker
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.onnx_runtime import create_session
from tonespell.loading import load_model
from tonespell.networks.encoder import FakeQuantizer
from tonespell.networks.onnx_graph import Graph
from tonespell.networks.registry import restore_network

ROW_COUNT, MATRIX_SIZE, MATMUL_COUNT = 512, 1024, 16


def measure_peak_rate():
    """Return the multiplications per second in a chain of int8 matmuls."""
    graph, rng = Graph(weight_bits=7), np.random.default_rng(0)
    values = graph("Cast", "values", to=TensorProto.FLOAT)
    for name in map(str, range(MATMUL_COUNT)):
        matrix = rng.normal(0, MATRIX_SIZE**-0.5, (MATRIX_SIZE, MATRIX_SIZE)).astype(np.float32)
        values = graph.matmul_static(values, FakeQuantizer(0.05, 128), *graph.add_matrix(name, matrix))
    shape = (ROW_COUNT, MATRIX_SIZE)
    session = create_session(graph.serialize({"values": shape}, {"output": (values, TensorProto.FLOAT)}), 1)
    inputs = {"values": rng.integers(-2, 3, shape)}
    return MATMUL_COUNT * ROW_COUNT * MATRIX_SIZE**2 / min(time_call(session.run, None, inputs) for _ in range(10))


class TimedScorer:
    def __init__(self, scorer):
        self._scorer, self.seconds, self.batches = scorer, 0, []

    def __call__(self, batches):
        for batch in batches:
            rankings = []
            self.seconds += time_call(rankings.extend, self._scorer([batch]))
            self.batches.append(batch)
            yield from rankings


def count_layer_multiplications(directory, batches):
    """A token that skips a layer still needs that layer's key and value projections."""
    network, skipped_counts = restore_network(directory), []
    config = network.config
    if config.skip_thresholds:
        for skip in network.layer_skips:
            skip.register_forward_hook(lambda _, __, routing: skipped_counts.append((~routing.is_routed).sum().item()))
        list(network.rank_candidates(batches))
    attention_size, intermediate_size = config.head_count * config.head_dim, config.intermediate_size
    # Per token and layer, in multiples of hidden_size.
    cost = 4 * intermediate_size if config.kind == "local" else 4 * attention_size + 2 * intermediate_size
    full_cost = config.layer_count * cost * sum(batch.inverse_indices.size for batch in batches)
    return config.hidden_size * (full_cost - sum(skipped_counts) * (cost - 2 * attention_size))


def main(data_directory):
    peak_rate = measure_peak_rate()
    print(f"peak int8 matmul rate: {peak_rate / 1e9:.0f} billion multiplications a second\n")
    print("| model | time outside the network | its layers' multiplications, of the peak rate |\n|---|---:|---:|")
    for name, character_count in CHARACTER_COUNTS.items():
        language, model_name = name.split("-")
        directory = ModelDirectory.from_name(model_name, language)
        model, sentences = load_model(directory, 1), load_news(data_directory, language, character_count // 8)
        Checker(model=model).check(sentences.pop())
        scorer = TimedScorer(model.scorer)
        seconds = time_call(list, Checker(model=replace(model, scorer=scorer)).check_many(sentences))
        rate = count_layer_multiplications(directory, scorer.batches) / scorer.seconds
        print(f"| {name} | {1 - scorer.seconds / seconds:.0%} | {rate / peak_rate:.0%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
