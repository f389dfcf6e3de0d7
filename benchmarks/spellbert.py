"""Print SpellBERT's tables: python -m benchmarks.spellbert DATA {1,2,3} [--model DIR] [--ocr-model DIR]"""

import argparse
import statistics
import time
from collections import defaultdict
from pathlib import Path

import torch
import transformers

from benchmarks.peers import BERT
from tonespell import Checker
from tonespell.evaluation.metrics import METRICS
from tonespell.evaluation.samples import build_samples
from tonespell.inference.model import WINDOW_SIZE, Model
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.onnx_runtime import OnnxScorer
from tonespell.inference.vocabulary import build_sequence
from tonespell.io.pairs import read_pairs
from tonespell.loading import load_model
from tonespell.networks.pretrained import load_pretrained
from tonespell.networks.registry import restore_network
from tonespell.networks.spellbert.export import SpellBertExporter
from tonespell.networks.spellbert.loss import read_confusion_sets

METRIC_BY_TEST_SET = {"faspell_ocr": "edit", "sighan14": "official", "sighan15": "official"}
TIMED_SENTENCE_COUNT = 100


def correct_by_argmax(model, texts):
    """Give each Chinese character the network's most probable one, with no threshold, prior, table or rule."""
    language, outputs, windows = model.vocabulary.language, list(map(list, texts)), defaultdict(list)
    for characters, tokens in zip(outputs, map(language.tokenize, texts), strict=True):
        for window in (tokens[start : start + WINDOW_SIZE] for start in range(0, len(tokens), WINDOW_SIZE)):
            windows[build_sequence(window, "typing")].append((characters, window))
    for batch in model.score_candidates(windows):
        for index, position, ids in zip(batch.sequence_indices, batch.positions, batch.candidate_ids, strict=True):
            sequence, target = batch.sequences[index], model.vocabulary.candidates[ids[0]]
            if language.is_word(sequence.tokens[position]) and language.is_word(target):
                for characters, window in windows[sequence]:
                    characters[window[position - 1].start] = target
    return list(map("".join, outputs))


def print_accuracy(data_directory, model_path, ocr_model_path):
    """Each cell is precision / recall / F1."""
    print("| set | detection | correction |\n|---|---|---|")
    for name, metric in METRIC_BY_TEST_SET.items():
        if path := ocr_model_path if name == "faspell_ocr" else model_path:
            pairs = read_pairs(data_directory / f"zh/test/{name}.tsv")
            model = load_model(ModelDirectory.from_path(path), None)
            outputs = correct_by_argmax(model, [pair.source for pair in pairs.values()])
            scores = METRICS[metric](build_samples(pairs, outputs))
            cells = (
                " / ".join(f"{scores[f'{level} {score_name}']:.1f}" for score_name in ("precision", "recall", "F1"))
                for level in ("detection", "correction")
            )
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def read_test_sets(data_directory):
    return {name: list(read_pairs(data_directory / f"zh/test/{name}.tsv").values()) for name in METRIC_BY_TEST_SET}


def print_coverage(data_directory):
    confusion_sets = read_confusion_sets(sorted(data_directory.glob("zh/resources/sighan13_similar_*_simplified.txt")))
    print("| set | errors | covered |\n|---|---:|---:|")
    for name, pairs in read_test_sets(data_directory).items():
        aligned = (zip(*pair, strict=True) for pair in pairs if len(pair.source) == len(pair.target))
        errors = [(source, target) for characters in aligned for source, target in characters if source != target]
        covered_count = sum(source in confusion_sets.get(target, ()) for source, target in errors)
        print(f"| {name} | {len(errors)} | {covered_count} ({covered_count / len(errors):.1%}) |")


def create_transformers_baseline():
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    model = transformers.AutoModelForMaskedLM.from_pretrained(BERT).eval()
    return torch.inference_mode()(lambda text: model(**tokenizer(text, return_tensors="pt")).logits.argmax(2))


def print_latencies(data_directory, model_path):
    """The exported 12-layer BERT is not fine-tuned, so only the forward pass is timed, as in the paper."""
    test_sets = read_test_sets(data_directory)
    sources = {name: [pair.source for pair in pairs[:TIMED_SENTENCE_COUNT]] for name, pairs in test_sets.items()}
    directory = ModelDirectory.from_path(model_path)
    network = restore_network(directory)
    vocabulary = network.vocabulary

    def build_batch(text):
        return [build_sequence(vocabulary.language.tokenize(text)[:WINDOW_SIZE], "typing")]

    def create_forward_pass(model):
        return lambda text: list(model.score_candidates(build_batch(text)))

    samples = (vocabulary.encode_batch(build_batch(text)) for text in sources["sighan15"][:20])
    graph = SpellBertExporter(load_pretrained(BERT, vocabulary, "bert"), samples, weight_bits=7).build_graph()
    systems = {
        "12-layer BERT, Transformers": create_transformers_baseline(),
        "SpellBERT, PyTorch": create_forward_pass(Model(vocabulary, network.rank_candidates)),
        "12-layer BERT, ONNX Runtime": create_forward_pass(Model(vocabulary, OnnxScorer(lambda: graph, None))),
        "SpellBERT, ONNX Runtime": create_forward_pass(load_model(directory, None)),
        "SpellBERT, `Checker.check`": Checker("zh", model_path).check,
    }
    columns = (f"{name}, {statistics.mean(map(len, texts)):.0f} characters" for name, texts in sources.items())
    print(f"| ms a sentence | {' | '.join(columns)} |\n|---|---:|---:|---:|")
    for name, process_text in systems.items():
        process_text("他以经走了。")
        latencies_ms = []
        for texts in sources.values():
            start = time.perf_counter()
            for text in texts:
                process_text(text)
            latencies_ms.append((time.perf_counter() - start) / len(texts) * 1000)
        print(f"| {name} | {' | '.join(f'{latency:.1f}' for latency in latencies_ms)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("table", type=int, choices=[1, 2, 3])
    parser.add_argument("--model", type=Path, default="models/spellbert")
    parser.add_argument("--ocr-model", type=Path)
    data_directory, table, model_path, ocr_model_path = vars(parser.parse_args()).values()
    if table == 1:
        print_accuracy(data_directory, model_path, ocr_model_path)
    elif table == 2:
        print_coverage(data_directory)
    else:
        print_latencies(data_directory, model_path)


if __name__ == "__main__":
    main()
